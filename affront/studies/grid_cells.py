"""From a spec to cells, each one system on one task under one set of conditions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.corpora.declared import load_across, load_declared
from affront.data.dataset import ABSENT, Corpus, Task
from affront.data.folds import development_rows
from affront.data.tasks import by_declared_name
from affront.inference.flagging import class_shares
from affront.models.capabilities import GivesPredictions
from affront.recipes.plan import MemberPlan, Plan, is_among, make_plan
from affront.studies.spec import Point, Spec, SpecFile, points
from affront.studies.tables import Record
from affront.training.workbench import Workbench


@dataclass(frozen=True, eq=False)
class Cell:
    """`label` has its place on every axis. `plan` is the part of a run that answers its task."""

    label: Record
    plan: Plan
    bench: Workbench
    size: int | None
    has_own_regime: bool

    @property
    def task(self) -> Task:
        return self.plan.tasks[-1]


def list_cells(file: SpecFile) -> list[Cell]:
    """Each distinct cell once. Whatever is wrong with the spec shows here, before any training."""
    listed = list(points(file))
    corpora = _corpora(file.spec, list(dict.fromkeys(point.train for point in listed)))
    benches = {source: Workbench(corpus, listed[0].recipe) for source, corpus in corpora.items()}
    cells: dict[tuple[Any, ...], Cell] = {}
    for point in listed:
        for cell in _cells_of(point, benches[point.train]):
            earlier = cells.setdefault(tuple(cell.label.values()), cell)
            if earlier.bench is not cell.bench or earlier.plan.to_toml() != cell.plan.to_toml():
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
    if spec.scores_tests and not any(test.has_labels for c in corpora for test in c.tests):
        if spec.tests or spec.across:
            raise AffrontError(
                f"The data has no test set with labels to score. Name one with {option('--test')}."
            )
        # A shared task's declaration names its blind test for the runs that write submissions.
        log.warning("The test set has no labels, so this study reports only held-out scores.")
    corpora = [_asking_for_scored_tests(corpus, spec.scores_tests) for corpus in corpora]
    said: set[str] = set()
    for corpus in corpora:
        unsaid = tuple(test for test in corpus.tests if test.reading not in said)
        Corpus(corpus.train, unsaid).say_what_was_read()
        said |= {test.reading for test in unsaid}
    return dict(zip(sources, corpora, strict=True))


def _asking_for_scored_tests(corpus: Corpus, scores_tests: bool) -> Corpus:
    """The other tests still keep their rows out of training, as they do in a run."""
    asked = tuple(test for test in corpus.tests if scores_tests and test.has_labels)
    return replace(corpus, tests=asked, withheld=tuple(t for t in corpus.tests if t not in asked))


def _cells_of(point: Point, bench: Workbench) -> Iterator[Cell]:
    recipe, corpus = point.recipe, bench.corpus
    available = corpus.train.tasks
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
    class_shares(whole.tasks, corpus.train, recipe.shares)
    bench.check(whole)
    for task in sorted(whole.tasks, key=lambda task: covered.index(task.name)):
        name, plan = task.name, whole.narrowed(task)
        members = [member for member in plan.members if name in member.regimes]
        _check_axes(point, members, name)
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
            "member": point.ensemble or _member_name(point, members[0]),
            "regime": "/".join(dict.fromkeys(member.regimes[name] for member in members)),
            "size": point.size or "all",
            "extra": "+".join(Path(str(source)).stem for source in recipe.extra) or "none",
            "normaliser": point.normaliser or "default",
            "settings": ", ".join(f"{k}={v}" for k, v in point.settings.items()) or "default",
            "seed": recipe.seed,
        }
        yield Cell(label, plan, bench, point.size, not point.regime)


def _member_name(point: Point, member: MemberPlan) -> str:
    """Weights that the study varies are named among its settings instead."""
    varied = {key.rpartition(".")[2] for key in point.settings}
    is_varied = varied & {*member.settings.locations, "seed", "ignore"}
    return member.notation.text if is_varied and not point.recipe.members[0].name else member.name


def _check_axes(point: Point, members: list[MemberPlan], task: str) -> None:
    """A cell's label must be true of its members."""
    if point.ensemble is None and len(members) > 1:
        notation = point.recipe.members[0].notation
        raise AffrontError(
            f"{notation} stands for several members. List it as an ensemble: "
            f'{{ name = "…", members = ["{notation}"] }}.'
        )
    for member in members:
        if point.size and issubclass(member.member_type, GivesPredictions):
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
