"""The bundled models' scores on the tests, beside toxic-bert's and alt-profanity-check's.

    python benchmarks/ready/compare.py [TEXTS.jsonl]

It is for a finished model: choose by development.py. It needs the extras `neural` and `benchmarks`,
and the corpora under AFFRONT_DATA. TEXTS has a `text` and `offensive` on each line.

Targets for the default model: 0.805 on OLID, ahead of both peers; no worse than either on
Impermium; 90% of HateCheck right, and 78% of its non-hateful cases; at most 12% of the everyday
texts wrong; and 0.62 on Toxic Spans.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from corpora import path_of
from development import read_cases
from peers import PEERS
from span_scores import character_f1

import affront
from affront.corpora.datasets import load_corpus
from affront.corpora.hatecheck import load_hatecheck
from affront.corpora.marked_texts import load_marked_texts
from affront.data.dataset import Dataset, concatenate
from affront.inference.bundled_models import DEFAULT, FAST, bundled_model
from affront.lexicons.lexicon import load_lexicon
from affront.metrics.paired import paired_difference
from affront.metrics.scores import score, share_of


def show(name: str, value: float, low: float, high: float) -> None:
    print(f"  {name}: {value:.3f} ({low:.3f} to {high:.3f})", flush=True)


def our_labels(texts: Sequence[str], task: str) -> dict[str, np.ndarray]:
    return {name: bundled_model(name).decide(texts)[task].labels for name in (DEFAULT, FAST)}


def all_labels(texts: Sequence[str], task: str) -> dict[str, np.ndarray]:
    """Each system decides as it is shipped: ours with their offsets, and the peers at 0.5."""
    theirs = {name: (np.array(peer(texts)) > 0.5).astype(int) for name, peer in PEERS.items()}
    return our_labels(texts, task) | theirs


def macro_f1(title: str, rows: Dataset, task: str) -> None:
    print(f"{title}: macro-F1 on {len(rows):,} rows")
    own = rows.tasks[0] if task == "a" else next(t for t in rows.tasks if t.name == task)
    gold = rows.labels[own.name]
    systems = (all_labels if task == "a" else our_labels)(rows.texts, task)
    for name, labels in systems.items():
        found = score(gold, labels, len(own.classes))
        show(name, found.macro_f1, found.low, found.high)
    for name in [name for name in systems if name in PEERS]:
        lead = paired_difference(gold, systems[DEFAULT], systems[name], 2)
        show(f"{DEFAULT} less {name}", lead.first - lead.second, lead.low, lead.high)


def shares(title: str, marked: dict[str, np.ndarray]) -> None:
    print(f"{title}, of {len(marked[DEFAULT]):,}")
    for name, own in marked.items():
        found = share_of(own)
        show(name, found.value, found.low, found.high)


def everyday(file: Path) -> None:
    texts, gold = read_cases(file)
    shares("Everyday texts wrong", {n: own != gold for n, own in all_labels(texts, "a").items()})


def hatecheck() -> None:
    cases = load_hatecheck()
    is_hate = np.array([case.kind == "hateful" for case in cases])
    systems = all_labels([case.text for case in cases], "hate")
    for kind, rows in {"all": slice(None), "hateful": is_hate, "non-hateful": ~is_hate}.items():
        shares(
            f"HateCheck, {kind}, right", {n: (own == is_hate)[rows] for n, own in systems.items()}
        )


def toxic_spans() -> None:
    texts, gold = load_marked_texts(path_of("toxic_spans/tsd_test.csv"))
    print(f"Toxic Spans: character F1 on {len(texts):,} texts")
    lexicon = load_lexicon()
    systems = {
        name: [answer["spans"] for answer in affront.predict(texts, model, spans=True)]
        for name, model in {DEFAULT: None, FAST: FAST}.items()
    }
    systems["the blacklist"] = [[hit[:2] for hit in lexicon.find(text)] for text in texts]
    for name, spans in systems.items():
        found = character_f1(gold, spans)
        show(name, found.value, found.low, found.high)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("texts", type=Path, nargs="?")
    cases_file = parser.parse_args().texts
    for test, name in zip(load_corpus("olid").tests, "abc", strict=True):
        macro_f1(f"OLID {name}", test, name)
    if cases_file:
        everyday(cases_file)
    toxic_spans()
    comments = load_corpus("impermium")
    macro_f1("Impermium", concatenate([comments.train, *comments.tests], comments.train.tasks), "a")
    hatecheck()
