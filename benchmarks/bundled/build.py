"""Rebuild the bundled model: train its teacher, distil it, and put it into the package.

    python benchmarks/bundled/build.py TWEETS...

Needs the extra `neural`, and Impermium and a sample of SOLID under AFFRONT_DATA. It resumes.
"""

import argparse
import csv
import shutil
import subprocess
import sys
from pathlib import Path
from zlib import crc32

from affront.corpora.hatecheck import load_hatecheck
from affront.corpora.known import OLID_TASKS
from affront.corpora.loading import load_corpus, load_tests, load_texts
from affront.data.duplicates import duplicate_key
from affront.inference.predicting import BUNDLED
from examples import examples

WORK = Path("runs", "bundled")
# Few ordinary tweets are offensive, and these corpora's are. Their labels are not used.
OFFENSIVE_TEXTS = {"solid": 25_000, "davidson": 8_000}
MOST_PER_FILE = 70_000


def barred_keys() -> set[str]:
    """Texts that must stay unseen. `distill` itself leaves out OLID's."""
    corpora = [load_corpus(name) for name in ("tweeteval-hate", "impermium")]
    datasets = [rows for corpus in corpora for rows in (corpus.train, *corpus.tests)]
    datasets += load_tests("offenseval2020", OLID_TASKS)
    texts = [text for rows in datasets for text in rows.texts]
    return set(map(duplicate_key, [*texts, *(case.text for case in load_hatecheck())]))


def draw(texts: list[str], most: int, barred: set[str]) -> list[str]:
    """By hash, so that a larger draw starts with a smaller one, whose labels are stored."""
    allowed = (text for text in texts if duplicate_key(text) not in barred)
    return sorted(allowed, key=lambda text: crc32(text.encode()))[:most]


def write_table(name: str, rows: list) -> Path:
    with (WORK / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    return WORK / name


def affront(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "affront", *map(str, arguments)], check=True)


def write_inputs(files: list[Path]) -> tuple[Path, Path]:
    WORK.mkdir(parents=True, exist_ok=True)
    barred = barred_keys()
    sources = [(load_corpus(name).train, most) for name, most in OFFENSIVE_TEXTS.items()]
    sources += [(load_texts(file), MOST_PER_FILE) for file in files]
    texts = [[text] for rows, most in sources for text in draw(rows.texts, most, barred)]
    own = [[text, *labels] for text, labels in examples() if duplicate_key(text) not in barred]
    return (
        write_table("texts.csv", [["text"], *texts]),
        write_table("examples.csv", [["text", "subtask_a", "subtask_b", "subtask_c"], *own]),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tweets", type=Path, nargs="+", help="files of unlabelled tweets")
    texts, own = write_inputs(parser.parse_args().tweets)
    teacher, student = WORK / "teacher", WORK / "student"
    affront("run", Path(__file__).with_name("teacher.toml"), "--train", "olid", "--out", teacher)
    affront("distill", teacher, "--unlabelled", texts, "--extra", own, "--out", student)
    shutil.rmtree(BUNDLED, ignore_errors=True)
    shutil.copytree(student / "model", BUNDLED)
