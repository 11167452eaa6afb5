"""Score the automatic labellers against OLID's training labels, and time the passes over text.

python benchmarks/labellers.py OLID_FOLDER
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from affront.corpora.datasets import load_corpus
from affront.data.dataset import ABSENT, Dataset
from affront.lexicons.labellers import label_automatically
from affront.lexicons.lexicon import Lexicon, load_lexicon
from affront.metrics.scores import score
from affront.text.guir import normalise_guir
from affront.text.nlpr import normalise_nlpr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("olid", type=Path, help="the folder that holds OLID")
    gold = load_corpus(parser.parse_args().olid).train
    lexicon = load_lexicon()
    print_speed(gold.texts, lexicon)
    print_scores(gold, lexicon)
    print_precision_and_recall(gold, lexicon)


def print_speed(texts: list[str], lexicon: Lexicon) -> None:
    passes = {
        "Matcher": lexicon.find,
        "`nlpr`": lambda text: normalise_nlpr(text, lexicon.respell),
        "`guir`": normalise_guir,
    }
    print("| Tweets a second | First pass, with loading | Second pass |\n|---|---|---|")
    for name, function in passes.items():
        rates = []
        for _ in range(2):
            started = time.process_time()
            for text in texts:
                function(text)
            rates.append(len(texts) / (time.process_time() - started))
        print(f"| {name} | {rates[0]:,.0f} | {rates[1]:,.0f} |")


def print_scores(gold: Dataset, lexicon: Lexicon) -> None:
    print("\n| Task | Rows | Labeller's macro-F1 | Majority baseline |\n|---|---|---|---|")
    for level, task in enumerate(gold.tasks):
        # As in OffensEval, a task is scored on the rows to which the gold levels above send it.
        above = replace(gold, tasks=gold.tasks[:level])
        rows = gold.labels[task.name] != ABSENT
        truth = gold.labels[task.name][rows]
        predicted = label_automatically(above, gold.tasks, lexicon).labels[task.name][rows]
        majority = np.full_like(truth, np.bincount(truth).argmax())
        scores = (score(truth, labels, len(task.classes)) for labels in (predicted, majority))
        cells = " | ".join(f"{s.macro_f1:.3f} ({s.low:.3f} to {s.high:.3f})" for s in scores)
        print(f"| {task.name} | {len(truth):,} | {cells} |")


def print_precision_and_recall(gold: Dataset, lexicon: Lexicon) -> None:
    from_text = label_automatically(Dataset(gold.name, gold.ids, gold.texts), gold.tasks, lexicon)
    print(
        "\n| Label, from the text alone | Rows given it | Precision | Recall |\n|---|---|---|---|"
    )
    for task in gold.tasks:
        for index, name in enumerate(task.classes):
            given, true = from_text.labels[task.name] == index, gold.labels[task.name] == index
            precision, recall = true[given].mean(), given[true].mean()
            print(f"| {task.name} {name} | {given.sum():,} | {precision:.2f} | {recall:.2f} |")


if __name__ == "__main__":
    main()
