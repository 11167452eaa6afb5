"""fastText's character n-grams and their hash, so that its vectors can be used without it."""

from functools import lru_cache

END_OF_LINE = "</s>"


def ngram_buckets(word: str, shortest: int, longest: int, buckets: int) -> list[int]:
    """The rows, counted from the first after the words', that fastText adds up for `word`."""
    if word == END_OF_LINE or not buckets:
        return []
    marked = f"<{word}>"
    ngrams = (
        marked[start : start + size]
        for start in range(len(marked))
        for size in range(max(shortest, 1), min(longest, len(marked) - start) + 1)
        if size > 1 or 0 < start < len(marked) - 1
    )
    return [_hash(ngram) % buckets for ngram in ngrams]


@lru_cache(maxsize=1 << 17)
def _hash(ngram: str) -> int:
    """32-bit FNV-1a, except that fastText reads each byte as signed."""
    value = 2166136261
    for byte in ngram.encode(errors="replace"):
        value = (value ^ (byte if byte < 128 else byte - 256)) * 16777619 & 0xFFFFFFFF
    return value
