"""The bundled models' time and memory as whole processes, beside those of two peers.

    python benchmarks/predicting.py TWEETS

Needs the extras `neural` and `benchmarks`. TWEETS is a large file, with a tweet on each line.

Targets: the default model has ten times toxic-bert's speed, takes no longer for one text than
alt-profanity-check, and stays under 600 MB. `fast` has a third of alt-profanity-check's speed.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Cost, measure
from scaling import numbered, odd_texts, predict

from affront.corpora.datasets import load_texts

PEERS = Path(__file__).parent / "ready" / "peers.py"
# toxic-bert would take an hour for 100,000 tweets.
SOME_TWEETS = 5000


def cost(system: str, file: Path, out: Path, repeats: int) -> Cost:
    """The run with the median time."""
    ours = ["-m", "affront", "predict", file, "--out", out]
    commands = {"default": ours, "fast": [*ours, "--model", "fast"]}
    command = [sys.executable, *map(str, commands.get(system, [PEERS, system, file, out]))]
    costs = sorted((measure(command) for _ in range(repeats)), key=lambda each: each.seconds)
    return costs[repeats // 2]


def compare(job: str, file: Path, out: Path, ours: list[str], peer: str, repeats: int) -> None:
    costs = {system: cost(system, file, out, repeats) for system in (peer, *ours)}
    for system, own in costs.items():
        ratio = own.seconds / costs[peer].seconds
        figures = f"{own.seconds:.2f} s, {own.gigabytes:.2f} GB, {ratio:.3f} of {peer}'s time"
        print(f"{job}, {system}: {figures}", flush=True)


def main(tweets: Path, folder: Path) -> None:
    texts = load_texts(tweets).texts
    one, some, out = (folder / name for name in ("one.txt", "some.txt", "out.csv"))
    one.write_text("What a clown you are\n", encoding="utf-8")
    some.write_text("\n".join(texts[:: len(texts) // SOME_TWEETS][:SOME_TWEETS]), encoding="utf-8")
    compare("One text", one, out, ["default", "fast"], "alt-profanity-check", 5)
    compare(f"{SOME_TWEETS:,} tweets", some, out, ["default"], "toxic-bert", 1)
    compare(f"{len(texts):,} tweets", tweets, out, ["fast"], "alt-profanity-check", 3)
    print(f"{len(texts):,} tweets, default: {cost('default', tweets, out, 1)}")
    million = predict(numbered(texts, 10**6), folder, "--model", "fast")
    print(f"A million tweets, fast: {million}")
    odd_texts("default", texts, folder)
    odd_texts("fast", texts, folder, "--model", "fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tweets", type=Path)
    with TemporaryDirectory() as temporary:
        main(parser.parse_args().tweets, Path(temporary))
