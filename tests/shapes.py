"""Made-up tables in the shapes that shared tasks have."""

import numpy as np

from tests import toy

# Each fine class, with its coarse class and the word that gives it away.
_KINDS = {
    "1.1 harm": ("1. threat", "hurt"),
    "1.2 incite": ("1. threat", "someone"),
    "2.1 mock": ("2. insult", "clown"),
    "2.2 demean": ("2. insult", "worthless"),
}
LEVELS = {
    "data": {"id": "rewire_id", "split": "part", "missing": ["none"]},
    "task": {
        "rude": {"column": "label_rude", "harmless": "not rude"},
        "kind": {"column": "label_kind", "parent": {"rude": "rude"}},
        "detail": {"column": "label_detail", "refines": "kind"},
    },
}


def levels(rows=300, noise=0.35):
    """Three levels in one table with a split column, as EDOS has them."""
    random, table = np.random.default_rng(0), []
    for row, filler in enumerate(toy.no_signal(rows, 0.5).texts):
        detail = [*_KINDS, "none", "none"][row % 6]
        shown = random.choice([*_KINDS, "none"]) if random.random() < noise else detail
        table.append(
            {
                "rewire_id": f"post-{row}",
                "text": f"{filler} {_KINDS.get(shown, ('', 'thanks'))[1]}",
                "label_rude": "not rude" if detail == "none" else "rude",
                "label_kind": _KINDS.get(detail, ["none"])[0],
                "label_detail": detail,
                "part": ["train", "Train", "train", "valid", "test"][row % 5],
            }
        )
    return table


def several_labels(rows=150, seed=0):
    """Each label both in a column of its own and in a list."""
    random, table = np.random.default_rng(seed), []
    for row, filler in enumerate(toy.no_signal(rows, 0.5, seed).texts):
        held = random.random(3) < [0.4, 0.3, 0.2]
        names, said = np.array(["insult", "threat", "vulgar"]), held ^ (random.random(3) < 0.1)
        table.append(
            {"id": f"{seed}-{row}", "text": " ".join([filler, *names[said]])}
            | dict(zip(names.tolist(), held.astype(int).tolist(), strict=True))
            | {"labels": ",".join(names[held]) or "Neutral"}
        )
    return table


def rated(rows=120):
    """Three raters in five call "hmm" rude, and all of them "clown"."""
    return [
        {"text": f"{filler} {word}", "votes": votes}
        for row, filler in enumerate(toy.no_signal(rows, 0.5).texts)
        for word, votes in [
            [("thanks", "0,0,0,0,0"), ("hmm", "1,0,1,0,1"), ("clown", "1,1,1,1,1")][row % 3]
        ]
    ]


def replies(rows=120):
    """Only the parent tells whether a reply is rude."""
    fillers = toy.no_signal(rows, 0.5).texts
    return [
        {"reply": filler, "parent": ["nice good day", "stupid idiot"][row % 2], "label": row % 2}
        for row, filler in enumerate(fillers)
    ]


def write(path, table):
    return toy.write_rows(path, [list(table[0]), *(row.values() for row in table)])
