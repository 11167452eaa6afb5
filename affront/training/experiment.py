"""The main job: a recipe and a corpus in; a model, its predictions and its scores out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from affront._base.progress import log
from affront.corpora.catalogue import is_available
from affront.corpora.other_corpora import SOLID_CAVEAT
from affront.data.dataset import Corpus, Dataset
from affront.data.flaws import serious_flaws
from affront.data.overlap import describe_overlap
from affront.inference.decision_rules import class_shares
from affront.inference.model import TrainedMember, TrainedModel
from affront.lexicons.lexicon import Lexicon
from affront.recipes.plan import Plan, make_plan
from affront.recipes.recipe import Recipe
from affront.training.domain_tuning import awaits_tuning, tuning_findings, with_domain_tuning
from affront.training.evaluation import Predictions, combine, with_matched
from affront.training.extra_rows import extra_rows
from affront.training.fold_jobs import Fits, MemberResult, collect, plan_fits
from affront.training.provenance import changed_files, file_digests
from affront.training.results import LabelsResult, Result, score_all
from affront.training.splits import Folds, Splits, check_sizes, shared_folds
from affront.training.store import Store
from affront.training.weights_to_fetch import announce_downloads
from affront.training.workers import complete, on_this_machine


@dataclass(frozen=True, eq=False)
class Experiment:
    """A recipe checked against a corpus and cut into jobs. No member has been trained yet."""

    plan: Plan
    corpus: Corpus
    lexicon: Lexicon
    splits: Splits
    fits: list[Fits]
    findings: list[str]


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
        scores = [each.to_json() for own in (self.results, self.of_labels) for each in own]
        on_dev = {"held_out": "dev"} if self.plan.recipe.hold_out == "dev" else {}
        return [score | on_dev if score["split"] == "oof" else score for score in scores]


def run_recipe(
    recipe: Recipe, corpus: Corpus, store: Store, workers: int | None = None
) -> FinishedRun:
    return carry_out(set_up(recipe, corpus, store), store, workers)


def carry_out(experiment: Experiment, store: Store, workers: int | None = None) -> FinishedRun:
    jobs = [job for fits in experiment.fits for job in fits.jobs]
    trained = complete(jobs, store, on_this_machine(workers))
    return conclude(experiment, store, len(trained))


def set_up(
    recipe: Recipe, corpus: Corpus, store: Store, folds: np.ndarray | None = None
) -> Experiment:
    """Refuse bad input, then lay out the work. `folds` pins the fold of each row."""
    train, tests = corpus.train, corpus.tests
    recorded = recipe.data.digests
    recipe = _with_present_corpora(recipe).model_copy(update=vars(corpus.declaration))
    plan = make_plan(recipe, train.tasks)
    check_sizes(train, plan.tasks, recipe)
    class_shares(plan.tasks, train, recipe.shares)
    corpus.say_what_was_read()
    lexicon = recipe.lexicon.load()
    extra, of_extra_rows = extra_rows(recipe, corpus, lexicon)
    data = recipe.data.model_copy(update={"digests": file_digests(recipe, corpus, extra)})
    plan = replace(plan, recipe=recipe.model_copy(update={"data": data}))
    findings = changed_files(recorded, data.digests) + serious_flaws(train)
    findings += _split_findings(train, recipe) + _context_findings(train, plan)
    findings += [finding for test in tests if (finding := describe_overlap(train, test))]
    findings += tuning_findings(plan) + of_extra_rows
    assigned = shared_folds(train, recipe) if folds is None else Folds(folds)
    splits = Splits(train, assigned, tests, extra, recipe.seed)
    announce_downloads(plan.members)
    # Planning fetches every member's weights or reports them missing, which must not wait.
    fits = plan_fits(plan.members, corpus, splits, lexicon)
    stages = [job.first_stage.train for each in fits for job in each.jobs if job.first_stage]
    rated = {task.name for task in train.tasks if task.rated}
    if any(rows.soft.keys() - rated for rows in stages) or extra.soft.keys() - rated:
        findings.append(SOLID_CAVEAT)
    for finding in findings:
        log.warning("%s", finding)
    if any(map(awaits_tuning, plan.members)):
        fits = plan_fits(with_domain_tuning(plan, corpus, store), corpus, splits, lexicon)
    return Experiment(plan, corpus, lexicon, splits, fits, findings)


def conclude(experiment: Experiment, store: Store, trained: int = 0) -> FinishedRun:
    """Combine and score, from the store alone."""
    plan, corpus = experiment.plan, experiment.corpus
    members = [r for fits in experiment.fits for r in collect(fits, experiment.splits, store)]
    deciders = {t.name: plan.decider(t) for t in plan.tasks}
    predictions: list[Predictions] = []
    for task in plan.tasks:
        own = [result for result in members if result.task == task]
        predictions += combine(deciders[task.name], own, corpus.train, corpus.tests, predictions)
    if plan.recipe.match_shares or plan.recipe.shares:
        predictions = with_matched(predictions, corpus.train, plan.recipe.shares)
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
    folds, findings = experiment.splits.folds, experiment.findings
    return FinishedRun(
        plan, corpus, folds, members, predictions, results, model, findings, trained, of_labels
    )


def _split_findings(train: Dataset, recipe: Recipe) -> list[str]:
    if train.dev is None or train.dev.all():
        return []
    if recipe.hold_out != "dev":
        log.info("The development rows join the folds. To keep them apart, hold out dev.")
        return []
    shared = np.isin(train.groups[train.dev], train.groups[~train.dev]).sum()
    link = "a text" if train.together is None else "a text or a group"
    return [f"Development rows that share {link} with a training row: {shared:,}."] * bool(shared)


def _context_findings(train: Dataset, plan: Plan) -> list[str]:
    unable = [m.name for m in plan.members if not m.reads_context and "context" not in m.ignore]
    sentence = f"These members read only the text, and not its context: {', '.join(unable)}."
    return [sentence] * bool(unable and train.contexts is not None)


def _with_present_corpora(recipe: Recipe) -> Recipe:
    present = [name for name in recipe.extra_if_present if is_available(name)]
    if absent := [name for name in recipe.extra_if_present if name not in present]:
        log.info("Training without %s: not found under AFFRONT_DATA", ", ".join(absent))
    extra = tuple(dict.fromkeys([*recipe.extra, *present]))
    return recipe.model_copy(update={"extra": extra, "extra_if_present": ()})
