"""Where an ensemble goes wrong. Only out of fold, so that mending errors never tunes on a test."""

from functools import lru_cache

import numpy as np

from affront.lexicons.labellers import count_targets
from affront.lexicons.lexicon import Lexicon
from affront.metrics.scores import score
from affront.studies.tables import Records, absent_column, score_columns
from affront.training.evaluation import Predictions

_BINS, _MOST_CURVES = 10, 5
_SHORT, _LONG = 10, 30


def list_errors(oof: Predictions) -> Records:
    """The ensemble's mistakes, the most confident first.

    `unanimous` marks those on which all members give the ensemble's answer.
    """
    labels, classes = oof.ensemble.labels, oof.task.classes
    confidence = oof.ensemble.probabilities[np.arange(len(labels)), labels]
    unanimous = (oof.alone.argmax(2) == labels[:, None]).all(1)
    wrong = np.flatnonzero(labels != oof.gold)
    return [
        {
            "task": oof.task.name,
            "id": oof.rows.ids[row],
            "gold": classes[oof.gold[row]],
            "predicted": classes[labels[row]],
            "confidence": float(confidence[row]),
            "unanimous": bool(unanimous[row]),
            "text": oof.rows.texts[row],
        }
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")]
    ]


def score_slices(oof: Predictions, lexicon: Lexicon) -> Records:
    texts = oof.rows.texts
    hit, several = np.array([_has_hit_and_several_targets(text, lexicon) for text in texts]).T
    words = np.array([len(text.split()) for text in texts])
    slices = {
        "a blacklist hit": hit,
        "no blacklist hit": ~hit,
        f"up to {_SHORT} words": words <= _SHORT,
        f"{_SHORT + 1} to {_LONG} words": (words > _SHORT) & (words <= _LONG),
        f"over {_LONG} words": words > _LONG,
        "several kinds of target": several,
        "one kind of target, or none": ~several,
    }
    labels, n_classes = oof.ensemble.labels, len(oof.task.classes)
    return [
        {
            "slice": name,
            "rows": int(rows.sum()),
            "wrong": float(np.mean((labels != oof.gold)[rows])),
        }
        | score_columns(
            score(oof.gold[rows], labels[rows], n_classes, groups=oof.rows.together_in(rows))
        )
        | absent_column(oof.task.classes, oof.gold[rows])
        for name, rows in slices.items()
        if rows.any()
    ]


# A child task's rows are its parent's too.
@lru_cache(maxsize=2**16)
def _has_hit_and_several_targets(text: str, lexicon: Lexicon) -> tuple[bool, bool]:
    return bool(lexicon.find(text)), len(count_targets(text)) > 1


def reliability(oof: Predictions) -> Records:
    """Calibration curves: in bins of equal size, the mean probability and the observed share.

    Each class has a curve. Many classes make one curve together, of each row's likeliest class.
    """
    given, classes = oof.ensemble.probabilities, oof.task.classes
    curves = {name: (given[:, label], oof.gold == label) for label, name in enumerate(classes)}
    if len(classes) == 2:
        # Each curve is the other's mirror image.
        del curves[classes[0]]
    elif len(classes) > _MOST_CURVES:
        curves = {"the likeliest class": (given.max(1), given.argmax(1) == oof.gold)}
    return [
        {"class": name, "given": float(own[rows].mean()), "observed": float(held[rows].mean())}
        for name, (own, held) in curves.items()
        for rows in np.array_split(np.argsort(own), np.clip(len(own) // 30, 1, _BINS))
    ]
