"""Commands that use a trained model, or its output."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from affront.cli.options import (
    ClassName,
    Columns,
    Encoding,
    IdColumn,
    LabelColumns,
    MatchShares,
    ModelFolder,
    ModelOrBundled,
    PredictionColumn,
    Shares,
    TextColumn,
    stated_shares,
)

InputFile = Annotated[Path, Argument(help="A table, or one text per line.")]


def predict(
    file: Annotated[str, Argument(help="A table, or one text per line. - is standard input.")],
    model: ModelOrBundled = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, standard output.")] = None,
    keep: Annotated[bool, Option("--keep", help="Keep the input's columns.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Write JSON Lines.")] = False,
    precision: Annotated[
        float | None, Option(metavar="SHARE", help="Flag as much as this precision allows.")
    ] = None,
    recall: Annotated[
        float | None, Option(metavar="SHARE", help="Flag as little as this recall allows.")
    ] = None,
    class_name: ClassName = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Write each row's labels and probabilities."""
    from affront._base.files import check_output, whole_file
    from affront.data.posts import stream_posts
    from affront.data.sources import STANDARD_INPUT
    from affront.data.tables import read_options
    from affront.experiment.predicting import answers, open_model
    from affront.experiment.rules import choose_threshold
    from affront.reports import predictions

    path = STANDARD_INPUT if file == "-" else Path(file)
    if out:
        check_output(out, path)
        jsonl = predictions.names_json_lines(out) or jsonl
    trained = open_model(model)
    threshold = choose_threshold(trained, class_name, precision, recall)
    parts = (
        (posts, answers(trained, posts.texts, threshold))
        for posts in stream_posts(
            path, read_options(text_column, id_column, encoding=encoding, columns=columns)
        )
    )
    on_screen = out is None and sys.stdout.isatty()
    blocks = (
        predictions.as_json_lines(parts, keep)
        if jsonl
        else predictions.as_csv(parts, keep, on_screen)
    )
    if out is None:
        for block in blocks:
            sys.stdout.buffer.write(block)
            sys.stdout.flush()
        return
    with whole_file(out) as draft, draft.open("wb") as stream:
        stream.writelines(blocks)


def submit(
    file: InputFile,
    model: ModelFolder,
    task: Annotated[str, Option(metavar="NAME", help="Such as a, b or c.")],
    format: Annotated[
        Literal["offenseval", "hateval", "tweeteval", "kaggle", "hasoc"],
        Option(case_sensitive=False, help="The competition."),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Ending in .zip for an archive.")],
    language: Annotated[Literal["en", "es"], Option(help="For HatEval's file name.")] = "en",
    sample: Annotated[
        Path | None, Option(metavar="FILE", help="Kaggle's or HASOC's sample submission.")
    ] = None,
    description: Annotated[
        Path | None, Option(metavar="FILE", help="A description for OffensEval's archive.")
    ] = None,
    match_shares: MatchShares = False,
    share: Shares = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Write and check a competition's submission file."""
    from affront._base.files import check_output
    from affront._base.progress import log
    from affront.data.loading import load_texts
    from affront.data.tables import read_options
    from affront.experiment import rules
    from affront.experiment.saving import load_model
    from affront.reports.submissions import Submission, write_submission

    check_output(out, file, sample, description)
    rows = load_texts(
        file, read_options(text_column, id_column, encoding=encoding, columns=columns)
    )
    trained = load_model(model)
    submission = Submission(format, task, language, sample, description)
    tasks = submission.tasks(trained.tasks)
    submission.check(rows.ids, tasks, file)
    shares = None
    if match_shares or share:
        usual = rules.training_shares(trained.deciders)
        shares = rules.wanted_shares(tasks, usual, stated_shares(share))
    decisions = trained.decide(rows.texts, tasks)
    if shares:
        decisions = rules.match_shares(tasks, decisions, shares)
        log.info("The thresholds were set on these texts. Say so beside any score.")
    write_submission(submission, rows.ids, tasks, decisions, out)
    log.info("Wrote and checked %s: %d rows", out, len(rows))


def score(
    gold: Annotated[Path, Argument(help="The true labels.")],
    predictions: Annotated[Path, Argument(help="A submission, or what `predict` wrote.")],
    task: Annotated[str | None, Option(metavar="NAME", help="Score this task only.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the form of scores.json.")] = False,
    id_column: IdColumn = None,
    label_column: LabelColumns = None,
    encoding: Encoding = None,
    columns: Columns = None,
    prediction_column: PredictionColumn = None,
) -> None:
    """Score predictions against gold labels, joined by id."""
    from affront.data.tables import read_options
    from affront.experiment.scoring import score_files
    from affront.reports.terminal import print_class_figures, print_scores

    options = read_options(None, id_column, label_column, encoding, columns)
    results = score_files(gold, predictions, task, options, prediction_column)
    if as_json:
        print(json.dumps([result.to_json() for result in results], indent=2))
    else:
        print_scores(results)
        print_class_figures(results)
