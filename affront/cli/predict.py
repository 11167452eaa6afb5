"""`affront predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from affront.cli.options import (
    ClassName,
    Columns,
    Encoding,
    IdColumn,
    ModelOrBundled,
    TextColumn,
)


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
    from affront.corpora.posts import stream_posts
    from affront.files.sources import STANDARD_INPUT
    from affront.files.tables import read_options
    from affront.inference.decision_rules import choose_threshold
    from affront.inference.predicting import answers, open_model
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
