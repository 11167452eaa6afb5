"""From a spec to cells, each one system on one task under one set of conditions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.corpora.declared import load_across, load_declared
from affront.data.dataset import ABSENT, Corpus, Task
from affront.data.folds import development_rows
from affront.data.tasks import by_declared_name
from affront.recipes.plan import Plan, is_among, make_plan
from affront.studies.spec import Point, Spec, SpecFile, points
from affront.studies.tables import Record
from affront.training.domain_tuning import awaits_tuning, with_domain_tuning
from affront.training.extra_rows import extra_rows
from affront.training.fold_jobs import Fits, plan_fits
from affront.training.splits import Splits, check_sizes, shared_folds
from affront.training.store import Store
from affront.training.weights_to_fetch import announce_downloads


@dataclass(frozen=True, eq=False)
class Cell:
    """`label` has its place on every axis. `plan` has one task."""

    label: Record
    plan: Plan
    corpus: Corpus
    size: int | None
    is_ensemble: bool
    has_own_regime: bool


@dataclass(frozen=True, eq=False)
class CellWork:
    cell: Cell
    splits: Splits
    fits: list[Fits]


def list_cells(file: SpecFile) -> list[Cell]:
    """Each distinct cell once. Whatever is wrong with the spec shows here, before any training."""
    listed = list(points(file))
    corpora = _corpora(file.spec, list(dict.fromkeys(point.train for point in listed)))
    check = cache(lambda corpus, task: check_sizes(corpus.train, [task], listed[0].recipe))
    cells: dict[tuple[Any, ...], Cell] = {}
    for point in listed:
        for cell in _cells_of(point, corpora[point.train]):
            check(cell.corpus, cell.plan.tasks[0])
            earlier = cells.setdefault(tuple(cell.label.values()), cell)
            if earlier.corpus is not cell.corpus or earlier.plan.to_toml() != cell.plan.to_toml():
                raise AffrontError(
                    f"Two different cells are called {cell.label['member']!r} on "
                    f"{cell.label['data']!r}. Give each member a `name`, and each file its own."
                )
    if not cells:
        raise AffrontError(f"No member of {file.name} covers any of its tasks. Check `tasks`.")
    return list(cells.values())


def _corpora(spec: Spec, sources: list[Any]) -> dict[Any, Corpus]:
    declarations = [
        spec.declared().model_copy(update={"data": spec.data.model_copy(update={"train": source})})
        for source in sources
    ]
    corpora = load_across(declarations) if spec.across else [*map(load_declared, declarations)]
    labelled = (own for c in corpora for test in c.tests for own in test.labels.values())
    if spec.scores_tests and all((labels == ABSENT).all() for labels in labelled):
        if spec.tests or spec.across:
            raise AffrontError(
                "The data has no test set with labels to score. Name one with --test."
            )
        # A shared task's declaration names its blind test for the runs that write submissions.
        log.warning("The test set has no labels, so this study reports only held-out scores.")
        corpora = [replace(corpus, tests=()) for corpus in corpora]
    return dict(zip(sources, corpora, strict=True))


def plan_cells(cells: list[Cell], store: Store, with_tests: bool = False) -> list[CellWork]:
    """Cells with the same texts share one pool, and so their features and frozen embeddings."""
    lexicon = cells[0].plan.recipe.lexicon.load()
    said: set[str] = set()
    for corpus in dict.fromkeys(cell.corpus for cell in cells):
        unsaid = tuple(test for test in corpus.tests if with_tests and test.reading not in said)
        Corpus(corpus.train, unsaid).say_what_was_read()
        said |= {test.reading for test in unsaid}
    announce_downloads(member for cell in cells for member in cell.plan.members)
    pools: dict[tuple[Any, ...], Splits] = {}
    variants: dict[tuple[Any, ...], Splits] = {}
    planned = []
    for cell in cells:
        recipe, train, (task,) = cell.plan.recipe, cell.corpus.train, cell.plan.tasks
        pool = (cell.corpus, recipe.extra)
        variant = (*pool, recipe.seed, cell.size and (task, cell.size))
        if variant not in variants:
            folds = shared_folds(train, recipe)
            if pool not in pools:
                tests = cell.corpus.tests if with_tests else ()
                extra, findings = extra_rows(recipe, cell.corpus, lexicon)
                for finding in findings:
                    log.warning("%s", finding)
                pools[pool] = Splits(train, folds, tests, extra, recipe.seed)
            limit = (task, cell.size) if cell.size else None
            variants[variant] = pools[pool].varied(folds, recipe.seed, limit)
        splits = variants[variant]
        planned.append(
            CellWork(cell, splits, plan_fits(cell.plan.members, cell.corpus, splits, lexicon))
        )
    # Last, since domain tuning is training, and every missing file has been reported by now.
    for place, work in enumerate(planned):
        plan = work.cell.plan
        if any(map(awaits_tuning, plan.members)):
            members = with_domain_tuning(plan, work.cell.corpus, store)
            planned[place] = replace(
                work, fits=plan_fits(members, work.cell.corpus, work.splits, lexicon)
            )
    return planned


def _cells_of(point: Point, corpus: Corpus) -> Iterator[Cell]:
    recipe, available = point.recipe, corpus.train.tasks
    named = by_declared_name(available)
    covered = tuple(
        task.name
        for name in recipe.tasks or [task.name for task in available]
        for task in named.get(name, [Task(name, ())])
        if any(is_among(task, entry.tasks) for entry in recipe.members)
    )
    if not covered:
        return
    whole = make_plan(recipe.model_copy(update={"tasks": covered}), available)
    for task in sorted(whole.tasks, key=lambda task: covered.index(task.name)):
        name, plan = task.name, whole.narrowed(task)
        _check_axes(point, plan, name)
        labelled = corpus.train.labels[name] != ABSENT
        most = labelled.sum() - -(-labelled.sum() // recipe.folds)
        if recipe.hold_out == "dev":
            most = (labelled & ~development_rows(corpus.train)).sum()
        if point.size and point.size > most:
            raise AffrontError(
                f"sizes has {point.size}, and a fold of task {name!r} leaves {most} rows to train "
                'on. Use a smaller size or "all", or give that task a grid of its own.'
            )
        label = {
            "data": corpus.train.name,
            "task": name,
            "member": point.ensemble or _member_name(point, plan),
            "regime": "/".join(dict.fromkeys(member.regimes[name] for member in plan.members)),
            "size": point.size or "all",
            "extra": "+".join(Path(str(source)).stem for source in recipe.extra) or "none",
            "normaliser": point.normaliser or "default",
            "settings": ", ".join(f"{k}={v}" for k, v in point.settings.items()) or "default",
            "seed": recipe.seed,
        }
        yield Cell(label, plan, corpus, point.size, point.ensemble is not None, not point.regime)


def _member_name(point: Point, plan: Plan) -> str:
    """Weights that the study varies are named among its settings instead."""
    member, varied = plan.members[0], {key.rpartition(".")[2] for key in point.settings}
    is_varied = varied & {*member.settings.locations, "seed", "ignore"}
    return member.notation.text if is_varied and not point.recipe.members[0].name else member.name


def _check_axes(point: Point, plan: Plan, task: str) -> None:
    """A cell's label must be true of its members."""
    if point.ensemble is None and len(plan.members) > 1:
        notation = point.recipe.members[0].notation
        raise AffrontError(
            f"{notation} stands for several members. List it as an ensemble: "
            f'{{ name = "…", members = ["{notation}"] }}.'
        )
    for member in plan.members:
        if point.size and member.notation.kind == "File":
            raise AffrontError(
                f"{member.name} was trained elsewhere, so `sizes` cannot vary its training rows. "
                "Give it a grid of its own."
            )
        for key, asked, own in [
            ("regime", point.regime, member.regimes[task]),
            ("normaliser", point.normaliser, member.settings.normaliser),
        ]:
            if asked and asked != own:
                raise AffrontError(
                    f"{member.name} sets its own {key}, {own}, so `{key}s` cannot vary it. "
                    "Give it a grid of its own."
                )
