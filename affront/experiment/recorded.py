"""A run's predictions on disk. Later questions about the run are answered from these alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from affront._base.errors import AffrontError
from affront._base.state import State, load_state, save_state
from affront.data.dataset import Corpus, Dataset, Task
from affront.ensemble.combiners import CombinerName
from affront.ensemble.decider import Decisions
from affront.experiment.evaluation import Predictions
from affront.experiment.run import Run
from affront.experiment.splits import Folds

PREDICTIONS_FORMAT = 1


@dataclass(frozen=True, eq=False)
class RecordedRun:
    """`seconds[task][member]` is the time that the member took to train."""

    predictions: list[Predictions]
    combiners: dict[str, CombinerName]
    combiner_C: float | None
    seconds: dict[str, dict[str, float]]


def record(run: Run) -> RecordedRun:
    tasks = run.plan.tasks
    return RecordedRun(
        run.predictions,
        {task.name: run.plan.combiner(task) for task in tasks},
        run.plan.recipe.combiner_C,
        {t.name: {m.member.name: m.seconds for m in run.members if m.task == t} for t in tasks},
    )


def save_predictions(run: Run, folder: Path) -> None:
    recorded = record(run)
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
            "ensemble": vars(each.ensemble),
        }
        for place, each in enumerate(recorded.predictions)
    }
    datasets = (run.corpus.train, *run.corpus.tests)
    state = {
        "format": PREDICTIONS_FORMAT,
        **vars(recorded),
        "predictions": predictions,
        "datasets": {str(n): _as_state(rows, run.plan.tasks) for n, rows in enumerate(datasets)},
        "folds": vars(run.folds),
    }
    save_state(state, folder)


def load_predictions(run_folder: Path) -> RecordedRun:
    with _opened(run_folder) as state:
        predictions = [_predictions(each) for each in state["predictions"].values()]
        return RecordedRun(predictions, state["combiners"], state["combiner_C"], state["seconds"])


def load_corpus_and_folds(run_folder: Path) -> tuple[Corpus, Folds]:
    """With the run's own tasks only."""
    with _opened(run_folder) as state:
        if "datasets" not in state:
            raise AffrontError(f"{run_folder} was saved without its training rows. Repeat the run.")
        train, *tests = (
            Dataset(**rows | {"tasks": tuple(map(Task.from_json, rows["tasks"]))})
            for rows in state["datasets"].values()
        )
        return Corpus(train, tuple(tests)), Folds(**state["folds"])


@contextmanager
def _opened(run_folder: Path) -> Iterator[State]:
    if not (run_folder / "predictions").is_dir():
        raise AffrontError(f"{run_folder} is not a run. Name a folder that `affront run` wrote.")
    try:
        state = load_state(run_folder / "predictions")
        if state["format"] > PREDICTIONS_FORMAT:
            raise AffrontError(f"A newer affront wrote {run_folder}. Upgrade affront.")
        yield state
    except AffrontError:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        raise AffrontError(
            f"The predictions in {run_folder} are damaged. Repeat the run."
        ) from None


def _as_state(rows: Dataset, tasks: tuple[Task, ...]) -> State:
    own = [task for task in tasks if task.name in rows.labels]
    return {
        "name": rows.name,
        "ids": rows.ids,
        "texts": rows.texts,
        "tasks": [asdict(task) for task in own],
        "labels": {task.name: rows.labels[task.name] for task in own},
    }


def _predictions(state: State) -> Predictions:
    task = Task.from_json(state["task"])
    rows = Dataset(state["data"], state["ids"], state["texts"], (task,), {task.name: state["gold"]})
    ensemble = Decisions(**state["ensemble"])
    return Predictions(task, state["split"], rows, state["members"], state["votes"], ensemble)
