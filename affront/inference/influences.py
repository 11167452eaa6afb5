"""How far each word moves a model's score, found by leaving it out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from affront.inference.flagging import Flag
from affront.inference.model import TrainedModel
from affront.metrics.calibration import safe_log
from affront.text.rewritten import Span

# A word without the punctuation around it. Punctuation inside it stays, as it may be a disguise.
_WORD = re.compile(r"[^\s.,;:!?\"“”()]+(?:[.,;:!?]+[^\s.,;:!?\"“”()]+)*")
# Each span costs a prediction of the whole text, so the spans and the characters read are limited.
_MOST_SPANS, _MOST_CHARACTERS = 200, 10_000_000
_CHARACTERS_AT_ONCE = 2**21
_NO_WORD: list[Span] = []


class Influence(NamedTuple):
    """The log-odds with the words at `spans`, less those without them."""

    spans: list[Span]
    shift: float


def influences(
    texts: Sequence[str], contexts: Sequence[str], model: TrainedModel, flag: Flag
) -> list[list[Influence]]:
    """How far each word of each text moves the odds of `flag`, the strongest first."""
    groups = [_span_groups(text) for text in texts]
    sizes = np.cumsum([len(text) * len(spans) for text, spans in zip(texts, groups, strict=True)])
    starts = np.flatnonzero(np.diff(sizes // _CHARACTERS_AT_ONCE)) + 1
    found = []
    for rows in np.split(np.arange(len(texts)), starts):
        cases = [(row, spans) for row in rows for spans in (_NO_WORD, *groups[row])]
        variants = [_without(texts[row], spans) for row, spans in cases]
        decided = model.decide(variants, [flag.task], contexts=[contexts[row] for row, _ in cases])
        flagged = decided[flag.task.name].probabilities[:, list(flag.labels)].sum(1)
        log_odds = iter((safe_log(flagged) - safe_log(1 - flagged)).tolist())
        for row in rows:
            whole = next(log_odds)
            of_text = [Influence(spans, whole - next(log_odds)) for spans in groups[row]]
            found.append(sorted(of_text, key=lambda influence: -abs(influence.shift)))
    return found


def _span_groups(text: str) -> list[list[Span]]:
    """All occurrences of a word go together, or each would hide behind the others.

    A text with too many distinct words is cut into stretches instead.
    """
    words = list(_WORD.finditer(text))
    by_word = defaultdict(list)
    for word in words:
        by_word[word[0].casefold()].append(word.span())
    most = min(_MOST_SPANS, _MOST_CHARACTERS // max(len(text), 1))
    if len(by_word) <= most:
        return list(by_word.values())
    stretches = np.array_split(np.arange(len(words)), most)
    return [[(words[stretch[0]].start(), words[stretch[-1]].end())] for stretch in stretches]


def _without(text: str, spans: list[Span]) -> str:
    cuts = [0, *(place for span in spans for place in span), len(text)]
    return "".join(text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
