"""A run's predictions on disk. Later questions about the run are answered from these alone."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from affront._base.errors import AffrontError
from affront._base.state import State, load_state, save_state
from affront.corpora.declared import training_keys
from affront.data.dataset import Corpus, Dataset, Task
from affront.data.declaration import DataKeys, Declaration
from affront.data.keywords import confined_words
from affront.data.tasks import served_class
from affront.ensemble.decider import Decider, Decisions
from affront.ensemble.offsets import Fallback
from affront.recipes.recipe import read_toml
from affront.training.costs import UNTIMED, PassTimes
from affront.training.evaluation import Predictions, combiner_folds, with_matched
from affront.training.running import FinishedRun
from affront.training.splits import Folds

PREDICTIONS_FORMAT = 4
# By format, the rule by which a run's ensemble was decided, and its variants must be.
_FALLBACKS: dict[int, Fallback] = {1: "none", 2: "rarity", 3: "rarity"}


@dataclass(frozen=True, eq=False)
class RecordedRun:
    """`rules[task]` is the run's decider, unfitted. `seconds[task][member]` is a training time, and
    `passes[task][member]` has the frozen passes that come on top. `folds` has each training text's.
    """

    predictions: list[Predictions]
    rules: dict[str, Decider]
    seconds: dict[str, dict[str, float]]
    passes: dict[str, dict[str, PassTimes]]
    folds: dict[str, int]


# A run's folder, or a run that need not have been saved.
RunSource: TypeAlias = Path | FinishedRun


def save_predictions(run: FinishedRun, folder: Path) -> None:
    save_state(_state_of(run), folder)


def _state_of(run: FinishedRun) -> State:
    tasks = run.plan.tasks
    predictions = {
        str(place): {
            "task": asdict(each.task),
            "split": each.split,
            "data": each.rows.name,
            "ids": each.rows.ids,
            "texts": each.rows.texts,
            "gold": each.gold,
            "members": each.members,
            "votes": each.votes,
            "alone": each.alone,
            "ensemble": vars(each.ensemble),
            "matched": each.matched and vars(each.matched),
            "together": each.rows.together,
            "raters": each.raters,
            "calibrated": each.calibrated,
            "allowed": each.allowed,
        }
        for place, each in enumerate(run.predictions)
    }
    datasets = (run.corpus.train, *run.corpus.tests)
    return {
        "format": PREDICTIONS_FORMAT,
        "combiners": {task.name: run.plan.combiner(task) for task in tasks},
        "combiner_C": run.plan.recipe.combiner_C,
        "seconds": {
            t.name: {m.member.name: m.seconds for m in run.members if m.task == t} for t in tasks
        },
        "passes": {
            t.name: {m.member.name: m.passes for m in run.members if m.task == t} for t in tasks
        },
        "predictions": predictions,
        "datasets": {str(n): _as_state(rows, tasks) for n, rows in enumerate(datasets)},
        "folds": vars(run.folds),
        "group_column": training_keys(run.corpus).group,
    }


def load_predictions(run: RunSource) -> RecordedRun:
    with _opened(run) as state:
        predictions = [_predictions(each) for each in state["predictions"].values()]
        served = {each.task.name: served_class(each.task) for each in predictions}
        fallback = _FALLBACKS.get(state["format"], "shares")
        rules = {
            task: Decider(combiner, state["combiner_C"], fallback, served[task])
            for task, combiner in state["combiners"].items()
        }
        if isinstance(run, Path) and state["format"] == 1:
            predictions = _from_format_1(predictions, rules, run)
        if isinstance(run, Path) and "passes" not in state:
            state["passes"] = _untimed_passes(state["seconds"], run)
        folds = {}
        if "datasets" in state:
            texts, of_rows = state["datasets"]["0"]["texts"], state["folds"]["of_rows"]
            folds = dict(zip(texts, of_rows.tolist(), strict=True))
        return RecordedRun(predictions, rules, state["seconds"], state["passes"], folds)


def _untimed_passes(seconds: dict[str, dict[str, float]], run: Path) -> dict[str, Any]:
    """Before format 4, a run did not keep the time of its frozen passes, only who had any."""
    file = run / "model" / "model.json"
    members = json.loads(file.read_bytes())["members"] if file.is_file() else []
    frozen = {each["name"] for each in members if each["frozen"] or each["settings"].get("adapted")}
    return {
        task: {name: UNTIMED if name in frozen else {} for name in names}
        for task, names in seconds.items()
    }


def load_corpus_and_folds(run: RunSource) -> tuple[Corpus, Folds]:
    """The run's rows and folds, with only the tasks that it trained."""
    with _opened(run) as state:
        if "datasets" not in state:
            raise AffrontError(f"{run} was saved without its training rows. Repeat the run.")
        train, *tests = (
            Dataset(**rows | {"tasks": tuple(map(Task.from_json, rows["tasks"]))})
            for rows in state["datasets"].values()
        )
        folds = Folds(**state["folds"])
        if folds.barred is not None and not folds.keywords:
            # Format 1 kept only the rows that hold each fold's keywords.
            folds = replace(
                folds, keywords=[confined_words(train.texts, b) for b in folds.barred.T]
            )
        data = DataKeys(group=state.get("group_column"))
        corpus = Corpus(train, tuple(tests), Declaration(data=data))
        return corpus, folds


