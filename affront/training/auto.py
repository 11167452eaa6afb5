"""`auto`: train the best members that fit into the time, and plan anew after each step."""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from numbers import Real

from affront._base.errors import AffrontError, has_extra, option
from affront._base.progress import Timetable, about, log, timetable
from affront.data.dataset import Corpus
from affront.encoders.hub import checkpoint_folder
from affront.encoders.speeds import Stack, pass_seconds
from affront.models.capabilities import tokens_in
from affront.models.head import HeadSettings, head_cost
from affront.recipes.plan import MemberPlan
from affront.recipes.recipe import MemberEntry, Recipe
from affront.store.entries import Store
from affront.store.lots import makers
from affront.text.language import mostly_not_english
from affront.training.candidates import TRUNKS, Candidate, fitting, seconds_of
from affront.training.forecast import (
    deciding_seconds,
    load_of,
    overhead,
    reporting_seconds,
    sizes_of,
    starting_seconds,
)
from affront.training.passes import Passes, needs_of
from affront.training.running import FinishedRun, conclude, laid_out, open_workbench, run_recipe
from affront.training.weights_to_fetch import announce_downloads
from affront.training.workbench import Experiment
from affront.training.workers import Workload, dismiss_idle_workers, on_this_machine

_AUTO = "auto"
_DEFAULT_MINUTES = 25.0
# A pass is given up if it would end later than this share of the budget allows. That is judged only
# while the share that is done lies between the other two: before, loading blurs its pace, and
# after, no other pass would have time.
_GRACE, _EARLIEST_VERDICT, _LATEST_VERDICT = 0.05, 0.15, 0.5


def deadline_for(
    source: object, minutes: float | None = None, members: Sequence[object] | None = None
) -> float | None:
    """When a run of this recipe must end, on `time.monotonic`. Only `auto` has to."""
    if not (isinstance(source, str) and source == _AUTO):
        if minutes is not None:
            raise AffrontError(f"{option('--minutes')} is for the recipe auto. Name that recipe.")
        return None
    if members:
        raise AffrontError(
            f"auto chooses its own members. Leave out {option('--member', argument='members')}."
        )
    minutes = _DEFAULT_MINUTES if minutes is None else minutes
    if isinstance(minutes, bool) or not (isinstance(minutes, Real) and 0 < minutes < math.inf):
        raise AffrontError(f"{option('--minutes')} takes a number above 0, not {minutes!r}.")
    return time.monotonic() + 60 * float(minutes)


def run_by(
    deadline: float | None, recipe: Recipe, corpus: Corpus, store: Store, workers: int | None
) -> FinishedRun:
    """Given a deadline, the recipe's members are only candidates, the most wanted first."""
    if deadline is None:
        return run_recipe(recipe, corpus, store, workers)
    return _Planner(_for_this_case(recipe, corpus), corpus, store, workers, deadline).run()


def _for_this_case(recipe: Recipe, corpus: Corpus) -> Recipe:
    """Keep the candidates that suit the data's language, and that this installation can run."""
    language = "other" if mostly_not_english(corpus.train.texts) else "English"
    if language == "other":
        log.info("The texts are not in English, so auto does without the English word lists.")
        lexicon = recipe.lexicon.model_copy(update={"builtin": False})
        recipe = recipe.model_copy(update={"lexicon": lexicon})
    if not (neural := has_extra("neural")):
        log.warning(
            "Without the extra 'neural', auto has only classical members. It would add heads on a "
            "pretrained encoder, which mostly score several points higher. In affront's source "
            "folder, run: pip install '.[neural]'"
        )

    def suits(entry: MemberEntry) -> bool:
        if (trunk := (entry.model_extra or {}).get("checkpoint")) is None:
            return language == "English" or "+F" not in entry.notation
        if trunk not in TRUNKS:
            raise AffrontError(
                "auto chooses its own checkpoints. For another, run the member Head with it, or "
                "edit the recipe.toml that auto wrote."
            )
        return neural and TRUNKS[trunk].language == language

    return recipe.model_copy(update={"members": tuple(filter(suits, recipe.members))})


