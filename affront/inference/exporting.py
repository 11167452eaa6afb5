"""A trained model with its encoders in ONNX, and how far that moves its answers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from affront._base.errors import AffrontError, require_extra
from affront._base.progress import log
from affront._base.state import save_state
from affront.data.dataset import Dataset
from affront.encoders.int8 import in_int8
from affront.inference.model import TrainedMember, TrainedModel, applicable_labels
from affront.models.capabilities import Exports
from affront.models.finetuning.exported import ExportedSettings
from affront.models.registry import EXPORTED


def check_exportable(model: TrainedModel) -> None:
    others = [member for member in model.members if not _can_export(member)]
    if neural := [m.name for m in others if m.frozen or m.blueprint.capabilities.needs_torch]:
        raise AffrontError(
            f"Of the neural members, only Head, MT and BERT can be exported, and this run has "
            f"{', '.join(dict.fromkeys(neural))}. `affront distill` turns any run into a model "
            "that needs no torch."
        )
    if len(others) == len(model.members):
        raise AffrontError("This model has no Head, MT or BERT to export, so use it as it is.")
    require_extra("neural", "export", also=["onnxscript"])


def exported(model: TrainedModel, int8: bool, scratch: Path) -> TrainedModel:
    """A copy with its encoders exported into `scratch`. Other members and the deciders are kept."""
    members = (
        _exported(member, int8, scratch / str(place)) if _can_export(member) else member
        for place, member in enumerate(model.members)
    )
    return replace(model, members=tuple(members))


def _can_export(member: TrainedMember) -> bool:
    return issubclass(member.blueprint.member_type, Exports)


def _exported(member: TrainedMember, int8: bool, scratch: Path) -> TrainedMember:
    kind: Any = member.blueprint.member_type
    log.info("Exporting %s for %s", member.name, ", ".join(t.name for t in member.blueprint.tasks))
    folders = []
    for place, state in enumerate(kind.exported(member.folds(), member.name)):
        folders.append(scratch / str(place))
        save_state(state | {"graph": in_int8(state["graph"])} if int8 else state, folders[-1])
    written = member.blueprint.settings.model_dump()
    settings = ExportedSettings(
        normaliser=written["normaliser"],
        passage_length=written.get("passage_length"),
        token_head=bool(written.get("spans")),
        feature_groups=written["feature_groups"] if written.get("features") else (),
    )
    blueprint = replace(member.blueprint, kind=EXPORTED, settings=settings)
    return TrainedMember(member.name, blueprint, folders, {})


def differences(first: TrainedModel, second: TrainedModel, rows: Dataset) -> list[dict[str, Any]]:
    """A record for each task. `File` members say the same to both models, whatever that is."""
    given = {
        member.name: {
            task.name: np.full((len(rows), len(task.classes)), 1 / len(task.classes))
            for task in member.blueprint.tasks
        }
        for member in first.members
        if member.reads_a_file
    }
    one, other = (m.decide(rows.texts, (), given, rows.contexts) for m in (first, second))
    labels, other_labels = (applicable_labels(first.tasks, decisions) for decisions in (one, other))
    moved = {name: abs(one[name].probabilities - other[name].probabilities).max(1) for name in one}
    return [
        {
            "task": name,
            "rows": len(rows),
            "changed_labels": int((labels[name] != other_labels[name]).sum()),
            "mean_difference": float(gaps.mean()),
            "largest_difference": float(gaps.max()),
        }
        for name, gaps in moved.items()
    ]
