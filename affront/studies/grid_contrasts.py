"""Paired tests between the cells of a study that differ on one axis."""

from itertools import combinations

import numpy as np

from affront._base.errors import unknown
from affront.data.dataset import ABSENT
from affront.metrics.paired import paired_difference
from affront.metrics.pooled import pooled_difference
from affront.studies.grid_cells import Cell
from affront.studies.grid_scores import CONDITIONS, ScoredCell
from affront.studies.spec import Contrast
from affront.studies.tables import Record, Records, columns_of, with_verdicts


def pairs_of(contrast: Contrast, cells: list[Cell]) -> list[tuple[Cell, Cell]]:
    values = list(dict.fromkeys(str(cell.label[contrast.axis]) for cell in cells))
    wanted = [(str(first), str(second)) for first, second in contrast.pairs]
    for value in (value for pair in wanted for value in pair if value not in values):
        raise unknown(f"{contrast.axis} in contrasts", value, values)
    alike: dict[tuple[object, ...], dict[str, Cell]] = {}
    for cell in cells:
        free = [{contrast.axis}]
        # A regime that a member brings with it is part of that member.
        if contrast.axis == "member" and cell.has_own_regime:
            free.append({"member", "regime"})
        for axes in free:
            others = tuple(item for item in cell.label.items() if item[0] not in axes)
            alike.setdefault(others, {})[str(cell.label[contrast.axis])] = cell
    pairs = [
        (group[first], group[second])
        for group in alike.values()
        for first, second in wanted or combinations(group, 2)
        if first in group and second in group
    ]
    return list(dict.fromkeys(pairs))


def contrasts_of(axis: str, pairs: list[tuple[ScoredCell, ScoredCell]]) -> Records:
    """A row for each pair of systems, over all the seeds that both ran."""
    by_systems: dict[tuple[object, ...], list[tuple[ScoredCell, ScoredCell]]] = {}
    for pair in pairs:
        if all(each.predicted is not None for each in pair):
            systems = tuple(each.row[key] for each in pair for key in CONDITIONS)
            by_systems.setdefault(systems, []).append(pair)
    return with_verdicts([_contrast(axis, seeds) for seeds in by_systems.values()])


def _contrast(axis: str, seeds: list[tuple[ScoredCell, ScoredCell]]) -> Record:
    first, second = seeds[0]
    label, other = first.cell.label, second.cell.label
    train, n_classes = first.cell.corpus.train, len(first.task.classes)
    gold = train.labels[first.task.name]
    ones, others = (np.array([pair[side].predicted for pair in seeds]) for side in (0, 1))
    shared = (ones != ABSENT) & (others != ABSENT)
    if len(seeds) == 1:
        found = paired_difference(
            gold[shared[0]],
            ones[shared],
            others[shared],
            n_classes,
            groups=train.together_in(shared[0]),
        )
    else:
        ones, others = np.where(shared, [ones, others], ABSENT)
        found = pooled_difference(gold, ones, others, n_classes, train.together)
        label = label | {"seed": None}
    differing = {key: None for key in CONDITIONS if label[key] != other[key]}
    sides = {"axis": axis, "first": label[axis], "second": other[axis]}
    sizes = {"seeds": len(seeds), "rows": int(shared.any(0).sum())}
    warning = {"warning": "two decision rules" if first.row["rule"] != second.row["rule"] else None}
    return label | differing | sides | sizes | columns_of(found) | warning
