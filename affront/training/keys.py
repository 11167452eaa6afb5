"""What goes into the store's keys: all that a fit reads, and nothing else."""

from typing import Any

from affront.models.blueprint import Blueprint
from affront.training.splits import Part

# Raise this when code that all members share (normalising, features, resampling) changes a result.
# tests/models/test_versions.py fails when a member's output changes and its version does not.
SHARED_CODE_VERSION = 1


def member_inputs(blueprint: Blueprint) -> dict[str, Any]:
    """What a member's code reads, apart from rows and weights. Names and paths stay out."""
    member, settings = blueprint.build(), blueprint.settings
    plugin = {"plugin": blueprint.plugin.key()} if blueprint.plugin else {}
    return plugin | {
        "code": [SHARED_CODE_VERSION, blueprint.kind, member.version],
        "settings": settings.model_dump(
            mode="json", exclude={*settings.locations, *settings.unread}
        ),
        "lexicon": blueprint.lexicon.key if member.reads_lexicon else member.normaliser.reads,
    }


def fit_inputs(blueprint: Blueprint, train: Part, dev: Part) -> dict[str, Any]:
    """What a fit depends on, apart from its regime and seed."""
    soft = train.for_tasks(blueprint.tasks).soft
    return {
        **member_inputs(blueprint),
        **{f"soft labels of {name}": shares.round(6).tolist() for name, shares in soft.items()},
        **{
            f"raters of {task.name}": True
            for task in blueprint.tasks
            if task.rated and task.name in soft
        },
        "resources": blueprint.build().resources(),
        "classes": {task.name: task.classes for task in blueprint.tasks},
        "rows": [
            [part.digest, [part.labels[task.name].tolist() for task in blueprint.tasks]]
            for part in (train, dev)
        ],
    }