class _Planner:
    def __init__(
        self, recipe: Recipe, corpus: Corpus, store: Store, workers: int | None, deadline: float
    ) -> None:
        self.store, self.deadline, self.executor = store, deadline, on_this_machine(workers)
        self.bench, self.plan = open_workbench(recipe, corpus)
        self.splits = self.bench.splits(self.plan.recipe)
        self.members = {member.name: member for member in self.plan.members}
        self.waiting: dict[str, Candidate] = {}
        self.done: list[Candidate] = []
        self.trained: set[str] = set()
        self.grace = _GRACE * (deadline - time.monotonic())
        # The seconds that a forecast second has taken so far.
        self.pace_of_passes = self.pace_of_fits = 1.0

    def run(self) -> FinishedRun:
        stored = makers(self.store)
        self.waiting = {
            name: self._measured(member)
            if _trunk(member) in {None, *stored}
            else self._guessed(member)
            for name, member in self.members.items()
        }
        planned = self._planned()
        expected = seconds_of(planned, self.executor.cores)
        log.info("The plan, for %s:", about(expected + reporting_seconds()))
        for each in planned:
            folds = f", on {len(each.fits)} folds" * (
                len(each.fits) < self.members[each.name].folds
            )
            log.info("  %s%s%s", each.name, folds, ", stored" * each.is_stored)
        with timetable("Training", expected) as clock:
            while planned:
                clock.expect(seconds_of(planned, self.executor.cores))
                self._take_step(planned, clock)
                planned = self._planned()
        return conclude(self._experiment(self.done, last=True), self.store, len(self.trained))

    def _planned(self) -> list[Candidate]:
        paced = [
            replace(
                each,
                passing=each.passing * self.pace_of_passes,
                fits=tuple(fit * self.pace_of_fits for fit in each.fits),
            )
            for each in self.waiting.values()
        ]
        planned = fitting(paced, self.done, self._seconds_left(), self.executor.cores)
        if planned or self.done:
            return planned
        cheapest = min(paced, key=lambda each: seconds_of([each], self.executor.cores))
        log.warning("No member fits into %s, so this takes longer.", option("--minutes"))
        return [cheapest.on_folds(self.executor.cores)]

    def _take_step(self, planned: list[Candidate], clock: Timetable) -> None:
        """Run the next pass, or else the next few fits."""
        group = [each for each in planned if each.trunk == planned[0].trunk]
        if (trunk := group[0].trunk) is None:
            group = list(takewhile(lambda each: each.trunk is None, planned))
        elif not self._fetched(trunk, group):
            return
        if any(each.passing for each in group):
            self._run_pass(group, clock)
            for name in [name for name, each in self.waiting.items() if each.trunk == trunk]:
                self.waiting[name] = self._measured(self.members[name])
            return
        # The first half tells how fast the second will be.
        group = group[: max(self.executor.cores, len(group) // 2)] if trunk else group
        started = time.monotonic()
        work = Workload(self._experiment(group).jobs, self.store, self.executor)
        self.trained |= work.carry_out(clock)
        if trunk and work.new_fits:
            self.pace_of_fits = (time.monotonic() - started) / work.seconds
        self.done += group
        for each in group:
            del self.waiting[each.name]

    def _run_pass(self, group: list[Candidate], clock: Timetable) -> None:
        """Give up a pass that proves too slow early on. What it has stored is not lost."""
        jobs = self._experiment(group).jobs
        passes = Passes((need for job in jobs for need in needs_of(job)), self.store)
        passes.require_room()
        dismiss_idle_workers()
        afterwards = seconds_of([replace(group[0], passing=0)], self.executor.cores)
        for frozen, inputs in passes.missing:
            expected, started = frozen.expected_seconds(inputs) or 1, time.monotonic()
            with clock.step(expected), closing(passes.lot_by_lot(frozen, inputs)) as shares:
                for done in shares:
                    spent = time.monotonic() - started
                    self.pace_of_passes = spent / (expected * done)
                    late = spent * (1 - done) / done + afterwards - self._seconds_left()
                    if _EARLIEST_VERDICT < done < _LATEST_VERDICT and late > self.grace:
                        log.info("This machine is too slow for %s. Planning anew.", frozen)
                        return

    def _seconds_left(self) -> float:
        deciding = (deciding_seconds(self.members[c.name], self.bench.corpus) for c in self.done)
        starting = 0 if any(each.trunk for each in self.done) else starting_seconds(neural=True)
        return self.deadline - time.monotonic() - reporting_seconds() - sum(deciding) - starting

    def _fetched(self, trunk: str, group: Sequence[Candidate]) -> bool:
        """Download the checkpoint, off the clock. One that cannot be had is given up."""
        started = time.monotonic()
        try:
            announce_downloads(self.members[each.name] for each in group)
            checkpoint_folder(trunk)
            return True
        except AffrontError as error:
            self.bench.note([f"auto does without {trunk}. {error}"])
            self.waiting = {n: each for n, each in self.waiting.items() if each.trunk != trunk}
            return False
        finally:
            self.deadline += time.monotonic() - started

    def _experiment(self, chosen: Sequence[Candidate], last: bool = False) -> Experiment:
        members = tuple(replace(self.members[c.name], folds=len(c.fits)) for c in chosen)
        plan = replace(self.plan, members=members)
        return (
            laid_out(self.bench, plan, self.splits)
            if last
            else self.bench.lay_out(plan, self.splits)
        )

    def _measured(self, member: MemberPlan) -> Candidate:
        """From its jobs, and so from what the store has of them. That needs its weights."""
        experiment = self.bench.lay_out(replace(self.plan, members=(member,)), self.splits)
        if _trunk(member) is None:
            work = Workload(experiment.jobs, self.store, self.executor)
            serial = work.seconds + deciding_seconds(member, self.bench.corpus)
            return Candidate(member.name, None, 0, (0,) * member.folds, serial, not work.new_fits)
        guess, jobs = self._guessed(member), experiment.jobs
        fits = tuple(0 if self.store.record(job.key) else guess.fits[0] for job in jobs)
        missing = Passes(needs_of(jobs[0]), self.store).missing if any(fits) else []
        passing = sum(frozen.expected_seconds(inputs) or 0 for frozen, inputs in missing)
        return replace(guess, passing=passing, fits=fits, is_stored=not any(fits))

    def _guessed(self, member: MemberPlan) -> Candidate:
        """From the size of the data and the known width of its trunk."""
        settings, split = member.settings, self.splits.split(0, False)
        assert isinstance(settings, HeadSettings)
        parts = (split.held_out, *self.splits.tests)
        predicted = [part.as_read(member.reads_context).texts for part in parts]
        train = split.train.as_read(member.reads_context)
        load = load_of(train, member.regimes, predicted)
        stack = Stack(TRUNKS[settings.checkpoint].width, max(settings.layers))
        tokens = sum(tokens_in(sizes_of(t), settings.max_tokens) for t in (train.texts, *predicted))
        fit = head_cost(settings, stack.width, load).seconds + overhead(train.texts)
        return Candidate(
            member.name,
            settings.checkpoint,
            pass_seconds(stack, tokens, settings.precision),
            (fit,) * member.folds,
            deciding_seconds(member, self.bench.corpus),
        )


def _trunk(member: MemberPlan) -> str | None:
    return getattr(member.settings, "checkpoint", None)
