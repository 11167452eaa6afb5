"""Write a spaCy pipeline's word vectors as a .vec file, for the setting `vectors`.

    python benchmarks/export_spacy_vectors.py en_core_web_lg en_core_web_lg.vec

It needs only spaCy and the pipeline, so it can run in an environment of its own.
"""

import argparse
from pathlib import Path

import spacy


def export(pipeline: str, out: Path) -> int:
    vocabulary = spacy.load(pipeline).vocab
    table = vocabulary.vectors
    # Rows are in order of frequency, which the reader relies on to choose among spellings.
    by_row = sorted((row, vocabulary.strings[key]) for key, row in table.key2row.items())
    # The format cannot hold a word with white space in it, and no token has any.
    entries = [(row, word) for row, word in by_row if word.split() == [word]]
    if not entries:
        raise SystemExit(f"{pipeline} has no word vectors. Try en_core_web_lg.")
    numbers = " %.5g" * table.shape[1]
    with out.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{len(entries)} {table.shape[1]}\n")
        for row, word in entries:
            file.write(word + numbers % tuple(table.data[row].tolist()) + "\n")
    return len(entries)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pipeline", help="an installed pipeline's name, or its folder")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    print(f"Wrote {export(arguments.pipeline, arguments.out):,} words to {arguments.out}")
