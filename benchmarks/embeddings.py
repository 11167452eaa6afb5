"""Time and peak memory of one embedding over a training file, and its share of unknown words.

python benchmarks/embeddings.py olid-training-v1.0.tsv CO --vectors en_core_web_lg.vec
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from memory import peak_gigabytes

from affront._base.state import save_state
from affront.corpora.datasets import load_texts
from affront.data.dataset import ABSENT
from affront.embeddings.choice import (
    SentenceOptions,
    TokenOptions,
    sentence_embedding,
    token_embedding,
)
from affront.features.normalised import Normaliser
from affront.features.texts import Texts
from affront.lexicons.lexicon import load_lexicon


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("embedding", choices=["FT", "CO", "EL", "CTX", "S", "U"])
    parser.add_argument("--vectors")
    parser.add_argument("--elmo")
    parser.add_argument("--unlabelled", nargs="+", default=())
    settings = vars(parser.parse_args())
    file, kind = settings.pop("file"), settings.pop("embedding")

    normaliser = Normaliser("nlpr", load_lexicon())
    texts = Texts(load_texts(file).texts)
    normaliser(texts)
    sentence = SentenceOptions(sentence=kind if kind in ("S", "U") else None)
    embedding = sentence_embedding(sentence, normaliser) or token_embedding(
        TokenOptions(tokens=kind, **settings), normaliser, seed=0
    )
    embedding.resources()

    print(f"{len(texts):,} texts")
    steps = {
        "prepare": lambda: embedding.prepare(texts),
        "fit": lambda: embedding.fit(texts, np.full(len(texts), ABSENT)),
        "transform": lambda: embedding.transform(texts),
    }
    for name, step in steps.items():
        wall, cpu = time.perf_counter(), time.process_time()
        step()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        megabytes = 1000 * peak_gigabytes()
        print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU, peak so far {megabytes:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        save_state(embedding.get_state(), Path(folder))
        print(f"state: {sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6:.1f} MB")
    for name, share in embedding.notes().items():
        print(f"{name}: {share:.3f}")


if __name__ == "__main__":
    main()
