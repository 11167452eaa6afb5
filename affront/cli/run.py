"""`affront run`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import affront
from affront.cli.options import (
    DevSource,
    MatchShares,
    Plugins,
    Shares,
    StoreFolder,
    Unlabelled,
    Workers,
    by_task,
    repeated,
    stated_settings,
    stated_shares,
)
from affront.cli.output import Output
from affront.cli.reading import reads

_PARENT, _REFINES, _SOFT = "TASK=TASK:CLASS", "TASK=TASK", "TASK=COLUMN"


@reads("text", "id", "labels", "split", "context", "group")
def run(
    recipe: Annotated[str, Argument(help="A bundled recipe's name, or a TOML file.")] = "quick",
    member: Annotated[
        list[str] | None, repeated("NOTATION", "Replaces the recipe's members, such as SVM+F.")
    ] = None,
    train: Annotated[
        str | None,
        Option(
            metavar="SOURCE",
            help="A table, or a corpus's name or folder. By default, the recipe's or the sample.",
        ),
    ] = None,
    dev: DevSource = None,
    test: Annotated[
        list[str] | None, repeated("SOURCE", "Test rows, with or without labels.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder to write. By default, runs/RECIPE-DATA."),
    ] = None,
    task: Annotated[list[str] | None, repeated("NAME", "Train this task only.")] = None,
    regime: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="All members' regime: balanced, full, unb, weighted, sqrt or neutral.",
        ),
    ] = None,
    normaliser: Annotated[
        str | None,
        Option(metavar="NAME", help="All members' normaliser: nlpr, guir, plain or none."),
    ] = None,
    combiner: Annotated[
        str | None,
        Option(metavar="NAME", help="All tasks' combiner: vote, mSVM-L1, mSVM-L2 or greedy."),
    ] = None,
    setting: Annotated[
        list[str] | None, repeated("[MEMBER.]KEY=VALUE", "A setting of the members.", "--set")
    ] = None,
    extra: Annotated[
        list[str] | None, repeated("SOURCE", "More labelled rows, for training only.")
    ] = None,
    auto_label: Annotated[
        list[str] | None, repeated("FILE", "Texts to label by word lists and train on.")
    ] = None,
    unlabelled: Unlabelled = None,
    folds: Annotated[
        int | None, Option(metavar="N", help="The number of folds. By default, the recipe's.")
    ] = None,
    hold_out: Annotated[
        Literal["rows", "keywords", "dev"] | None,
        Option(help="What a fold keeps from its training rows."),
    ] = None,
    match_shares: MatchShares = False,
    share: Shares = None,
    seed: Annotated[
        int | None,
        Option(metavar="N", help="The seed that draws the folds. By default, the recipe's."),
    ] = None,
    workers: Workers = None,
    store: StoreFolder = None,
    parent: Annotated[list[str] | None, repeated(_PARENT, "Where a task applies.")] = None,
    refines: Annotated[list[str] | None, repeated(_REFINES, "The coarser task.")] = None,
    soft: Annotated[list[str] | None, repeated(_SOFT, "The raters' shares.")] = None,
    f1_of: Annotated[
        list[str] | None, repeated("[TASK.]CLASS", "Decide for this class's F1.", "--f1-of")
    ] = None,
    plugin: Plugins = None,
    **reading: Any,
) -> None:
    """Train an ensemble, score it, and write its folder."""
    output = Output(out, "run")
    finished = affront.run(
        recipe,
        train,
        test,
        dev=dev,
        parent=by_task("--parent", _PARENT, parent),
        refines=by_task("--refines", _REFINES, refines),
        soft=by_task("--soft", _SOFT, soft),
        f1_of=f1_of,
        members=member,
        tasks=task,
        settings=stated_settings(setting),
        regime=regime,
        normaliser=normaliser,
        combiner=combiner,
        extra=extra,
        auto_label=[*map(Path, auto_label or ())],
        unlabelled=[*map(Path, unlabelled or ())],
        folds=folds,
        hold_out=hold_out,
        match_shares=match_shares,
        shares=stated_shares(share),
        seed=seed,
        workers=workers,
        store=store,
        out=out,
        **reading,
    )
    output.publish_run(finished)
