"""Scores and differences over several seeds, by resampling both the rows and the seeds.

This is the Multi-Bootstrap of Sellam et al. (2022). Predictions are seeds × rows, and -1 where a
seed did not score the row. All seeds answer the same rows, so a row is drawn for all at once.
"""

from collections.abc import Iterator

import numpy as np

from affront.metrics.paired import Difference, p_value
from affront.metrics.scores import RESAMPLES, macro_f1_of

_AT_ONCE = 500


def pooled_score(gold: np.ndarray, predicted: np.ndarray, n_classes: int) -> tuple[float, ...]:
    """The mean of the seeds' macro-F1, and its 95% interval."""
    counts, (places,) = _patterns(gold, [predicted], n_classes)
    drawn = [(_f1(rows, places) * seeds).sum(1) for rows, seeds in _draws(counts, len(predicted))]
    low, high = np.percentile(drawn, [2.5, 97.5])
    return float(_f1(counts, places).mean()), float(low), float(high)


def pooled_difference(
    gold: np.ndarray, first: np.ndarray, second: np.ndarray, n_classes: int
) -> Difference:
    """The p-value is the larger of two. The permutation test's ignores the luck of the seeds, and
    the bootstrap's is too small where the systems differ on only a few rows."""
    counts, (one, other) = _patterns(gold, [first, second], n_classes)
    ours, theirs = (np.tensordot(counts, places, 1) for places in (one, other))
    scores = float(macro_f1_of(ours).mean()), float(macro_f1_of(theirs).mean())
    random, drawn, by_chance = np.random.default_rng(1), [], []
    for rows, seeds in _draws(counts, len(first)):
        drawn.append(((_f1(rows, one) - _f1(rows, other)) * seeds).sum(1))
        swapped = random.binomial(counts, 0.5, rows.shape)
        moved = np.tensordot(swapped, other - one, 1)
        by_chance.append((macro_f1_of(ours + moved) - macro_f1_of(theirs - moved)).mean(1))
    low, high = np.percentile(drawn, [2.5, 97.5])
    across_zero = min(np.count_nonzero(sign * np.array(drawn) <= 1e-12) for sign in (1, -1))
    bootstrap_p = min(1, 2 * (across_zero + 1) / (RESAMPLES + 1))
    p = max(bootstrap_p, p_value(np.array(by_chance), scores[0] - scores[1]))
    return Difference(*scores, float(low), float(high), p)


def _patterns(
    gold: np.ndarray, systems: list[np.ndarray], n_classes: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Rows with the same gold label and answers count as one pattern.

    Returns their counts, and for each system patterns × seeds × its place in a confusion matrix.
    """
    answers = np.vstack(systems)
    rows = np.vstack([gold, answers]).T[(answers >= 0).any(0)]
    patterns, counts = np.unique(rows, axis=0, return_counts=True)
    marks = (patterns[..., None] == np.arange(n_classes)).astype(np.float64)
    places = marks[:, :1, :, None] * marks[:, 1:, None, :]
    return counts, np.split(places, len(systems), axis=1)


def _draws(counts: np.ndarray, n_seeds: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Counts of patterns and shares of seeds, a part of the resamples at a time."""
    random = np.random.default_rng(0)
    for _ in range(RESAMPLES // _AT_ONCE):
        rows = random.multinomial(counts.sum(), counts / counts.sum(), _AT_ONCE)
        yield rows, random.multinomial(n_seeds, np.full(n_seeds, 1 / n_seeds), _AT_ONCE) / n_seeds


def _f1(counts: np.ndarray, places: np.ndarray) -> np.ndarray:
    return macro_f1_of(np.tensordot(counts, places, 1))
