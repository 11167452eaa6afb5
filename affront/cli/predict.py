"""`affront predict`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from affront._base.errors import AffrontError
from affront.cli.options import (
    ClassName,
    GivenPredictions,
    ModelOrBundled,
    Plugins,
    stated_predictions,
)
from affront.cli.reading import reads


@reads("text", "id", "context")
def predict(
    file: Annotated[str, Argument(help="A table, or one text per line. - is standard input.")],
    model: ModelOrBundled = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The file to write. By default, standard output.")
    ] = None,
    keep: Annotated[bool, Option("--keep", help="Keep the input's columns.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Write JSON Lines.")] = False,
    spans: Annotated[
        bool, Option("--spans", help="Add the places of the words that make a text offensive.")
    ] = False,
    follow: Annotated[
        bool, Option("--follow", help="Answer each line of standard input as it arrives.")
    ] = False,
    precision: Annotated[
        float | None, Option(metavar="SHARE", help="Flag as much as this precision allows.")
    ] = None,
    recall: Annotated[
        float | None, Option(metavar="SHARE", help="Flag as little as this recall allows.")
    ] = None,
    class_name: ClassName = None,
    predictions: GivenPredictions = None,
    plugin: Plugins = None,
    **reading: Any,
) -> None:
    """Write each row's labels and probabilities."""
    from affront._base.files import check_output, whole_file
    from affront.api.model import as_model
    from affront.reports.predictions import as_csv, as_json_lines, names_json_lines
    from affront.tables.sources import FOLLOWED_INPUT, STANDARD_INPUT

    path, given = STANDARD_INPUT if file == "-" else Path(file), stated_predictions(predictions)
    if follow:
        _check_following(file, out, [given, *(reading[k] for k in reading.keys() - {"encoding"})])
        path = FOLLOWED_INPUT
    if out:
        check_output(out, path, *(given.values() if isinstance(given, dict) else [given]))
        jsonl = names_json_lines(out) or jsonl
    rule: dict[str, Any] = {"precision": precision, "recall": recall, "class_name": class_name}
    parts = as_model(model).stream(
        path, keep=keep, spans=spans, predictions=given, **rule, **reading
    )
    on_screen = out is None and sys.stdout.isatty()
    blocks = as_json_lines(parts) if jsonl else as_csv(parts, on_screen)
    if out is None:
        for block in blocks:
            sys.stdout.buffer.write(block)
            sys.stdout.flush()
        return
    with whole_file(out) as draft, draft.open("wb") as stream:
        stream.writelines(blocks)


def _check_following(file: str, out: Path | None, about_columns: list[object]) -> None:
    if file != "-":
        raise AffrontError(
            "--follow reads standard input. Write: tail -f FILE | affront predict - --follow"
        )
    if out:
        raise AffrontError("--out appears only when it is whole. With --follow, write > FILE.")
    if any(about_columns):
        raise AffrontError(
            "--follow takes each line as a text, so it has no columns to name and no ids for "
            "--predictions."
        )
