"""What `affront ablate`, `compare` and `annotate` show."""

import json

from affront.reports.pages import Page
from affront.reports.plots import Plot, curves, height_for, intervals, panels_by
from affront.reports.report_tables import ReportTable
from affront.reports.study_page import ONE_SEED, PAIRED, as_served, score_name
from affront.studies.comparison import verdict
from affront.studies.tables import Records

_CHOSEN = (
    "By a soft vote of the members, each with its offsets. The score is cross-fitted: each fold "
    'is answered by the subset that is best on the others. "When chosen" is the listed subset\'s '
    "score on the rows that chose it, which flatters it."
)
_ABLATION = {
    "alone": ("Each member alone", f"Each is decided by the ensemble's rule. {PAIRED}"),
    "leave_one_out": ("Leave one out", "The run's combiner, cross-fitted anew."),
    "shapley": (
        "Shapley values",
        "A member's gain to a soft vote, averaged over all orders of joining. Each votes with its "
        "own offsets. Together they make up the vote's lead over the majority baseline.",
    ),
    "best_subsets": ("The best subset of each size", _CHOSEN),
    "cost": (
        "Score against cost",
        "Likewise, the best subset that trains within each time. Frozen passes count, each once.",
    ),
    "combiners": (
        "Learned combiners against the plain vote",
        "Each cross-fitted, with decision offsets.",
    ),
    "agreement": ("Agreement between members", "Shares of rows, and Cohen's kappa."),
}


def ablation_page(run: str, tables: dict[str, Records]) -> Page:
    titled = {
        name: ReportTable(name, title, tables[name], note)
        for name, (title, note) in _ABLATION.items()
    }
    left_out, values, costs = (
        panels_by(as_served(tables[n]), "task") for n in ("leave_one_out", "shapley", "cost")
    )
    score = score_name(tables["alone"])
    change = intervals("first", "difference", f"change in {score}", zero=True)
    gain = intervals("member", "value", "Shapley value", zero=True)
    price = curves(None, "seconds", "seconds of training", score)
    plots = {
        "leave_one_out": (
            "The ensemble without each member.",
            change,
            left_out,
            height_for(left_out),
        ),
        "shapley": ("Shapley values.", gain, values, height_for(values)),
        "cost": ("The best subset within each training time, cross-fitted.", price, costs, 2.8),
    }
    parts: list[str | ReportTable | Plot] = [
        f"All figures are on the held-out rows, with 95% intervals. {ONE_SEED}"
    ]
    for name, table in titled.items():
        parts += [table, Plot(name, *plots[name])] if name in plots else [table]
    printed = [
        titled[name] for name in ("alone", "leave_one_out", "shapley", "best_subsets", "combiners")
    ]
    return Page(f"Ablation of {run}", parts, [*printed, ONE_SEED])


def comparison_page(rows: Records) -> Page:
    sentences = [verdict(row) for row in rows]
    pairs = panels_by([row | {"pair": f"{row['first']} − {row['second']}"} for row in rows], "task")
    draw = intervals(
        "pair",
        "difference",
        "difference in F1" if any("measure" in row for row in rows) else "difference in macro-F1",
        zero=True,
    )
    caption = "Each difference with its 95% interval, which Holm's correction does not widen."
    plot = Plot("comparison", caption, draw, pairs, height_for(pairs, 0.36), 4.6)
    about = [ONE_SEED] * any(row["p"] is not None for row in rows)
    table = ReportTable("comparison", "Paired differences", rows, f"{PAIRED} {ONE_SEED}")
    return Page("Comparison", [*sentences, table, plot], [*sentences, *about])


def annotation_page(file: str, tables: dict[str, Records]) -> Page:
    note = "Fleiss' kappa with its 95% bootstrap interval: 0 is chance, and 1 is full agreement."
    agreement = ReportTable("agreement", "Agreement", tables["agreement"], note)
    classes = ReportTable("classes", "Each class against the rest", tables["classes"])
    draw, panels = intervals("class", "kappa", "Fleiss' kappa", zero=True), {"": tables["classes"]}
    parts: list[str | ReportTable | Plot] = [
        agreement,
        classes,
        Plot("classes", "Agreement on each class.", draw, panels, height_for(panels), 4.6),
        ReportTable("ties", "Ties, for an expert", tables["ties"]),
        ReportTable("labels", "Majority labels", tables["labels"]),
    ]
    # The CSV guards texts against a spreadsheet, which changes them. This is the file to train on.
    settled = [
        {k: row[k] for k in ("id", "text", "label")} for row in tables["labels"] if row["label"]
    ]
    shares: dict[str, dict[str, float]] = {}
    for row in tables["shares"]:
        shares.setdefault(row["id"], {})[row["class"]] = row["share"]
    rated = [
        {
            "id": row["id"],
            "text": row["text"],
            "label": row["label"],
            "soft_label": shares[row["id"]],
        }
        for row in tables["labels"]
        if row["id"] in shares
    ]
    files = {
        name: "".join(f"{json.dumps(row)}\n" for row in rows).encode()
        for name, rows in [("labels.jsonl", settled), ("soft_labels.jsonl", rated)]
    }
    return Page(f"Ratings in {file}", parts, [agreement, classes], files)
