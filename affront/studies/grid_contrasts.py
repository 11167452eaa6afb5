"""Paired tests between the cells of a study that differ on one axis."""

from itertools import combinations, pairwise

import numpy as np

from affront._base.errors import unknown
from affront.data.dataset import ABSENT
from affront.data.tasks import served_class
from affront.metrics.pooled import pooled_difference
from affront.studies.grid_cells import Cell
from affront.studies.grid_scores import CONDITIONS, ScoredCell, alike
from affront.studies.spec import Contrast
from affront.studies.tables import (
    CANNOT_TELL,
    TWO_FITS,
    Record,
    Records,
    columns_of,
    deciding_score,
    mean_f1,
    measure_column,
    with_verdicts,
)


def pairs_of(contrast: Contrast, cells: list[Cell]) -> list[tuple[Cell, Cell]]:
    values = list(dict.fromkeys(str(cell.label[contrast.axis]) for cell in cells))
    wanted = [(str(first), str(second)) for first, second in contrast.pairs]
    for value in (value for pair in wanted for value in pair if value not in values):
        raise unknown(f"{contrast.axis} in contrasts", value, values)
    groups: dict[tuple[object, ...], dict[str, Cell]] = {}
    for cell in cells:
        free = [{contrast.axis}]
        # A regime that a member brings with it is part of that member.
        if contrast.axis == "member" and cell.has_own_regime:
            free.append({"member", "regime"})
        for axes in free:
            others = tuple(item for item in cell.label.items() if item[0] not in axes)
            groups.setdefault(others, {})[str(cell.label[contrast.axis])] = cell
    pairs = [
        (group[first], group[second])
        for group in groups.values()
        for first, second in wanted or combinations(group, 2)
        if first in group and second in group
    ]
    return list(dict.fromkeys(pairs))


def contrasts_of(axis: str, pairs: list[tuple[ScoredCell, ScoredCell]]) -> Records:
    """A row for each pair of systems, over all the seeds that both ran."""
    by_systems: dict[tuple[object, ...], list[tuple[ScoredCell, ScoredCell]]] = {}
    for pair in pairs:
        if not any(each.row["error"] for each in pair):
            systems = tuple(each.row[key] for each in pair for key in CONDITIONS)
            by_systems.setdefault(systems, []).append(pair)
    return with_verdicts([_contrast(axis, seeds) for seeds in by_systems.values()])


def crossings(scored: list[ScoredCell]) -> Records:
    """Where one learning curve overtakes another: it is behind beyond noise, and later ahead."""
    curves = [
        (conditions, {size["size"]: seeds for size, seeds in alike(own, ["size"])})
        for conditions, own in alike(scored, [key for key in CONDITIONS if key != "size"])
    ]
    curves = [(conditions, by_size) for conditions, by_size in curves if len(by_size) > 1]
    rows = []
    for (one, ours), (other, theirs) in combinations(curves, 2):
        sizes = sorted(ours.keys() & theirs.keys(), key=lambda n: ours[n][0].row["training_rows"])
        if len(sizes) < 2 or any(one[key] != other[key] for key in ("data", "task")):
            continue
        axes = [key for key in one if one[key] != other[key]]
        first, second = (", ".join(str(own[key]) for key in axes) for own in (one, other))
        if "member" not in axes:
            first, second = (f"{one['member']}, {name}" for name in (first, second))
        by_size = [
            [(a, b) for a in ours[size] for b in theirs[size] if a.row["seed"] == b.row["seed"]]
            for size in sizes
        ]
        # The tests are dear, and most curves never change places.
        leads = [sum(deciding_score(a.row) - deciding_score(b.row) for a, b in s) for s in by_size]
        if not min(leads) < 0 < max(leads):
            continue
        tested = with_verdicts(
            [
                _contrast("member", seeds)
                | {"first": first, "second": second, "at": seeds[0][0].row["training_rows"]}
                for seeds in by_size
                if seeds
            ]
        )
        sure = [row for row in tested if row["ahead"] != CANNOT_TELL]
        rows += [
            {"data": one["data"], "task": one["task"], "rule": after["rule"]}
            | {"ahead": after["ahead"], "behind": before["ahead"]}
            | {"from_rows": before["at"], "to_rows": after["at"]}
            | {"before": -abs(before["difference"]), "after": abs(after["difference"])}
            for before, after in pairwise(sure)
            if before["ahead"] != after["ahead"]
        ]
    return rows


def _contrast(axis: str, seeds: list[tuple[ScoredCell, ScoredCell]]) -> Record:
    first, second = seeds[0]
    label, other = first.cell.label, second.cell.label
    task, train = first.cell.task, first.cell.bench.corpus.train
    gold, served = train.labels[task.name], served_class(task)
    # Each is sides × seeds × rows.
    decided, raw = (
        np.array([[getattr(pair[side].answers, name)[0] for pair in seeds] for side in (0, 1)])
        for name in ("labels", "raw")
    )
    shared = (decided != ABSENT).all(0)
    decided, raw = (np.where(shared, each, ABSENT) for each in (decided, raw))
    found = pooled_difference(
        gold, decided[0], decided[1], len(task.classes), train.together, served
    )
    raw_difference = mean_f1(task, gold, raw[0], served) - mean_f1(task, gold, raw[1], served)
    return (
        label
        | ({"seed": None} if len(seeds) > 1 else {})
        | {key: None for key in CONDITIONS if label[key] != other[key]}
        | {"rule": first.row["rule"], "axis": axis, "first": label[axis], "second": other[axis]}
        | {"seeds": len(seeds), "rows": int(shared.any(0).sum())}
        | {"verdict_on": f"{len(seeds)} seeds" if len(seeds) > 1 else TWO_FITS}
        | measure_column(task.f1_of)
        | {"raw_difference": raw_difference}
        | columns_of(found)
    )
