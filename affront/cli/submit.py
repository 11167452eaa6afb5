"""`affront submit`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from affront.cli.options import (
    Columns,
    Encoding,
    IdColumn,
    MatchShares,
    ModelFolder,
    Shares,
    TextColumn,
    stated_shares,
)

InputFile = Annotated[Path, Argument(help="A table, or one text per line.")]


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
    from affront.corpora.loading import load_texts
    from affront.files.tables import read_options
    from affront.inference import decision_rules
    from affront.inference.saving import load_model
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
        usual = decision_rules.training_shares(trained.deciders)
        shares = decision_rules.wanted_shares(tasks, usual, stated_shares(share))
    decisions = trained.decide(rows.texts, tasks)
    if shares:
        decisions = decision_rules.match_shares(tasks, decisions, shares)
        log.info("The thresholds were set on these texts. Say so beside any score.")
    write_submission(submission, rows.ids, tasks, decisions, out)
    log.info("Wrote and checked %s: %d rows", out, len(rows))
