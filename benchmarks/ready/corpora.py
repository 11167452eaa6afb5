"""The corpora's rows, in the terms of the bundled models' four tasks.

A corpus must not teach `a` with one class alone, or the model learns to tell the source. So hate
counts as `OFF` only where the corpus's other rows also get a label for `a`.
"""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from rows import AT_A_GROUP, HARMLESS, Row, draw

from affront.corpora.datasets import load_corpus, load_texts
from affront.data.dataset import ABSENT
from affront.lexicons.lexicon import load_lexicon

Parts = tuple[list[Row], list[Row]]
DEVELOPMENT_ROWS = 1000


def path_of(name: str) -> Path:
    return Path(os.environ["AFFRONT_DATA"], name)


def table(name: str, **options: object) -> Iterable:
    separator = "\t" if name.endswith(".tsv") else ","
    found = pd.read_csv(path_of(name), sep=separator, dtype=str, keep_default_na=False, **options)
    return found.itertuples()


def hate_row(source: str, text: str, is_hate: bool) -> Row:
    return Row(source, text, {"hate": "HATE" if is_hate else "NOT"})


def with_offence(rows: list[Row], most: int) -> list[Row]:
    """The first so many also teach `a`, `b` and `c`."""
    for row in rows[:most]:
        if row.labels["hate"] == "HATE":
            row.labels = dict(AT_A_GROUP)
        else:
            row.asks_teacher = True
    return rows


def ordinary(source: str, texts: Iterable[str], most: int, doubtful: int) -> list[Row]:
    """Texts that their raters found harmless. Many such raters let swearing pass, unlike OLID's."""
    lexicon, rows = load_lexicon(), draw(Row(source, text) for text in texts)
    clean = [Row(source, row.text, dict(HARMLESS)) for row in rows if not lexicon.find(row.text)]
    with_hits = [row.text for row in rows if lexicon.find(row.text)][:doubtful]
    return clean[:most] + [Row(source, t, {"hate": "NOT"}, asks_teacher=True) for t in with_hits]


def olid(held_out: set[str]) -> Parts:
    """`held_out` are the ids that the teacher did not train on."""
    data, train, dev = load_corpus("olid").train, [], []
    for at, (key, text) in enumerate(zip(data.ids, data.texts, strict=True)):
        found = ((task, data.labels[task.name][at]) for task in data.tasks)
        labels = {task.name: task.classes[label] for task, label in found if label != ABSENT}
        if key in held_out:
            dev.append(Row("olid", text, labels))
        else:
            # An attack on a group may or may not be hate.
            no_hate = {} if labels.get("c") == "GRP" else {"hate": "NOT"}
            train.append(Row("olid", text, labels | no_hate))
    return train, dev


def md_agreement() -> Parts:
    def rows(part: str) -> Iterator[Row]:
        file = path_of(f"md_agreement/MD-Agreement_{part}.json")
        for own in json.loads(file.read_bytes()).values():
            labels = {"a": "OFF" if own["hard_label"] == "1" else "NOT"}
            shares = {"a": [own["soft_label"]["0"], own["soft_label"]["1"]]}
            yield Row("md_agreement", own["text"], labels, shares)

    return draw(rows("train"), 4000), draw(rows("dev"), DEVELOPMENT_ROWS)


def jigsaw() -> Parts:
    found = table("jigsaw_part/test.csv", names=["text", "label"])
    rows = draw(Row("jigsaw", r.text, {"a": "OFF" if r.label == "1" else "NOT"}) for r in found)
    return rows[DEVELOPMENT_ROWS:][:6000], rows[:DEVELOPMENT_ROWS]


def hate_corpus(source: str, files: tuple[str, str], column: str, most: int, taught: int) -> Parts:
    train, dev = (
        [hate_row(source, r.text, getattr(r, column) in ("1", "hate")) for r in table(file)]
        for file in (f"{source}/{name}" for name in files)
    )
    return with_offence(draw(train, most), taught), draw(dev, DEVELOPMENT_ROWS)


def gab() -> Parts:
    train, test = (list(table(f"gab_hate_corpus/ghc_{part}.tsv")) for part in ("train", "test"))
    hateful = [Row("gab", r.text, dict(AT_A_GROUP)) for r in train if "1" in (r.hd, r.cv)]
    others = ordinary("gab", (r.text for r in train if "1" not in (r.hd, r.cv, r.vo)), 4000, 1000)
    dev = (hate_row("gab", r.text, "1" in (r.hd, r.cv)) for r in test)
    return hateful + others, draw(dev, DEVELOPMENT_ROWS)


def cad() -> Parts:
    train, dev = (list(table(f"cad/cad_v1_1_{part}.tsv")) for part in ("train", "dev"))
    hateful = [Row("cad", r.text, dict(AT_A_GROUP)) for r in train if "Identity" in r.labels]
    others = ordinary("cad", (r.text for r in train if r.labels == "Neutral"), 6000, 1200)
    held_out = (hate_row("cad", r.text, "Identity" in r.labels) for r in dev)
    return hateful + others, draw(held_out, DEVELOPMENT_ROWS)


def wikipedia() -> Parts:
    texts = (r.text for r in table("wiki_context/gc.csv") if r.label == "0")
    return ordinary("wiki_context", texts, 3000, 300), []


def identity_templates() -> Parts:
    found = table("identity_templates/en_sentence_templates.csv")
    rows = [(r.template, r.toxicity == "toxic", r.phrase) for r in found]
    labelled = [
        Row("identity_templates", text, {"a": "OFF"} if is_toxic else dict(HARMLESS))
        for _, is_toxic, text in rows
    ]
    return draw(labelled, 1500), []


def tweets() -> Parts:
    """Few ordinary tweets are offensive, so add some of SOLID's task B, without their labels."""
    sources = {
        "solid": (load_corpus("solid").train, 4000),
        "vulgar_tweets": (load_texts(path_of("unlabelled/vulgar_twitter.txt")), 1500),
        "tweeteval": (load_texts(path_of("unlabelled/tweeteval_other_tasks.txt")), 7000),
    }
    return [
        row
        for source, (rows, most) in sources.items()
        for row in draw((Row(source, text, asks_teacher=True) for text in rows.texts), most)
    ], []


def all_corpora(held_out: set[str]) -> list[Parts]:
    mhs = ("train_20692.csv", "dev_500.csv")
    return [
        olid(held_out),
        md_agreement(),
        jigsaw(),
        hate_corpus("dynahate", ("train.csv", "dev.csv"), "label", 33_000, 20_000),
        hate_corpus("measuring_hate_speech", mhs, "label", 8000, 6000),
        hate_corpus("hatemoji_build", ("train.csv", "validation.csv"), "label_gold", 5000, 3000),
        gab(),
        cad(),
        wikipedia(),
        identity_templates(),
        tweets(),
    ]
