"""Time and memory against the size of the input, and on texts that are built to be slow.

python benchmarks/scaling.py OLID_FOLDER TWEETS

predicting.py does the same for the bundled models.
"""

import argparse
import csv
import sys
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from measure import Cost, measure

from affront.corpora.datasets import load_corpus, load_texts
from affront.data.dataset import ABSENT

# Each line gets a number, or a cache would answer all but the first.
ODD_TEXTS = [
    "#" + "gohomenow" * 300,
    "#" + "z" * 3000,
    "https://example.org/q" + "?!" * 200,
    "no.way." * 1500,
    "lovely day. " * 2000 + "you stupid idiot",
    "😂" * 280,
    "a " * 2000,
    "1d10t*" * 500,
]
ODD_CHARACTERS = 2_000_000


def affront(*arguments: object) -> Cost:
    return measure([sys.executable, "-m", "affront", *map(str, arguments)], quiet=True)


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def write_olid(path: Path, olid: Path, times: int) -> Path:
    """Each copy of a tweet has its words in another order, so that none is a duplicate."""
    train, random = load_corpus(olid).train, Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", *(f"subtask_{task.name}" for task in train.tasks)])
        for row in [*range(len(train))] * times:
            words = train.texts[row].split()
            labels = [(task, train.labels[task.name][row]) for task in train.tasks]
            named = ["" if label == ABSENT else task.classes[label] for task, label in labels]
            writer.writerow([" ".join(random.sample(words, len(words))), *named])
    return path


def compare(name: str, small: Cost, large: Cost) -> None:
    print(
        f"{name}: {small}; {large}; {large.seconds / small.seconds:.1f} times as long", flush=True
    )


def runs(olid: Path, folder: Path) -> None:
    costs = [
        affront(
            *("run", "quick", "--set", "folds=1", "--workers", 1, "--store", folder / "store"),
            *("--train", write_olid(folder / "train.csv", olid, times)),
            *("--out", folder / f"run-{times}"),
        )
        for times in (1, 10)
    ]
    compare("run, once and ten times OLID", *costs)


def predict(lines: list[str], folder: Path, *options: object) -> Cost:
    file = write_lines(folder / "in.txt", lines)
    return affront("predict", file, "--out", folder / "out.csv", *options)


def numbered(texts: list[str], rows: int) -> list[str]:
    return [f"{text}{row}" for row, text in enumerate(islice(cycle(texts), rows))]


def odd_texts(name: str, tweets: list[str], folder: Path, *options: object) -> None:
    def of_size(texts: list[str]) -> list[str]:
        return numbered(texts, ODD_CHARACTERS * len(texts) // sum(map(len, texts)))

    costs = [predict(of_size(texts), folder, *options) for texts in (tweets, ODD_TEXTS)]
    compare(f"predict with {name}, plain and odd texts", *costs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("olid", type=Path, help="OLID's folder")
    parser.add_argument("tweets", type=Path, help="a file of tweets, one to a line")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        work = Path(temporary)
        runs(arguments.olid, work)
        odd_texts("quick", load_texts(arguments.tweets).texts, work, "--model", work / "run-1")
