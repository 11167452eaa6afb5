"""A model as a folder of JSON and safetensors. Folder names are numbers, never read from a file."""

import json
import os
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option
from affront._base.files import digest, path_digest, whole_folder
from affront._base.progress import log
from affront._base.state import STATE_FILES, State, load_state, save_state
from affront._base.validation import validate
from affront.data.dataset import Task
from affront.ensemble.decider import Decider
from affront.inference.model import TrainedMember, TrainedModel
from affront.lexicons.lexicon import Lexicon
from affront.models.blueprint import Blueprint
from affront.models.outside.guards import plugin_type
from affront.models.registry import SAVED_KINDS, find_plugin, member_type

MODEL_FORMAT = 9
_MANIFEST = "model.json"
_ROLES = ("text", "id", "context", "passed_over")


def save_model(model: TrainedModel, folder: Path) -> None:
    with whole_folder(folder) as draft:
        save_state(model.lexicon.to_json(), draft / "lexicon")
        for place, member in enumerate(model.members):
            for fold, state in enumerate(member.states):
                _place_state(state, _member_folder(draft, place, fold))
        for place, task in enumerate(model.tasks):
            save_state(model.deciders[task.name].get_state(), _decider_folder(draft, place))
        manifest = {
            "format": MODEL_FORMAT,
            "tasks": [asdict(task) for task in model.tasks],
            "columns": dict(model.columns or {}),
            "left_out": model.left_out,
            "combiners": {name: decider.combiner for name, decider in model.deciders.items()},
            "members": [
                {
                    "name": member.name,
                    "kind": member.blueprint.kind,
                    "tasks": [task.name for task in member.blueprint.tasks],
                    "folds": len(member.states),
                    "settings": member.blueprint.settings.model_dump(mode="json"),
                    "frozen": member.frozen,
                    "with_context": member.blueprint.with_context,
                    **_provenance(member.blueprint),
                }
                for member in model.members
            ],
        }
        manifest["checksum"] = _checksum(draft, model, manifest)
        (draft / _MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def load_model(folder: Path) -> TrainedModel:
    """Open a model's folder, or the run folder that holds one."""
    if (folder / "model" / _MANIFEST).is_file():
        _refuse_link(folder / "model")
        folder = folder / "model"
    if not (folder / _MANIFEST).is_file():
        raise AffrontError(f"{folder} holds no model. Name a folder that `affront run` wrote.")
    for path in folder.rglob("*"):
        _refuse_link(path)
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format"] > MODEL_FORMAT:
            raise AffrontError(
                f"The model in {folder} has format {manifest['format']}, and this affront reads "
                f"up to {MODEL_FORMAT}. Upgrade affront."
            )
        model = _read(folder, manifest)
        if _checksum(folder, model, manifest) == manifest["checksum"]:
            _warn_of_changes(model)
            return model
    except AffrontError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise AffrontError(f"The model in {folder} is damaged. Copy it again, or repeat its run.")


def _refuse_link(path: Path) -> None:
    if path.is_symlink() or not (path.is_file() or path.is_dir()):
        raise AffrontError(
            f"{path} is a link or a device, and a model may read nothing outside its folder. "
            "Put a copy of the file in its place."
        )


def _read(folder: Path, manifest: dict[str, Any]) -> TrainedModel:
    tasks = {task["name"]: Task.from_json(task) for task in manifest["tasks"]}
    lexicon = Lexicon.from_json(load_state(folder / "lexicon"))
    members = []
    for place, entry in enumerate(manifest["members"]):
        blueprint = _blueprint(entry, tuple(tasks[t] for t in entry["tasks"]), lexicon)
        blueprint = replace(blueprint, with_context=entry.get("with_context", False))
        run = folder.parent if folder.name == "model" else folder
        blueprint.member_type.check_saved(blueprint.settings, run)
        if not 0 < entry["folds"] <= len(list((folder / "members" / str(place)).iterdir())):
            raise ValueError("folds are missing")
        states = [_member_folder(folder.absolute(), place, fold) for fold in range(entry["folds"])]
        members.append(TrainedMember(entry["name"], blueprint, states, entry["frozen"]))
    deciders = {name: Decider(manifest["combiners"][name]) for name in tasks}
    for place, decider in enumerate(deciders.values()):
        decider.set_state(load_state(_decider_folder(folder, place)))
    columns = {role: name for role, name in manifest.get("columns", {}).items() if role in _ROLES}
    left_out = tuple(map(str, manifest.get("left_out", ())))
    return TrainedModel(tuple(tasks.values()), lexicon, tuple(members), deciders, columns, left_out)


def _provenance(blueprint: Blueprint) -> dict[str, Any]:
    if blueprint.plugin is None:
        return {}
    return {"plugin": {"origin": blueprint.plugin.origin, **(blueprint.identity or {})}}


def _blueprint(entry: dict[str, Any], tasks: tuple[Task, ...], lexicon: Lexicon) -> Blueprint:
    kind = entry["kind"]
    if "plugin" not in entry:
        if kind not in SAVED_KINDS:
            raise ValueError("the kind is unknown")
        settings = member_type(kind).settings_type.model_validate(entry["settings"])
        return Blueprint(kind, settings, tasks, lexicon)
    recorded = entry["plugin"]
    if (plugin := find_plugin(kind)) is None:
        raise AffrontError(
            f"This model needs the plugin that registers the member {kind!r:.80}, which came from "
            f"{recorded['origin']:.200}. Install its package, or register it with "
            f"{option('--plugin')}."
        )
    where = f"The member {kind} of {plugin.origin} no longer takes the model's settings"
    settings = validate(plugin_type(plugin).settings_type, entry["settings"], where)
    identity = {key: recorded.get(key) for key in ("version", "source")}
    identity["versions"] = dict(recorded["versions"])
    return Blueprint(kind, settings, tasks, lexicon, plugin, identity)


def _warn_of_changes(model: TrainedModel) -> None:
    for blueprint in {member.blueprint.kind: member.blueprint for member in model.members}.values():
        if not (blueprint.plugin and (then := blueprint.identity)):
            continue
        now = blueprint.plugin.identity()
        if changed := [
            f"{name} {version} (now {now['versions'].get(name, 'not used')})"
            for name, version in then["versions"].items()
            if now["versions"].get(name) != version
        ]:
            log.warning(
                "The member %s was trained with other versions, so its answers may differ: %s.",
                *(blueprint.kind, ", ".join(changed)),
            )
        elif any(_differ(then.get(key), now[key]) for key in ("version", "source")):
            log.warning(
                "The version or the file of the member %s has changed since it was trained, so "
                "its answers may differ.",
                blueprint.kind,
            )


def _differ(then: Any, now: Any) -> bool:
    return None not in (then, now) and then != now


def _checksum(folder: Path, model: TrainedModel, manifest: dict[str, Any]) -> str:
    """A digest of all that the model reads, and not of what a file manager leaves beside it."""
    folders = [folder / "lexicon", *(_decider_folder(folder, n) for n in range(len(model.tasks)))]
    for place, member in enumerate(model.members):
        folders += [_member_folder(folder, place, fold) for fold in range(len(member.states))]
    files = [path_digest(part / name) for part in folders for name in STATE_FILES]
    if manifest["format"] > 1:
        # Users may say where their weights lie now. The digests of those weights are covered.
        members = [
            entry | {"settings": _without(entry["settings"], member.blueprint.settings.locations)}
            for entry, member in zip(manifest["members"], model.members, strict=True)
        ]
        return digest([files, manifest | {"members": members, "checksum": None}])
    # Format 1 left its manifest out. It always listed classes in sorted order, which shows a swap.
    if any(list(task.classes) != sorted(task.classes) for task in model.tasks):
        raise ValueError("classes are out of order")
    return digest(files)


def _without(settings: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}


def _member_folder(folder: Path, place: int, fold: int) -> Path:
    return folder / "members" / str(place) / f"fold-{fold}"


def _decider_folder(folder: Path, place: int) -> Path:
    return folder / "deciders" / str(place)


def _place_state(state: State | Path, folder: Path) -> None:
    if not isinstance(state, Path):
        save_state(state, folder)
        return
    folder.mkdir(parents=True)
    for name in STATE_FILES:
        try:
            # A fine-tuned fold model is hundreds of megabytes, which a link does not take twice.
            os.link(state / name, folder / name)
        except OSError:
            shutil.copyfile(state / name, folder / name)
