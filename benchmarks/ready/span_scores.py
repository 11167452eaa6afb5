"""Toxic Spans' measure: the F1 of each text's marked characters, averaged over the texts."""

from collections.abc import Iterable, Sequence

import numpy as np

from affront.metrics.scores import Estimate, normal_estimate, standard_error

Spans = Iterable[Sequence[int]]


def f1_of_characters(gold: Spans, found: Spans) -> float:
    one, other = ({at for start, end in own for at in range(start, end)} for own in (gold, found))
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0


def character_f1(gold: Sequence[Spans], found: Sequence[Spans]) -> Estimate:
    each = np.array([f1_of_characters(*pair) for pair in zip(gold, found, strict=True)])
    return normal_estimate(each.mean(), standard_error((each - each.mean()) / len(each), None))
