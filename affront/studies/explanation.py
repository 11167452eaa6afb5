"""Why a model answered as it did on one text."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from affront._base.errors import AffrontError
from affront.corpora.posts import as_texts
from affront.data.dataset import ABSENT
from affront.inference.decision_rules import Flag, flagged_classes
from affront.inference.model import TrainedModel, applicable_labels
from affront.metrics.calibration import safe_log
from affront.recipes.plan import ENSEMBLE
from affront.studies.tables import Records

Span = tuple[int, int]

# Without the punctuation around it. What is inside may be a disguise.
_WORD = re.compile(r"[^\s.,;:!?\"“”()]+(?:[.,;:!?]+[^\s.,;:!?\"“”()]+)*")
# Each span costs a prediction of the whole text, which bounds both.
_MOST_SPANS, _MOST_CHARACTERS = 200, 10_000_000


class Influence(NamedTuple):
    """The log-odds with the words at `spans`, less those without them."""

    spans: list[Span]
    shift: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """`influences` are on the odds of `flag`, the strongest first."""

    text: str
    votes: Records
    hits: Records
    flag: Flag
    influences: list[Influence]

    def tables(self) -> dict[str, Records]:
        words = [
            {"text": self.text[slice(*spans[0])], "class": self.flag.name, "shift": shift}
            | {"spans": [list(span) for span in spans]}
            for spans, shift in self.influences
        ]
        return {"answers": self.votes, "words": words, "hits": self.hits}


def explain(
    text: str, model: TrainedModel, class_name: str | None = None, context: str | None = None
) -> Explanation:
    as_texts([text], "The text")
    if context is None and model.reads_context:
        raise AffrontError("This model reads a second text beside each. Give it with --context.")
    votes = model.votes([text], contexts=as_texts([context or ""], "The context"))
    decisions = model.combine(votes)
    labels, rows = applicable_labels(model.tasks, decisions), []
    for task in model.tasks:
        systems = {name: (own[0], own[0].argmax()) for name, own in votes[task.name].items()}
        systems = {
            ENSEMBLE: (decisions[task.name].probabilities[0], labels[task.name][0])
        } | systems
        rows += [
            {"task": task.name, "system": system}
            | {"label": "does not apply" if label == ABSENT else task.classes[label]}
            | {"probabilities": ", ".join(map("{} {:.3f}".format, task.classes, probabilities))}
            for system, (probabilities, label) in systems.items()
        ]
    hits = [
        {"text": text[hit.start : hit.end], "entry": hit.term}
        | {"tier": hit.tier, "category": hit.category}
        for hit in model.lexicon.find(text)
    ]
    first = model.tasks[0]
    decided = Flag(first, (int(decisions[first.name].labels[0]),))
    flag = flagged_classes(model.tasks, class_name, otherwise=decided)
    return Explanation(text, rows, hits, flag, _influences(text, context or "", model, flag))


def _influences(text: str, context: str, model: TrainedModel, flag: Flag) -> list[Influence]:
    groups = _span_groups(text)
    variants = [text, *(_without(text, spans) for spans in groups)]
    decided = model.decide(variants, [flag.task], contexts=[context] * len(variants))
    flagged = decided[flag.task.name].probabilities[:, list(flag.labels)].sum(1)
    log_odds = safe_log(flagged) - safe_log(1 - flagged)
    influences = map(Influence, groups, (log_odds[0] - log_odds[1:]).tolist())
    return sorted(influences, key=lambda influence: -abs(influence.shift))


def _span_groups(text: str) -> list[list[Span]]:
    """All occurrences of a word go together, or each would hide behind the others.

    A text with too many distinct words is cut into stretches instead.
    """
    words = list(_WORD.finditer(text))
    by_word = defaultdict(list)
    for word in words:
        by_word[word[0].casefold()].append(word.span())
    most = min(_MOST_SPANS, _MOST_CHARACTERS // max(len(text), 1))
    if len(by_word) <= most:
        return list(by_word.values())
    stretches = np.array_split(np.arange(len(words)), most)
    return [[(words[own[0]].start(), words[own[-1]].end())] for own in stretches]


def _without(text: str, spans: list[Span]) -> str:
    cuts = [0, *(place for span in spans for place in span), len(text)]
    return "".join(text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
