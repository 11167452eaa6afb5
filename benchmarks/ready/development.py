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
from build import ORDINARY, WORK, read_table
from corpora import path_of
from rows import CLASSES
from span_scores import character_f1

import affront
from affront.corpora.marked_texts import load_marked_texts
from affront.lexicons.lexicon import load_lexicon
from affront.metrics.scores import macro_f1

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
    """Each long text is made of posts that the model lets pass one by one."""
    lexicon, random = load_lexicon(), Random(0)
    posts = [r["text"] for r in rows if r["source"] in ORDINARY and not lexicon.find(r["text"])]
    passed = [p for p, own in zip(posts, model.predict(posts), strict=True) if own["a"] == "NOT"]
    drawn = (" ".join(random.sample(passed, min(100, len(passed)))) for _ in range(LONG_TEXTS))
    long = [" ".join(text.split()[:WORDS_IN_A_LONG_TEXT]) for text in drawn]
    share = fmean(answer["a"] == "OFF" for answer in model.predict(long))
    print(f"Long harmless texts flagged: {share:.0%}")


def spans(model: affront.Model) -> None:
    texts, gold = load_marked_texts(path_of("toxic_spans/tsd_trial.csv"))
    found = [answer["spans"] for answer in model.predict(texts, spans=True)]
    print(f"Character F1 on Toxic Spans' trial file: {character_f1(gold, found).value:.3f}")


def everyday(model: affront.Model, file: Path) -> None:
    cases = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    answers = zip(cases, model.predict([case["text"] for case in cases]), strict=True)
    wrong = [(case, own) for case, own in answers if case["offensive"] != (own["a"] == "OFF")]
    print(f"Everyday texts wrong: {len(wrong)} of {len(cases)}")
    for case, answer in wrong:
        print(f"  {answer['a_OFF']:.2f} {case['text'][:80]}")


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
    if arguments.texts:
        everyday(candidate, arguments.texts)
