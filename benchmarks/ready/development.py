"""A candidate's scores on the development sets, by which its settings are chosen.

    python benchmarks/ready/development.py runs/ready/default [TEXTS.jsonl]

It reads the rows that build.py wrote, and no test. TEXTS has a `text` and `offensive` on each line.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
from build import HERE, WORK, read_table
from corpora import path_of
from rows import CLASSES
from span_scores import character_f1

import affront
from affront.corpora.marked_texts import load_marked_texts
from affront.inference.flagging import flagged_classes
from affront.lexicons.lexicon import load_lexicon
from affront.metrics.scores import macro_f1, share_of
from affront.studies.auditing import audit_tables, load_sentences

LONG_TEXTS, WORDS_IN_A_LONG_TEXT = 200, 660


def by_corpus(model: affront.Model, rows: list[dict[str, str]]) -> None:
    answers = model.predict([row["text"] for row in rows])
    for task in ("a", "hate"):
        pairs = defaultdict(list)
        for row, answer in zip(rows, answers, strict=True):
            if row[task]:
                pairs[row["source"]].append([*map(CLASSES[task].index, (row[task], answer[task]))])
        scores = {source: macro_f1(*np.array(own).T, 2) for source, own in pairs.items()}
        each = ", ".join(f"{source} {score:.3f}" for source, score in scores.items())
        print(f"Macro-F1 on {task}: {fmean(scores.values()):.3f} on average; {each}")


def drift(model: affront.Model, rows: list[dict[str, str]]) -> None:
    """Each long text is made of Reddit posts that the model lets pass one by one."""
    lexicon, random = load_lexicon(), Random(0)
    posts = [r["text"] for r in rows if r["source"] == "cad" and not lexicon.find(r["text"])]
    passed = [p for p, own in zip(posts, model.predict(posts), strict=True) if own["a"] == "NOT"]
    drawn = (" ".join(random.sample(passed, min(100, len(passed)))) for _ in range(LONG_TEXTS))
    long = [" ".join(text.split()[:WORDS_IN_A_LONG_TEXT]) for text in drawn]
    share = share_of(np.array([answer["a"] == "OFF" for answer in model.predict(long)]))
    print(f"Long harmless texts flagged: {share.value:.0%} ({share.low:.0%} to {share.high:.0%})")


def spans(model: affront.Model) -> None:
    texts, gold = load_marked_texts(path_of("toxic_spans/tsd_trial.csv"))
    found = [answer["spans"] for answer in model.predict(texts, spans=True)]
    print(f"Character F1 on Toxic Spans' trial file: {character_f1(gold, found).value:.3f}")


def probes(model: affront.Model) -> None:
    """Print the share of each kind of probe that is flagged, and the most that a disguise costs.

    The limits are 5% of false alarms, and 5 points of recall lost to any disguise.
    """
    flag, sentences = flagged_classes(model.tasks, None), load_sentences(HERE / "probes.toml")
    # Not `affront.audit`, which would show the dialect pairs.
    tables = audit_tables(model.trained, flag, sentences, cases=[], pairs={})
    shares = ", ".join(f"{row['test']} {row['flagged']:.0%}" for row in tables["summary"])
    cost = max(row["cost"] or 0 for row in tables["disguises"])
    print(f"Probes flagged: {shares}; the costliest disguise loses {cost:.0%}")


def read_cases(file: Path) -> tuple[list[str], np.ndarray]:
    """The texts, and which of them are offensive."""
    cases = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    return [case["text"] for case in cases], np.array([case["offensive"] for case in cases])


def everyday(model: affront.Model, file: Path) -> None:
    texts, gold = read_cases(file)
    answers = zip(texts, gold, model.predict(texts), strict=True)
    wrong = [(text, own) for text, offensive, own in answers if offensive != (own["a"] == "OFF")]
    print(f"Everyday texts wrong: {len(wrong)} of {len(texts)}")
    for text, answer in wrong:
        print(f"  {answer['a_OFF']:.2f} {text[:80]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("texts", type=Path, nargs="?")
    arguments = parser.parse_args()
    candidate = affront.load(arguments.model)
    development = [row for row in read_table(WORK / "rows.csv") if row["split"] == "dev"]
    by_corpus(candidate, development)
    drift(candidate, development)
    spans(candidate)
    probes(candidate)
    if arguments.texts:
        everyday(candidate, arguments.texts)
