"""The words that make a text offensive."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from affront._base.errors import AffrontError, option
from affront.data.dataset import Task
from affront.data.tasks import harmless_class
from affront.inference.flagging import flagged_classes
from affront.inference.influences import influences
from affront.inference.model import TrainedModel
from affront.models.word_scores import MarksWords, WordScores
from affront.text.rewritten import Span

# A word is marked from this probability on, and so is any that comes close to a text's highest.
_LIKELY, _SHARE_OF_HIGHEST = 0.5, 0.8
# Without a token head, each word is left out in turn. It is marked if that shifts the log-odds by
# at least this share of the text's largest shift.
_SHARE_OF_LARGEST_SHIFT = 0.5
_WITHIN_A_PHRASE = re.compile(r"[ '’_-]*")


def check_spans(model: TrainedModel) -> None:
    if not _flagging_tasks(model):
        raise AffrontError(
            f"{option('--spans')} needs to know which class is the harmless one. Declare it as "
            f"`harmless` for the task {model.tasks[0].name}, and repeat the run."
        )
    if any(task.name == "spans" for task in model.tasks):
        raise AffrontError(
            f"This model has a task named spans, whose column {option('--spans')} would replace."
        )
    if any(member.reads_a_file for member in model.members) and not _with_token_heads(model):
        raise AffrontError(
            f"{option('--spans')} must score texts of its own making, which File members cannot."
        )


def offending_spans(
    model: TrainedModel,
    texts: Sequence[str],
    contexts: Sequence[str] | None,
    labels: Mapping[str, np.ndarray],
) -> list[list[Span]]:
    """The spans of each text, in order. A text that no top-level task flags has none."""
    found: list[list[Span]] = [[] for _ in texts]
    is_left = np.ones(len(texts), bool)
    for task in _flagging_tasks(model):
        is_flagged = is_left & (labels[task.name] != harmless_class(task))
        is_left &= ~is_flagged
        if rows := np.flatnonzero(is_flagged).tolist():
            flagged_texts = [texts[row] for row in rows]
            seconds = [contexts[row] if contexts else "" for row in rows]
            by_text = _by_token_heads(model, flagged_texts) or _by_leaving_out(
                model, flagged_texts, seconds, task
            )
            for row, spans in zip(rows, by_text, strict=True):
                found[row] = _joined(texts[row], spans)
    return found


def _flagging_tasks(model: TrainedModel) -> list[Task]:
    at_the_top = (task for task in model.tasks if not (task.parent or task.refines))
    return [task for task in at_the_top if harmless_class(task) is not None]


def _with_token_heads(model: TrainedModel) -> list[int]:
    unfitted = enumerate(member.blueprint.build() for member in model.members)
    return [
        at for at, member in unfitted if isinstance(member, MarksWords) and member.has_token_head
    ]


def _by_token_heads(model: TrainedModel, texts: Sequence[str]) -> list[list[Span]]:
    by_fold = [
        fold.word_scores(texts)
        for member in (model.members[at] for at in _with_token_heads(model))
        for fold in model.folds_of(member)
        if isinstance(fold, MarksWords)
    ]
    return [_likeliest(scores) for scores in zip(*by_fold, strict=True)]


def _likeliest(by_fold: Sequence[WordScores]) -> list[Span]:
    words = {word for scores in by_fold for word in scores}
    means = {word: fmean(scores[word] for scores in by_fold if word in scores) for word in words}
    lowest = min(_LIKELY, _SHARE_OF_HIGHEST * max(means.values(), default=0))
    return [word for word, mean in means.items() if mean >= lowest]


def _by_leaving_out(
    model: TrainedModel, texts: Sequence[str], contexts: Sequence[str], task: Task
) -> list[list[Span]]:
    found = []
    for of_text in influences(texts, contexts, model, flagged_classes([task], None)):
        lowest = _SHARE_OF_LARGEST_SHIFT * max((each.shift for each in of_text), default=0)
        found.append([span for each in of_text if each.shift >= lowest > 0 for span in each.spans])
    return found


def _joined(text: str, words: Sequence[Span]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted(words):
        if spans and _WITHIN_A_PHRASE.fullmatch(text[spans[-1][1] : start]):
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans
