"""From a corpus to the jobs of a plan, with every check on the way. Runs and studies share this."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from uuid import uuid4

from affront._base.progress import log
from affront.corpora.other_corpora import SOLID_CAVEAT
from affront.data.dataset import Corpus, Dataset, Task
from affront.data.flaws import serious_flaws
from affront.lexicons.lexicon import Lexicon
from affront.recipes.plan import Plan
from affront.recipes.recipe import Recipe
from affront.store.entries import Store
from affront.training.domain_tuning import awaits_tuning, tuning_findings, with_domain_tuning
from affront.training.extra_rows import extra_rows
from affront.training.fold_jobs import Fits, MemberResult, collect, plan_fits
from affront.training.jobs import Job
from affront.training.leaks import without_leaks
from affront.training.splits import Folds, Splits, check_sizes, shared_folds


@dataclass(frozen=True, eq=False)
class Experiment:
    """A recipe checked against a corpus and cut into jobs. No member has been trained yet."""

    plan: Plan
    corpus: Corpus
    lexicon: Lexicon
    splits: Splits
    fits: list[Fits]
    findings: list[str]

    @property
    def jobs(self) -> list[Job]:
        return [job for fits in self.fits for job in fits.jobs]

    def members(self, store: Store) -> list[MemberResult]:
        """Each member's predictions of each task, once the store has them."""
        return [result for fits in self.fits for result in collect(fits, self.splits, store)]


class Workbench:
    """A corpus without the rows that would leak, on which any number of plans can be laid out.

    Plans with the same extra rows share one pool of texts, and so their features and frozen
    embeddings. `findings` are the warnings so far, each once.
    """

    def __init__(self, corpus: Corpus, recipe: Recipe) -> None:
        self.findings: list[str] = []
        self.corpus, left_out = without_leaks(corpus, recipe)
        self.lexicon = recipe.lexicon.load()
        self._occasion = uuid4().hex
        self._unversioned: set[str] = set()
        self._checked: set[tuple[Task, ...]] = set()
        self._splits: dict[tuple[object, ...], dict[int, Splits]] = {}
        self.note(left_out)

    def note(self, findings: Iterable[str]) -> None:
        for finding in findings:
            if finding not in self.findings:
                log.warning("%s", finding)
                self.findings.append(finding)

    def check(self, plan: Plan) -> None:
        """Refuse rows on which the plan cannot be carried out, and note what is amiss."""
        train, recipe = self.corpus.train, plan.recipe
        if plan.tasks not in self._checked:
            check_sizes(train, plan.tasks, recipe)
        if not self._checked:
            self.note(serious_flaws(train))
            if train.dev is not None and not train.dev.all() and recipe.hold_out != "dev":
                log.info("The development rows join the folds. To keep them apart, hold out dev.")
        self._checked.add(plan.tasks)
        self.note([*_context_findings(train, plan), *tuning_findings(plan)])

    def splits(self, recipe: Recipe, pinned: Folds | None = None) -> Splits:
        by_seed = self._splits.setdefault((recipe.extra, recipe.auto_label), {})
        if recipe.seed not in by_seed:
            folds = pinned or shared_folds(self.corpus.train, recipe, self.corpus.every_test)
            if by_seed:
                by_seed[recipe.seed] = next(iter(by_seed.values())).varied(folds, recipe.seed)
            else:
                extra, findings = extra_rows(recipe, self.corpus, self.lexicon)
                self.note(findings)
                by_seed[recipe.seed] = Splits(self.corpus, folds, extra, recipe.seed)
        return by_seed[recipe.seed]

    def lay_out(self, plan: Plan, splits: Splits) -> Experiment:
        """This fetches every member's weights or reports them missing, and trains nothing."""
        fits = plan_fits(plan.members, self.corpus, splits, self.lexicon, self._occasion)
        stages = [job.first_stage.train for each in fits for job in each.jobs if job.first_stage]
        soft = {*splits.extra.soft, *(name for rows in stages for name in rows.soft)}
        if soft - {task.name for task in self.corpus.train.tasks if task.rated}:
            self.note([SOLID_CAVEAT])
        plugins = (each.blueprint.plugin for each in fits)
        unversioned = {plugin.name for plugin in plugins if plugin and plugin.version is None}
        for name in sorted(unversioned - self._unversioned):
            log.info("%s is trained anew. To reuse its fits, register it with a version.", name)
        self._unversioned |= unversioned
        return Experiment(plan, self.corpus, self.lexicon, splits, fits, self.findings)

    def tuned(self, experiment: Experiment, store: Store) -> Experiment:
        """The experiment after any domain tuning. That is training, so it comes last."""
        if not any(map(awaits_tuning, experiment.plan.members)):
            return experiment
        members = with_domain_tuning(experiment.plan, self.corpus, store)
        fits = plan_fits(members, self.corpus, experiment.splits, self.lexicon, self._occasion)
        return replace(experiment, fits=fits)


def _context_findings(train: Dataset, plan: Plan) -> list[str]:
    unable = [m.name for m in plan.members if not m.reads_context and "context" not in m.ignore]
    sentence = f"These members read only the text, and not its context: {', '.join(unable)}."
    return [sentence] * bool(unable and train.contexts is not None)
