"""From several raters' labels to one, as NLPR built its corpus."""

from collections import Counter

import numpy as np

from affront._base.errors import AffrontError, option
from affront._base.progress import log
from affront.data.declaration import TaskKeys
from affront.data.tasks import label_key, one_spelling
from affront.labels import columns
from affront.labels.options import ReadOptions, read_table
from affront.labels.table_rows import rows_of
from affront.labels.texts import choose_text, text_to_compare
from affront.labels.votes import Renamer, read_votes
from affront.metrics.agreement import fleiss_interval, fleiss_kappa
from affront.studies.tables import Records
from affront.tables.frames import Source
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
    named = sorted({columns.named_column(table, name, flag) for name in options.labels})
    text = choose_text(table, options) if options.text else text_to_compare(table, options)
    rows, _ = rows_of(table, options.but(text=text), {table.header[n]: n for n in named})
    if damage := spreadsheet_damage(rows.ids):
        raise AffrontError(f"{path}: {damage}")
    names = tuple(rows.columns)
    for name, cells in rows.columns.items() if counted else ():
        for row, cell in enumerate(map(label_key, cells)):
            if not (cell or "0").isdecimal() or len(cell) > 9:
                raise AffrontError(
                    f"{rows.place(row)}: {name} holds {cells[row][:40]!r}, not a number of votes. "
                    f"For columns of labels, use {option('--rater')}."
                )
    # A rater's label may hold a comma, so only a list has several.
    keys = (
        TaskKeys(soft={n: n for n in names}) if counted else TaskKeys(votes=names, separator="\0")
    )
    votes = read_votes(rows, "label", keys, Renamer(keys, options.missing), ())
    spelled = iter(one_spelling([label for by_class in votes for label in by_class]))
    texts: dict[str, str] = {}
    tallies: dict[str, Counter[str]] = {}
    for row, (id_, post) in enumerate(zip(rows.ids, rows.texts, strict=True)):
        if not id_ or texts.setdefault(id_, post) != post:
            fault = f"has another text for the id {id_!r}" if id_ else "has no id"
            raise AffrontError(f"{rows.place(row)} {fault}. Give each item an id of its own.")
        tally = tallies.setdefault(id_, Counter(dict.fromkeys(names, 0) if counted else {}))
        tally.update({next(spelled): int(count) for count in votes[row].values()} if votes else {})
    return texts, tallies
