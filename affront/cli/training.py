"""Commands that train."""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from affront._base.errors import AffrontError
from affront._base.progress import log
from affront.cli.options import (
    Columns,
    Encoding,
    IdColumn,
    LabelColumns,
    MatchShares,
    Shares,
    StoreFolder,
    TextColumn,
    Unlabelled,
    Workers,
    each_once,
    repeated,
    stated_shares,
)

if TYPE_CHECKING:
    from affront.experiment.run import Run


def run(
    recipe: Annotated[str, Argument(help="A bundled recipe's name, or a TOML file.")] = "quick",
    member: Annotated[
        list[str] | None, repeated("NOTATION", "Replaces the recipe's members, such as SVM+F.")
    ] = None,
    train: Annotated[
        str, Option(metavar="SOURCE", help="A table, or a corpus's name or folder.")
    ] = "sample",
    test: Annotated[
        list[str] | None, repeated("SOURCE", "Test rows, with or without labels.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, runs/RECIPE-DATA.")] = None,
    task: Annotated[list[str] | None, repeated("NAME", "Train this task only.")] = None,
    regime: Annotated[
        str | None,
        Option(
            metavar="NAME", help="For all members: balanced, full, unb, weighted, sqrt or neutral."
        ),
    ] = None,
    normaliser: Annotated[
        str | None, Option(metavar="NAME", help="For all members: nlpr, guir or none.")
    ] = None,
    combiner: Annotated[
        str | None, Option(metavar="NAME", help="For all tasks: vote, mSVM-L1, mSVM-L2 or greedy.")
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
    folds: Annotated[int | None, Option(metavar="N", help="By default, the recipe's.")] = None,
    hold_out: Annotated[
        Literal["rows", "keywords"] | None, Option(help="What a fold keeps from its training rows.")
    ] = None,
    match_shares: MatchShares = False,
    share: Shares = None,
    seed: Annotated[int | None, Option(metavar="N", help="By default, the recipe's.")] = None,
    workers: Workers = None,
    store: StoreFolder = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    label_column: LabelColumns = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Train an ensemble, score it, and write its folder."""
    from affront._base.folders import check_replaceable
    from affront.data.loading import load_corpus, with_tests
    from affront.data.tables import read_options
    from affront.experiment.overrides import override
    from affront.experiment.recipe import load_recipe
    from affront.experiment.run import run_recipe
    from affront.experiment.store import Store

    written = load_recipe(recipe)
    chosen = override(
        written,
        each_once("--set", map(_key_and_value, setting or ())),
        members=member,
        tasks=task,
        regime=regime,
        normaliser=normaliser,
        combiner=combiner,
        extra=[*written.extra, *(extra or ())],
        auto_label=[*written.auto_label, *(auto_label or ())],
        unlabelled=[*written.unlabelled, *(unlabelled or ())],
        folds=folds,
        hold_out=hold_out,
        match_shares=match_shares or None,
        shares=stated_shares(share) or None,
        seed=seed,
    )
    options = read_options(text_column, id_column, label_column, encoding, columns)
    corpus = with_tests(load_corpus(train, options), test or (), options)
    name = "members" if member else Path(recipe).stem
    out = out or Path("runs", f"{name}-{corpus.train.name}")
    check_replaceable(out, "run")
    _publish(run_recipe(chosen, corpus, Store(store), workers or -1), out)


def distill(
    run: Annotated[Path, Argument(help="The teacher: a run's folder.")],
    unlabelled: Annotated[list[Path] | None, repeated("FILE", "Texts for it to label.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, runs/student-RUN.")] = None,
    member: Annotated[
        str | None, Option(metavar="NAME", help="Learn from this member alone, which is faster.")
    ] = None,
    extra: Annotated[list[str] | None, repeated("SOURCE", "Rows that keep their labels.")] = None,
    setting: Annotated[
        list[str] | None, repeated("KEY=VALUE", "A setting of the student.", "--set")
    ] = None,
    store: StoreFolder = None,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Train a small, fast model on a run's soft labels."""
    from affront._base.folders import check_replaceable
    from affront.data.loading import load_texts
    from affront.data.tables import read_options
    from affront.experiment import distillation
    from affront.experiment.overrides import override
    from affront.experiment.store import Store

    out = out or Path("runs", f"student-{run.resolve().name}")
    if out.resolve() == run.resolve():
        raise AffrontError(f"{out} is the teacher, and would be lost. Give --out another name.")
    check_replaceable(out, "run")
    student = override(
        distillation.STUDENT, each_once("--set", map(_key_and_value, setting or ())), extra=extra
    )
    options = read_options(text_column, encoding=encoding, columns=columns)
    texts = [load_texts(file, options) for file in unlabelled or ()]
    _publish(distillation.distill(run, texts, Store(store), member, student), out)


def adapt(
    files: Annotated[list[Path], Argument(help="Unlabelled texts, one per line or in a table.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the checkpoint.")] = Path("adapted"),
    checkpoint: Annotated[
        str, Option(metavar="NAME", help="On Hugging Face, or a folder.")
    ] = "google-bert/bert-base-uncased",
    normaliser: Annotated[Literal["none", "guir", "nlpr"], Option(help="Applied first.")] = "none",
    epochs: Annotated[int, Option(metavar="N")] = 1,
    max_texts: Annotated[int | None, Option(metavar="N", help="Draw this many at random.")] = None,
    learning_rate: Annotated[float, Option(metavar="RATE")] = 2e-5,
    batch_size: Annotated[int, Option(metavar="N")] = 32,
    max_tokens: Annotated[int, Option(metavar="N")] = 128,
    seed: Annotated[int, Option(metavar="N")] = 0,
    text_column: TextColumn = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Continue a checkpoint's pretraining on tweets, for +Twd."""
    from affront.data.loading import load_texts
    from affront.data.tables import read_options
    from affront.models import adapt as adapting

    options = read_options(text_column, encoding=encoding, columns=columns)
    figures = adapting.adapt(
        [text for file in files for text in load_texts(file, options).texts],
        checkpoint,
        out,
        normaliser=normaliser,
        epochs=epochs,
        max_texts=max_texts,
        seed=seed,
        learning_rate=learning_rate,
        batch_size=batch_size,
        max_tokens=max_tokens,
    )
    for name, value in figures.items():
        print(f"{name}: {round(value, 3)}")
    log.info("Wrote %s. Use it with: --member BERT+Twd --set adapted=%s", out, out)


def _publish(run: "Run", out: Path) -> None:
    from affront.reports.run_folder import write_run
    from affront.reports.terminal import print_scores

    write_run(run, out)
    print_scores(run.results)
    log.info("Wrote %s; open %s", out, out / "report.html")


def _key_and_value(setting: str) -> tuple[str, Any]:
    key, equals, text = setting.partition("=")
    if not equals:
        raise AffrontError(f"--set takes KEY=VALUE, such as --set trees=500, not {setting!r}.")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        # A name or a path needs no quotes.
        return key.strip(), text.strip()
