"""The bootstrap and the permutation test, over rows or over whole groups of them.

Every F1 follows from sums over the rows, so rows, or groups, that add the same are drawn together.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

RESAMPLES = 10_000
# Each kind of unit costs a draw in each resample.
_FEWER_RESAMPLES, _MANY_KINDS = 2_000, 500
_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Units:
    """`counts` has the number of units of each kind, and `tallies` what one of that kind adds."""

    counts: np.ndarray
    tallies: np.ndarray

    def sums(self, counts: np.ndarray | None = None) -> np.ndarray:
        return np.tensordot(self.counts if counts is None else counts, self.tallies, 1)

    def resampled(self, random: np.random.Generator) -> Iterator[np.ndarray]:
        """The counts of as many units, drawn with replacement, some resamples at a time."""
        total = self.counts.sum()
        return (random.multinomial(total, self.counts / total, _AT_ONCE) for _ in self._parts())

    def halved(self, random: np.random.Generator) -> Iterator[np.ndarray]:
        """The counts of the units that a coin has picked, some resamples at a time."""
        shape = (_AT_ONCE, len(self.counts))
        return (random.binomial(self.counts, 0.5, shape) for _ in self._parts())

    def _parts(self) -> range:
        resamples = _FEWER_RESAMPLES if len(self.counts) > _MANY_KINDS else RESAMPLES
        return range(0, resamples, _AT_ONCE)


def units_of(kinds: np.ndarray, tallies: np.ndarray, groups: np.ndarray | None) -> Units:
    """`kinds` has each row's position in `tallies`. With `groups`, a unit is a whole group."""
    if groups is None:
        return Units(np.bincount(kinds, minlength=len(tallies)), tallies)
    from scipy.sparse import csr_array

    held = csr_array((np.ones(len(kinds)), (np.unique(groups, return_inverse=True)[1], kinds)))
    sums = held @ tallies.reshape(len(tallies), -1)
    distinct, counts = np.unique(sums, axis=0, return_counts=True)
    return Units(counts, distinct.reshape(-1, *tallies.shape[1:]))


def interval(resampled: list[np.ndarray]) -> tuple[float, float]:
    """The 95% percentile interval."""
    low, high = np.percentile(np.concatenate(resampled), [2.5, 97.5])
    return float(low), float(high)
