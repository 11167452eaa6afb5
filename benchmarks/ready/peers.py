"""The two peers. As a script, each does what `affront predict` does: lines in, and a CSV file out.

python benchmarks/ready/peers.py NAME TEXTS OUT
"""

import sys
from collections.abc import Sequence
from pathlib import Path

BATCH = 32


def toxic_bert(texts: Sequence[str]) -> list[float]:
    """Detoxify's model and its head `toxic`. Sorting by length spares it most of the padding."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("unitary/toxic-bert")
    model = AutoModelForSequenceClassification.from_pretrained("unitary/toxic-bert").eval()
    order, found = sorted(range(len(texts)), key=lambda at: len(texts[at])), {}
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        own = [texts[at] for at in batch]
        with torch.inference_mode():
            logits = model(**tokenizer(own, padding=True, truncation=True, return_tensors="pt"))[0]
        toxic = logits[:, model.config.label2id["toxic"]].sigmoid()
        found.update(zip(batch, toxic.tolist(), strict=True))
    return [found[at] for at in range(len(texts))]


def alt_profanity_check(texts: Sequence[str]) -> list[float]:
    from profanity_check import predict_prob

    return predict_prob(texts).tolist()


PEERS = {"toxic-bert": toxic_bert, "alt-profanity-check": alt_profanity_check}

if __name__ == "__main__":
    name, source, out = sys.argv[1:]
    with Path(source).open(encoding="utf-8", newline="\n") as lines:
        scores = enumerate(PEERS[name](lines.readlines()), 1)
    Path(out).write_text("".join(f"{row},{int(p > 0.5)},{p:.6f}\n" for row, p in scores))
