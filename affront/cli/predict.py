"""`affront predict`."""

import sys
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError
from affront.cli import options
from affront.cli.commands import argument, flag, takes

_ABOUT_COLUMNS = ("text", "id", "context", "data", "where", "columns", "predictions")


@takes(
    argument("file", str, "A table, or one text per line. - is standard input."),
    options.MODEL,
    flag("--out FILE", "The file to write. By default, standard output.", Path),
    flag("--keep", "Keep the input's columns."),
    flag("--jsonl", "Write JSON Lines."),
    flag("--spans", "Add the places of the words that make a text offensive."),
    flag("--follow", "Answer each line of standard input as it arrives."),
    flag("--precision SHARE", "Flag as much as this precision allows.", float),
    flag("--recall SHARE", "Flag as little as this recall allows.", float),
    options.CLASS,
    options.PREDICTIONS,
    options.PLUGIN,
    *options.reading("text", "id", "context"),
)
def predict(
    file: str, model: str | None, out: Path | None, jsonl: bool, follow: bool, **others: Any
) -> None:
    """Write each row's labels and probabilities."""
    from affront._base.files import check_output, whole_file
    from affront.api.model import as_model
    from affront.reports.predictions import as_csv, as_json_lines, names_json_lines
    from affront.tables.sources import FOLLOWED_INPUT, STANDARD_INPUT

    path, given = STANDARD_INPUT if file == "-" else Path(file), others["predictions"]
    if follow:
        _check_following(file, out, [others[name] for name in _ABOUT_COLUMNS])
        path = FOLLOWED_INPUT
    if out:
        check_output(out, path, *(given.values() if isinstance(given, dict) else [given]))
        jsonl = names_json_lines(out) or jsonl
    parts = as_model(model).stream(path, **others)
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
