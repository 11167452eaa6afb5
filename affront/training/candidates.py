"""The members that `auto` chooses from, what each would cost, and which fit into a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from affront.training.forecast import side_by_side

Language = Literal["English", "other"]


class KnownTrunk(NamedTuple):
    """A `stand_in` is taken only where no encoder before it in the recipe fits."""

    width: int
    language: Language
    stand_in: bool = False


# Known beforehand, so that only the chosen ones are downloaded.
TRUNKS = {
    "FacebookAI/roberta-large": KnownTrunk(1024, "English"),
    "answerdotai/ModernBERT-large": KnownTrunk(1024, "English"),
    "FacebookAI/roberta-base": KnownTrunk(768, "English", stand_in=True),
    "FacebookAI/xlm-roberta-large": KnownTrunk(1024, "other"),
    "FacebookAI/xlm-roberta-base": KnownTrunk(768, "other", stand_in=True),
}
# Fewer folds leave fewer rows to score and to combine by, so they go only to make room for a trunk.
_MOST_FOR_FOLDS = 0.3


@dataclass(frozen=True)
class Candidate:
    """A member's seconds: of any pass that is not stored, of each fold's head, and of all else."""

    name: str
    trunk: str | None
    passing: float
    fits: tuple[float, ...]
    serial: float
    is_stored: bool = False

    def on_folds(self, folds: int) -> "Candidate":
        return replace(self, fits=self.fits[:folds])


def seconds_of(members: Sequence[Candidate], cores: int) -> float:
    """Those on one trunk share its deepest pass, and then train side by side."""
    by_trunk = {each.trunk: [m for m in members if m.trunk == each.trunk] for each in members}
    return sum(each.serial for each in members) + sum(
        max(each.passing for each in group)
        + side_by_side([fit for each in group for fit in each.fits], cores)
        for group in by_trunk.values()
    )


def fitting(
    candidates: Sequence[Candidate], done: Sequence[Candidate], seconds: float, cores: int
) -> list[Candidate]:
    """Take the candidates in order, each if it fits beside those before it.

    The first head settles on how many folds they all run.
    """
    chosen: list[Candidate] = []
    for candidate in candidates:
        heads = [each for each in (*done, *chosen) if each.trunk]
        if candidate.trunk:
            trunks = {each.trunk for each in heads}
            is_stand_in = candidate.trunk in TRUNKS and TRUNKS[candidate.trunk].stand_in
            if is_stand_in and trunks and candidate.trunk not in trunks:
                continue
            folds = len(heads[0].fits) if heads else _affordable_folds(candidate, seconds, cores)
            candidate = candidate.on_folds(folds)
        if seconds_of([*chosen, candidate], cores) <= seconds:
            chosen.append(candidate)
    return chosen


def _affordable_folds(head: Candidate, seconds: float, cores: int) -> int:
    rounds = _MOST_FOR_FOLDS * seconds / max(*head.fits, 1e-9)
    return cores * max(1, math.floor(rounds))
