"""`auto` against its peers, as the score that each reaches in its time.

    python -m venv PEERS
    PEERS/bin/pip install setfit accelerate 'model2vec[distill,train]'
    python benchmarks/budgets/compare.py PEERS/bin/python FOLDER

The corpora must lie under AFFRONT_DATA. Each system runs once, in a process of its own, with an
empty store. It keeps its result in FOLDER, so the command resumes. Downloads are not timed. A peer
learns only the first task, and its threshold is cross-fitted on the scored rows, as `auto`'s is.

The targets: `auto` scores at least as high as every peer that takes up to twice its budget, ends
within a tenth of that budget, and stays under 4 GB.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np

from affront.corpora.declared import load_declared
from affront.data.dataset import Dataset
from affront.data.folds import assign_folds, leaf_labels
from affront.encoders.hub import checkpoint_folder
from affront.ensemble.decider import Decider
from affront.metrics.paired import paired_difference
from affront.metrics.scores import score
from affront.recipes.data_flags import load_declaration
from affront.training.candidates import TRUNKS
from affront.training.evaluation import Predictions, combiner_folds
from affront.training.saved_predictions import load_predictions

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))
from measure import measure  # noqa: E402

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Each has its declaration, auto's budgets, and the peers with their epochs or steps. Those are
# sized for two cores of an AMD Zen 3, and a faster machine would fit larger ones.
CORPORA = {
    "EDOS": (
        "edos",
        (3, 8, 25),
        [
            ("model2vec", MINILM, 0),
            ("SetFit", MINILM, 150),
            ("Trainer", MINILM, 1),
            ("Trainer", MINILM, 3),
            ("Trainer", "FacebookAI/roberta-base", 1),
        ],
    ),
    "OLID": (
        "olid",
        (8,),
        [
            ("model2vec", MINILM, 0),
            ("SetFit", MINILM, 150),
            ("Trainer", "distilbert/distilroberta-base", 1),
        ],
    ),
    "GermEval": (
        HERE.parents[1] / "examples/germeval.toml",
        (8,),
        [
            ("model2vec", MULTILINGUAL, 0),
            ("SetFit", MULTILINGUAL, 150),
            ("Trainer", MULTILINGUAL, 4),
        ],
    ),
}


def data_options(source: str | Path, rows: Dataset, folder: Path) -> list[str]:
    """A corpus without development rows is written anew, with a fifth of its rows as those."""
    if rows.dev is not None:
        return ["--train", str(source)]
    held_out = assign_folds(leaf_labels(rows), rows.groups, 5, seed=0) == 0
    with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "split", *(task.name for task in rows.tasks)])
        for at, text in enumerate(rows.texts):
            labels = ((*task.classes, "")[rows.labels[task.name][at]] for task in rows.tasks)
            writer.writerow([at, text, "dev" if held_out[at] else "train", *labels])
    columns = [part for task in rows.tasks for part in ("--label-column", task.name)]
    return ["--train", str(folder / "rows.csv"), "--split-column", "split", *columns]


def timed(command: list[object], record: Path) -> dict[str, float]:
    if not record.is_file():
        record.write_text(json.dumps(asdict(measure([*map(str, command)], quiet=True))))
    return json.loads(record.read_bytes())


def run_auto(data: list[str], minutes: int, folder: Path) -> dict:
    out, store = folder / f"auto-{minutes}", folder / f"store-{minutes}"
    if not out.with_suffix(".json").is_file():
        shutil.rmtree(store, ignore_errors=True)
    options = ["--hold-out", "dev", "--minutes", minutes, "--store", store, "--out", out]
    command = [sys.executable, "-m", "affront", "run", "auto", *data, *options]
    cost = timed(command, out.with_suffix(".json"))
    scored = load_predictions(out).predictions[0]
    return cost | {
        "kind": "auto",
        "name": f"`auto`, {minutes} minutes",
        "budget": minutes,
        "labels": scored.ensemble.labels,
    }


def run_peer(
    python: Path, kind: str, checkpoint: str, amount: int, scored: Predictions, folder: Path
) -> dict:
    short, weights = checkpoint.partition("/")[2], checkpoint_folder(checkpoint)
    if kind == "model2vec" and not (weights := folder.parent / f"static-{short}").is_dir():
        subprocess.run([python, HERE / "peers.py", "--distil", checkpoint, weights], check=True)
    out = folder / f"{kind}-{short}-{amount}.npy"
    given = [
        folder / "rows.json",
        out,
        kind,
        weights if kind == "model2vec" else checkpoint,
        amount,
    ]
    cost = timed([python, HERE / "peers.py", *given], out.with_suffix(".json"))
    folds = combiner_folds(scored.rows, scored.task)
    decided = Decider("greedy").cross_fit(np.load(out)[: len(folds), None], scored.gold, folds)
    epochs = f", {amount} epoch{'s' * (amount > 1)}" * (kind == "Trainer")
    return cost | {"kind": kind, "name": f"{kind}, {short}{epochs}", "labels": decided.labels}


def write_rows_for_peers(rows: Dataset, run: Path, folder: Path) -> Predictions:
    """They train on all rows but the scored ones and their copies, and predict what `auto` did."""
    scored, *others = (
        p for p in load_predictions(run).predictions if p.task.name == rows.tasks[0].name
    )
    asked = [text for each in (scored, *others) for text in each.rows.texts]
    barred = {key for each in (scored, *others) for key in each.rows.duplicate_keys}
    taught = rows.take(np.flatnonzero([key not in barred for key in rows.duplicate_keys]))
    labels = taught.labels[scored.task.name].tolist()
    (folder / "rows.json").write_text(
        json.dumps({"texts": taught.texts, "labels": labels, "asked": asked})
    )
    return scored


def report(corpus: str, systems: list[dict], gold: np.ndarray) -> None:
    for each in systems:
        own = score(gold, each["labels"], 2)
        each["score"] = own.macro_f1, own.low, own.high
    for each in systems:
        limit = 120 * each.get("budget", 0)
        rivals = [peer for peer in systems if peer["kind"] != "auto" and peer["seconds"] <= limit]
        lead = ""
        if best := max(rivals, key=lambda peer: peer["score"][0], default=None):
            gap = paired_difference(gold, each["labels"], best["labels"], 2)
            lead = f"{gap.first - gap.second:+z.3f} ({gap.low:z.3f} to {gap.high:z.3f})"
            lead += f" over {best['name']}"
        cost = f"{each['seconds'] / 60:.1f} | {each['gigabytes']:.1f}"
        shown = "{:.3f} ({:.3f} to {:.3f})".format(*each["score"])
        print(f"| {corpus} | {each['name']} | {cost} | {shown} | {lead} |", flush=True)


def plot(by_corpus: dict[str, list[dict]], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.4 * len(by_corpus), 3.4), layout="constrained")
    for place, (corpus, systems) in enumerate(by_corpus.items(), 1):
        axes = figure.add_subplot(1, len(by_corpus), place, title=corpus, xscale="log")
        for kind, marker in {
            "auto": "o-",
            "Trainer": "s--",
            "SetFit": "^",
            "model2vec": "v",
        }.items():
            own = [each for each in systems if each["kind"] == kind]
            middle, low, high = np.reshape([each["score"] for each in own], (-1, 3)).T
            minutes = [each["seconds"] / 60 for each in own]
            axes.errorbar(
                minutes,
                middle,
                [middle - low, high - middle],
                fmt=marker,
                label=kind,
                elinewidth=0.7,
            )
        axes.set_xticks([0.3, 1, 3, 10, 30], ["0.3", "1", "3", "10", "30"])
        axes.set_xlabel("Minutes on two cores")
    figure.axes[0].set_ylabel("Macro-F1 on held-out rows, first task")
    figure.axes[0].legend(loc="upper left")
    figure.savefig(file, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("python", type=Path, help="the peers' interpreter")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", action="append", choices=CORPORA)
    parser.add_argument("--no-peers", action="store_true")
    given = parser.parse_args()
    for checkpoint in TRUNKS:
        checkpoint_folder(checkpoint)
    print("| Corpus | System | Minutes | Peak GB | Macro-F1 | Lead over the best peer |")
    print("|---" * 6 + "|")
    by_corpus = {}
    for corpus in given.corpus or CORPORA:
        source, budgets, peers = CORPORA[corpus]
        (folder := given.folder / corpus).mkdir(parents=True, exist_ok=True)
        rows = load_declared(load_declaration(source)).train
        data = data_options(source, rows, folder)
        systems = by_corpus[corpus] = [run_auto(data, minutes, folder) for minutes in budgets]
        scored = write_rows_for_peers(rows, folder / f"auto-{budgets[0]}", folder)
        systems += [
            run_peer(given.python, *peer, scored, folder) for peer in peers * (not given.no_peers)
        ]
        report(corpus, systems, scored.gold)
    plot(by_corpus, given.folder / "budgets.png")


if __name__ == "__main__":
    main()
