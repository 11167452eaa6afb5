"""The bundled model beside alt-profanity-check and beside its teacher.

    python benchmarks/bundled/compare.py TWEETS

Needs the extra `benchmarks`, Impermium under AFFRONT_DATA, and the teacher that build.py leaves.

Targets: at most three times the peer's time on a large file, under half of it for one text, and a
hundred times the teacher's speed.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import profanity_check

from affront.corpora.loading import load_corpus, load_texts
from affront.data.dataset import concatenate
from affront.inference.predicting import open_model
from affront.metrics.paired import paired_difference
from affront.metrics.scores import score

TEACHER = Path("runs", "bundled", "teacher")
TEACHER_ROWS = 3000
REPEATS = 3
# The same job as `affront predict`: a file of lines in, and a CSV file out.
PEER = """
import sys, profanity_check
texts = open(sys.argv[1], encoding="utf-8", newline="\\n").readlines()
with open(sys.argv[2], "w") as out:
    for row, p in enumerate(profanity_check.predict_prob(texts).tolist(), 1):
        out.write(f"{row},{int(p > 0.5)},{p:.6f}\\n")
"""


def quality() -> None:
    impermium = load_corpus("impermium")
    tests = {
        "OLID A": load_corpus("olid").tests[0],
        "Impermium": concatenate([impermium.train, *impermium.tests], impermium.train.tasks),
    }
    for name, rows in tests.items():
        gold = rows.labels[rows.tasks[0].name]
        ours = open_model(None).decide(rows.texts)["a"].labels
        theirs = np.asarray(profanity_check.predict(rows.texts), dtype=int)
        for system, labels in {"affront": ours, "peer": theirs}.items():
            found = score(gold, labels, 2)
            print(f"{name}, {system}: {found.macro_f1:.3f} ({found.low:.3f} to {found.high:.3f})")
        lead = paired_difference(gold, ours, theirs, 2)
        interval = f"({lead.low:.3f} to {lead.high:.3f})"
        print(f"{name}, lead on {len(gold):,} rows: {lead.first - lead.second:+.3f} {interval}")


def seconds(*arguments: object, repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True)
        times.append(time.perf_counter() - started)
    return median(times)


def speed(tweets: Path, folder: Path) -> None:
    texts, out, one, few = (
        load_texts(tweets).texts,
        *(folder / n for n in ("o.csv", "1.txt", "f.txt")),
    )
    one.write_text("What a clown you are\n", encoding="utf-8")
    few.write_text("\n".join(texts[:: len(texts) // TEACHER_ROWS][:TEACHER_ROWS]), encoding="utf-8")
    predict = ["-m", "affront", "predict", "--out", out]
    ours = {file: seconds(*predict, file) for file in (tweets, one)}
    for file, name in {tweets: f"{len(texts):,} tweets", one: "One text"}.items():
        peer = seconds("-c", PEER, file, out)
        print(f"{name}: {ours[file]:.2f} s, peer {peer:.2f} s; {ours[file] / peer:.2f} of its time")
    # The teacher's start-up is taken off, since it is spread over so few tweets.
    start_up, whole = (seconds(*predict, f, "--model", TEACHER, repeats=1) for f in (one, few))
    rate, teacher = len(texts) / ours[tweets], TEACHER_ROWS / (whole - start_up)
    print(
        f"Tweets a second: {rate:,.0f}, teacher {teacher:.0f}; {rate / teacher:.0f} times as fast"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tweets", type=Path, help="a file of tweets, one to a line")
    with TemporaryDirectory() as temporary:
        speed(parser.parse_args().tweets, Path(temporary))
    quality()
