"""The main job: a recipe and a corpus in; a model, its predictions and its scores out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from affront._base.progress import log
from affront.corpora.loading import is_available
from affront.data.dataset import Corpus
from affront.data.flaws import serious_flaws
from affront.data.folds import check_class_sizes
from affront.data.overlap import describe_overlap
from affront.ensemble.decider import Decider
from affront.inference.decision_rules import class_shares
from affront.inference.model import TrainedMember, TrainedModel
from affront.lexicons.lexicon import Lexicon
from affront.recipes.plan import Plan, make_plan
from affront.recipes.recipe import Recipe
from affront.training.domain_tuning import awaits_tuning, tuning_findings, with_domain_tuning
from affront.training.evaluation import Predictions, Result, combine, score_all, with_matched
from affront.training.extra_rows import extra_rows
from affront.training.fold_jobs import Fits, MemberResult, collect, plan_fits
from affront.training.splits import Folds, Splits, shared_folds
from affront.training.store import Store
from affront.training.workers import complete, on_this_machine

_SOLID_FINDING = (
    "The models that labelled SOLID were trained on OLID, so its rows can flatter OLID's "
    "out-of-fold scores."
)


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

    @property
    def scores(self) -> list[dict[str, Any]]:
        """As `scores.json` has them."""
        return [result.to_json() for result in self.results]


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
    plan = make_plan(_with_present_corpora(recipe), train.tasks)
    recipe = plan.recipe
    check_class_sizes(replace(train, tasks=plan.tasks), recipe.folds)
    class_shares(plan.tasks, train, recipe.shares)
    corpus.say_what_was_read()
    lexicon = recipe.lexicon.load()
    extra = extra_rows(recipe, corpus, lexicon)
    findings = serious_flaws(train)
    findings += [finding for test in tests if (finding := describe_overlap(train, test))]
    findings += tuning_findings(plan)
    assigned = shared_folds(train, recipe) if folds is None else Folds(folds)
    splits = Splits(train, assigned, tests, extra, recipe.seed)
    # Planning fetches every member's weights or reports them missing, which must not wait.
    fits = plan_fits(plan.members, corpus, splits, lexicon)
    stages = [job.first_stage.train for each in fits for job in each.jobs if job.first_stage]
    if extra.soft or any(rows.soft for rows in stages):
        findings.append(_SOLID_FINDING)
    for finding in findings:
        log.warning("%s", finding)
    if any(map(awaits_tuning, plan.members)):
        fits = plan_fits(with_domain_tuning(plan, corpus, store), corpus, splits, lexicon)
    return Experiment(plan, corpus, lexicon, splits, fits, findings)


def conclude(experiment: Experiment, store: Store, trained: int = 0) -> FinishedRun:
    """Combine and score, from the store alone."""
    plan, corpus = experiment.plan, experiment.corpus
    members = [r for fits in experiment.fits for r in collect(fits, experiment.splits, store)]
    deciders = {t.name: Decider(plan.combiner(t), plan.recipe.combiner_C) for t in plan.tasks}
    predictions = []
    for task in plan.tasks:
        own = [result for result in members if result.task == task]
        predictions += combine(deciders[task.name], own, corpus.train, corpus.tests)
    if plan.recipe.match_shares or plan.recipe.shares:
        predictions = with_matched(predictions, corpus.train, plan.recipe.shares)
    results = score_all(predictions, corpus.train)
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
    model = TrainedModel(plan.tasks, experiment.lexicon, trained_members, deciders)
    folds, findings = experiment.splits.folds, experiment.findings
    return FinishedRun(plan, corpus, folds, members, predictions, results, model, findings, trained)


def _with_present_corpora(recipe: Recipe) -> Recipe:
    present = [name for name in recipe.extra_if_present if is_available(name)]
    if absent := [name for name in recipe.extra_if_present if name not in present]:
        log.info("Training without %s: not found under AFFRONT_DATA", ", ".join(absent))
    extra = tuple(dict.fromkeys([*recipe.extra, *present]))
    return recipe.model_copy(update={"extra": extra, "extra_if_present": ()})