@contextmanager
def _opened(run: RunSource) -> Iterator[State]:
    if isinstance(run, FinishedRun):
        yield _state_of(run)
        return
    if not (run / "predictions").is_dir():
        raise AffrontError(f"{run} is not a run. Name a folder that `affront run` wrote.")
    try:
        state = load_state(run / "predictions")
        if state["format"] > PREDICTIONS_FORMAT:
            raise AffrontError(f"A newer affront wrote {run}. Upgrade affront.")
        yield state
    except AffrontError:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        raise AffrontError(f"The predictions in {run} are damaged. Repeat the run.") from None


def _as_state(rows: Dataset, tasks: tuple[Task, ...]) -> State:
    own = [task for task in tasks if task.name in rows.labels]
    return {
        "name": rows.name,
        "ids": rows.ids,
        "texts": rows.texts,
        # The raters' shares are kept with the predictions, and train no student.
        "tasks": [asdict(replace(task, rated=False)) for task in own],
        "together": rows.together,
        "labels": {task.name: rows.labels[task.name] for task in own},
    }


def _predictions(state: State) -> Predictions:
    task = Task.from_json(state["task"])
    rows = Dataset(
        state["data"],
        state["ids"],
        state["texts"],
        (task,),
        {task.name: state["gold"]},
        {} if state.get("raters") is None else {task.name: state["raters"]},
        together=state.get("together"),
    )
    return Predictions(
        task,
        state["split"],
        rows,
        state["members"],
        state["votes"],
        # Format 1 has none, until `_from_format_1` fills them in.
        np.asarray(state.get("alone", ())),
        Decisions(**state["ensemble"]),
        Decisions(**state["matched"]) if state.get("matched") else None,
        state.get("calibrated"),
        state.get("allowed"),
    )


def _from_format_1(
    saved: list[Predictions], rules: dict[str, Decider], run_folder: Path
) -> list[Predictions]:
    """Work out what format 1 did not keep: the members' decisions, and those by matched shares."""
    predictions = []
    for task, rule in rules.items():
        own = [each for each in saved if each.task.name == task]
        folds = combiner_folds(own[0].rows, own[0].task)
        alone = [
            rule.twin().answer([each.votes[:, [member]] for each in own], own[0].gold, folds)
            for member in range(len(own[0].members))
        ]
        predictions += [
            replace(each, alone=np.stack([answers[n].scores for answers in alone], axis=1))
            for n, each in enumerate(own)
        ]
    recipe = read_toml(file) if (file := run_folder / "recipe.toml").is_file() else {}
    if recipe.get("match_shares") or recipe.get("shares"):
        corpus, _ = load_corpus_and_folds(run_folder)
        return with_matched(predictions, corpus.train, recipe.get("shares", {}))
    return predictions
