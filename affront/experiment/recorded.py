"""A run's predictions on disk. Later questions about the run are answered from these alone."""

from dataclasses import asdict, dataclass
from pathlib import Path

from affront._base.errors import AffrontError
from affront._base.state import State, load_state, save_state
from affront.data.dataset import Dataset, Task
from affront.ensemble.combiners import CombinerName
from affront.ensemble.decider import Decisions
from affront.experiment.evaluation import Predictions
from affront.experiment.run import Run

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
    save_state({"format": PREDICTIONS_FORMAT, **vars(recorded), "predictions": predictions}, folder)


def load_predictions(run_folder: Path) -> RecordedRun:
    if not (run_folder / "predictions").is_dir():
        raise AffrontError(f"{run_folder} is not a run. Name a folder that `affront run` wrote.")
    try:
        state = load_state(run_folder / "predictions")
        if state["format"] <= PREDICTIONS_FORMAT:
            predictions = [_predictions(each) for each in state["predictions"].values()]
            return RecordedRun(
                predictions, state["combiners"], state["combiner_C"], state["seconds"]
            )
    except (OSError, ValueError, LookupError, TypeError):
        raise AffrontError(
            f"The predictions in {run_folder} are damaged. Repeat the run."
        ) from None
    raise AffrontError(f"A newer affront wrote {run_folder}. Upgrade affront.")


def _predictions(state: State) -> Predictions:
    task = Task.from_json(state["task"])
    rows = Dataset(state["data"], state["ids"], state["texts"], (task,), {task.name: state["gold"]})
    ensemble = Decisions(**state["ensemble"])
    return Predictions(task, state["split"], rows, state["members"], state["votes"], ensemble)
