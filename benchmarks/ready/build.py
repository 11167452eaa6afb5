"""Rebuild the bundled models: a teacher trains the default model, which in turn trains `fast`.

    python benchmarks/ready/build.py [--unseen TEXTS.jsonl]

Needs the extras `neural` and `benchmarks`, and the corpora of corpora.py under AFFRONT_DATA.
It works in runs/ready, resumes, and at the end replaces the two models in the package.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from corpora import all_corpora, path_of
from rows import CLASSES, HARMLESS, Row, draw

from affront._base.files import digest, path_digest
from affront.corpora.datasets import load_corpus, load_tests, load_texts
from affront.corpora.hatecheck import load_hatecheck
from affront.corpora.marked_texts import load_marked_texts
from affront.data.duplicates import duplicate_key
from affront.inference.bundled_models import BUNDLED, DEFAULT, FAST
from affront.inference.saving import load_model, save_model
from affront.labels.known import OLID_TASKS
from examples import examples

HERE, WORK = Path(__file__).parent, Path("runs", "ready")
TEXTS_IN_A_PART = 4000
UNMARKED_TEXTS = 4000
ORDINARY = ("cad", "wiki_context", "gab")


def affront(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "affront", *map(str, arguments)], check=True)


def write_table(name: str, header: Sequence[str], rows: Iterable[Sequence]) -> Path:
    with (WORK / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *rows])
    return WORK / name


def read_table(file: Path) -> list[dict[str, str]]:
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def test_keys(files: Sequence[Path]) -> set[str]:
    """The texts that judge the models, which they must never see."""
    corpora = [load_corpus(name) for name in ("tweeteval-hate", "impermium")]
    datasets = [rows for corpus in corpora for rows in (corpus.train, *corpus.tests)]
    datasets += [*load_corpus("olid").tests, *load_tests("offenseval2020", OLID_TASKS)]
    datasets += map(load_texts, [*files, *path_of("dialect_pairs").glob("*_samples.txt")])
    texts = [text for rows in datasets for text in rows.texts]
    texts += [case.text for case in load_hatecheck()]
    texts += load_marked_texts(path_of("toxic_spans/tsd_test.csv"))[0]
    return set(map(duplicate_key, texts))


def unseen(rows: Iterable[Row], barred: set[str]) -> list[Row]:
    return [row for row in rows if duplicate_key(row.text) not in barred]


def teach(rows: Sequence[Row], teacher: Path) -> None:
    model = path_digest(teacher / "model" / "model.json")
    for start in range(0, len(rows), TEXTS_IN_A_PART):
        part = rows[start : start + TEXTS_IN_A_PART]
        texts = [[row.text] for row in part]
        answers = WORK / f"answers-{digest([model, texts])[:12]}.csv"
        if not answers.exists():
            asked = write_table("questions.csv", ["text"], texts)
            affront("predict", asked, "--model", teacher, "--out", answers)
        for row, answer in zip(part, read_table(answers), strict=True):
            for task in (task for task in "abc" if answer[task]):
                row.labels[task] = answer[task]
                row.shares[task] = [float(answer[f"{task}_{name}"]) for name in CLASSES[task]]


def cells(row: Row, split: str) -> list[object]:
    found: list[object] = [row.text, split, row.source]
    for task, classes in CLASSES.items():
        label = row.labels.get(task, "")
        certain = [int(name == label) if label else "" for name in classes]
        found += [label, *row.shares.get(task, certain)]
    return found


def write_rows(train: Sequence[Row], dev: Sequence[Row]) -> None:
    header = ["text", "split", "source"]
    for task, classes in CLASSES.items():
        header += [task, *(f"{task}_{name}" for name in classes)]
    # OLID's rows count twice: it defines three of the four tasks, but has only a tenth of the rows.
    again = [row for row in train if row.source == "olid"]
    rows = [cells(row, "train") for row in (*train, *again)] + [cells(row, "dev") for row in dev]
    write_table("rows.csv", header, rows)


def write_spans(train: Sequence[Row], barred: set[str]) -> None:
    texts, spans = load_marked_texts(path_of("toxic_spans/tsd_train.csv"))
    # Its texts without a mark are toxic too, but their raters did not agree where.
    marked = [Row("", text, spans=own) for text, own in zip(texts, spans, strict=True) if own]
    marked += [row for row in train if row.spans is not None]
    marked += draw((r for r in train if r.labels == HARMLESS and r.spans is None), UNMARKED_TEXTS)
    rows = ([row.text, json.dumps(row.spans or [])] for row in unseen(marked, barred))
    write_table("spans.csv", ["text", "spans"], rows)


def write_inputs(teacher: Path, judging: Sequence[Path]) -> None:
    held_out = {row["id"] for row in read_table(teacher / "folds.csv") if row["fold"] == "1"}
    parts, barred = all_corpora(held_out), test_keys(judging)
    dev = unseen((row for _, own in parts for row in own), barred)
    barred |= {duplicate_key(row.text) for row in dev}
    train = unseen((row for own, _ in parts for row in own), barred)
    teach([row for row in train if row.asks_teacher], teacher)
    posts = (row.text for row in train if row.source in ORDINARY and row.labels == HARMLESS)
    train += unseen(examples([text for text in posts if len(text) > 30]), barred)
    write_rows(train, dev)
    write_spans(train, barred)
    tweets = load_texts(path_of("unlabelled/tweeteval_other_tasks.txt")).texts
    texts = draw(unseen((Row("", t) for t in (*tweets, *load_corpus("solid").train.texts)), barred))
    write_table("unlabelled.csv", ["text"], ([row.text] for row in texts[:60_000]))


def install(name: str) -> None:
    """Copy the model into the package, without column names that would steer users' tables."""
    save_model(replace(load_model(WORK / name), columns=None), BUNDLED / name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--unseen", type=Path, nargs="*", default=[], help="texts to keep out")
    judging = parser.parse_args().unseen
    WORK.mkdir(parents=True, exist_ok=True)
    teacher, encoder = WORK / "teacher", WORK / "encoder"
    affront("run", HERE / "teacher.toml", "--train", "olid", "--out", teacher)
    write_inputs(teacher, judging)
    affront("run", shutil.copy(HERE / "encoder.toml", WORK), "--out", encoder)
    affront("export", encoder, "--int8", "--out", WORK / DEFAULT)
    affront("distill", encoder, "--unlabelled", WORK / "unlabelled.csv", "--out", WORK / FAST)
    install(DEFAULT)
    install(FAST)
