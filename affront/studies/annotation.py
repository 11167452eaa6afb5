"""From several raters' labels to one, as NLPR built its corpus."""

from collections import Counter

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.tasks import one_spelling
from affront.labels import columns
from affront.labels.column_names import TEXT_NAMES
from affront.labels.options import ReadOptions, read_table
from affront.metrics.agreement import fleiss_interval, fleiss_kappa
from affront.studies.tables import Records
from affront.tables.frames import Source, place
from affront.tables.ids import spreadsheet_damage


def annotation_tables(file: Source, options: ReadOptions, counted: bool) -> dict[str, Records]:
    """Each label column of `options` holds a rater's labels, or if `counted` a class's votes."""
    texts, tallies = _read(file, options, counted)
    classes = list(dict.fromkeys(name for tally in tallies.values() for name in tally))
    counts = np.array([[tally[name] for name in classes] for tally in tallies.values()], dtype=int)
    rated = counts[[tally.total() > 1 for tally in tallies.values()]]
    if not len(rated):
        raise AffrontError(
            f"No item of {file} has two ratings. Name more columns, or with "
            f"{option('--id-column')} the one that says which rows are the same item."
        )
    if few := len(counts) - len(rated):
        log.warning("%d items have fewer than two ratings, and stay out of kappa.", few)

    labels: Records = []
    for (id_, tally), most in zip(tallies.items(), counts.max(1).tolist(), strict=True):
        leaders = [name for name in classes if tally[name] == most > 0]
        labels.append(
            {"id": id_, "label": leaders[0] if len(leaders) == 1 else None}
            | {"tied": " / ".join(leaders) if len(leaders) > 1 else None}
            | {"votes_for": most, "ratings": tally.total(), "text": texts[id_]}
        )
    ties = [{k: v for k, v in row.items() if k != "label"} for row in labels if row["tied"]]
    overall = {"items": len(counts), "ratings": int(counts.sum()), "ties": len(ties)}
    overall_shares = {"unanimous": float(np.mean(rated.max(1) == rated.sum(1)))}
    return {
        "labels": labels,
        "ties": ties,
        "shares": [
            {"id": id_, "class": name, "share": tally[name] / tally.total()}
            for id_, tally in tallies.items()
            for name in classes
            if tally.total()
        ],
        "agreement": [overall | overall_shares | _kappa(rated)],
        "classes": [
            {"class": name, "items": sum(row["label"] == name for row in labels)}
            | _kappa(np.column_stack([own, rated.sum(1) - own]))
            for name, own in zip(classes, rated.T, strict=True)
        ],
    }


def _kappa(counts: np.ndarray) -> dict[str, float]:
    low, high = fleiss_interval(counts)
    return {"kappa": fleiss_kappa(counts), "low": low, "high": high}


def _read(
    path: Source, options: ReadOptions, counted: bool
) -> tuple[dict[str, str], dict[str, Counter[str]]]:
    """Each item's text and votes, by id."""
    table = read_table(path, options)
    flag = "--votes" if counted else "--rater"
    named = sorted({columns.named_column(table, name, flag) for name in options.label_columns})
    id_column = columns.id_column(table, options)
    has_text = options.text_column or columns.present(table, TEXT_NAMES)
    text_column = columns.text_column(table, options) if has_text else None
    table = columns.whole_rows(table, max(id_column or 0, text_column or 0, min(named)))
    ids = [str(row + 1) for row in range(len(table.rows))]
    if id_column is not None:
        ids = [id_.strip() for id_ in table.column(id_column)]
        if damage := spreadsheet_damage(ids):
            raise AffrontError(f"{path}: {damage}")
    cells = iter(one_spelling([row[column] for row in table.rows for column in named]))
    texts: dict[str, str] = {}
    tallies: dict[str, Counter[str]] = {}
    for id_, row, line in zip(ids, table.rows, table.lines, strict=True):
        text = "" if text_column is None else row[text_column]
        if not id_ or texts.setdefault(id_, text) != text:
            fault = f"has another text for the id {id_!r}" if id_ else "has no id"
            raise AffrontError(f"{place(path, line)} {fault}. Give each item an id of its own.")
        tally = tallies.setdefault(id_, Counter())
        for column, cell in zip(named, cells, strict=False):
            if not counted:
                tally.update([cell] if cell else [])
            elif (cell or "0").isdecimal() and len(cell) < 10:
                tally[table.header[column]] += int(cell or 0)
            else:
                raise AffrontError(
                    f"{place(path, line)}: {table.header[column]} holds {cell[:40]!r}, not a "
                    f"number of votes. For columns of labels, use {option('--rater')}."
                )
    return texts, tallies
