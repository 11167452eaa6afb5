"""`affront run`."""

from pathlib import Path
from typing import Any, Literal

import affront
from affront.cli import options
from affront.cli.commands import argument, flag, takes
from affront.cli.output import Output


@takes(
    argument("recipe", str, "A bundled recipe's name, or a TOML file.", "quick"),
    flag("--member NOTATION...", "Replaces the recipe's members, such as SVM+F.", name="members"),
    flag(
        "--train SOURCE", "A table, a corpus or a folder. By default, the recipe's or the sample."
    ),
    options.DEV,
    flag("--test SOURCE...", "Test rows, with or without labels."),
    flag("--out DIR", "The folder to write. By default, runs/RECIPE-DATA.", Path),
    flag("--task NAME...", "Train this task only.", name="tasks"),
    flag("--regime NAME", "All members' regime: balanced, full, unb, weighted, sqrt or neutral."),
    flag("--normaliser NAME", "All members' normaliser: nlpr, guir, plain or none."),
    flag("--combiner NAME", "All tasks' combiner: vote, mSVM-L1, mSVM-L2 or greedy."),
    options.settings("[MEMBER.]KEY=VALUE", "A setting of the members."),
    flag("--extra SOURCE...", "More labelled rows, for training only."),
    flag("--auto-label FILE...", "Texts to label by word lists and train on.", Path),
    options.UNLABELLED,
    flag("--folds N", "The number of folds. By default, the recipe's.", int),
    flag(
        "--hold-out",
        "What a fold keeps from its training rows.",
        Literal["rows", "keywords", "dev"],
    ),
    *options.SHARES,
    flag("--seed N", "The seed that draws the folds. By default, the recipe's.", int),
    flag("--minutes N", "The time that the recipe auto may take. By default, 25.", float),
    options.WORKERS,
    options.STORE,
    options.by_task("--parent TASK=TASK:CLASS", "Where a task applies."),
    options.by_task("--refines TASK=TASK", "The coarser task."),
    options.by_task("--soft TASK=COLUMN", "The raters' shares."),
    flag("--f1-of [TASK.]CLASS...", "Decide for this class's F1."),
    options.PLUGIN,
    *options.reading(*options.EVERY_COLUMN),
)
def run(**given: Any) -> None:
    """Train an ensemble, score it, and write its folder."""
    Output(given["out"], "run").publish_run(affront.run(**given))
