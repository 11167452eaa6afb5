"""The main job: a recipe and a corpus in; a model, its predictions and its scores out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from affront.data.dataset import Corpus
from affront.inference.flagging import class_shares
from affront.inference.model import TrainedMember, TrainedModel
from affront.recipes.plan import Plan, make_plan
from affront.recipes.recipe import Recipe
from affront.store.entries import Store
from affront.training.evaluation import Predictions, decide_tasks
from affront.training.extra_rows import with_present_corpora
from affront.training.fold_jobs import MemberResult
from affront.training.forecast import deciding_seconds, reporting_seconds
from affront.training.provenance import changed_files, file_digests, with_members_files
from affront.training.results import LabelsResult, Result, score_all
from affront.training.splits import Folds, Splits
from affront.training.weights_to_fetch import announce_downloads
from affront.training.workbench import Experiment, Workbench
from affront.training.workers import complete, on_this_machine


@dataclass(frozen=True, eq=False)
class FinishedRun:
    """`trained` counts the fits that the store did not have."""

    plan: Plan
    corpus: Corpus
    folds: Folds
    members: list[MemberResult]
    predictions: list[Predictions]
    results: list[Result]
    model: TrainedModel
    findings: list[str]
    trained: int
    of_labels: Sequence[LabelsResult] = ()

    @property
    def scores(self) -> list[dict[str, Any]]:
        """The entries of `scores.json`."""
        scores = [each.to_json() for results in (self.results, self.of_labels) for each in results]
        on_dev = {"held_out": "dev"} if self.plan.recipe.hold_out == "dev" else {}
        return [score | on_dev if score["split"] == "oof" else score for score in scores]


def run_recipe(
    recipe: Recipe, corpus: Corpus, store: Store, workers: int | None = None
) -> FinishedRun:
    return carry_out(set_up(recipe, corpus, store), store, workers)


def carry_out(experiment: Experiment, store: Store, workers: int | None = None) -> FinishedRun:
    members = experiment.plan.members
    # The ensemble takes about as long to decide as a member.
    afterwards = reporting_seconds() + sum(
        deciding_seconds(member, experiment.corpus) for member in (*members, members[0])
    )
    trained = complete(experiment.jobs, store, on_this_machine(workers), afterwards=afterwards)
    return conclude(experiment, store, len(trained))


def set_up(
    recipe: Recipe, corpus: Corpus, store: Store, folds: np.ndarray | None = None
) -> Experiment:
    """Refuse bad input, then lay out the work. `folds` pins the fold of each row."""
    bench, plan = open_workbench(recipe, corpus)
    announce_downloads(plan.members)
    splits = bench.splits(plan.recipe, None if folds is None else Folds(folds))
    return bench.tuned(laid_out(bench, plan, splits), store)


def open_workbench(recipe: Recipe, corpus: Corpus) -> tuple[Workbench, Plan]:
    recorded = recipe.data.digests
    recipe = with_present_corpora(recipe).model_copy(update=vars(corpus.declaration))
    recipe = recipe.model_copy(
        update={"data": recipe.data.model_copy(update={"digests": recorded})}
    )
    plan = make_plan(recipe, corpus.train.tasks)
    class_shares(plan.tasks, corpus.train, recipe.shares)
    corpus.say_what_was_read()
    bench = Workbench(corpus, recipe)
    bench.check(plan)
    return bench, plan


def laid_out(bench: Workbench, plan: Plan, splits: Splits) -> Experiment:
    """The plan's jobs, with the digests of the files that they read in its recipe."""
    recipe, experiment = plan.recipe, bench.lay_out(plan, splits)
    of_data = file_digests(recipe, bench.corpus, splits.extra)
    digests = with_members_files(of_data, experiment.fits)
    # Before format 4, a recipe had no digests of its members' files.
    bench.note(changed_files(recipe.data.digests, digests if recipe.format >= 4 else of_data))
    data = recipe.data.model_copy(update={"digests": digests})
    return replace(experiment, plan=replace(plan, recipe=recipe.model_copy(update={"data": data})))


def conclude(experiment: Experiment, store: Store, trained: int = 0) -> FinishedRun:
    """Combine and score, from the store alone."""
    plan, corpus = experiment.plan, experiment.corpus
    members = experiment.members(store)
    predictions, deciders = decide_tasks(plan, members, corpus.train, corpus.tests)
    results, of_labels = score_all(predictions, corpus.train)
    trained_members = tuple(
        TrainedMember(
            fits.member.name,
            fits.blueprint,
            # A File member has no jobs, and is saved with one empty state.
            [store.fit_folder(job.key) for job in fits.jobs] or [{}],
            fits.blueprint.build().frozen_resources(),
        )
        for fits in experiment.fits
    )
    model = TrainedModel(plan.tasks, experiment.lexicon, trained_members, deciders, corpus.columns)
    model = model.without_weightless()
    folds, findings = experiment.splits.folds, experiment.findings
    return FinishedRun(
        plan, corpus, folds, members, predictions, results, model, findings, trained, of_labels
    )
