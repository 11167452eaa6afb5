"""`Model.predict` for a file of any size, a part at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from affront._base.progress import log
from affront.api.model import Model
from affront.api.model_input import as_in_training, as_rows, stated_votes
from affront.corpora.posts import Posts, read_posts, stream_posts
from affront.inference.bundled_models import DEFAULT, FAST, bundled_name
from affront.inference.flagging import choose_threshold
from affront.inference.predicting import answers
from affront.labels.options import ReadOptions
from affront.tables.sources import FOLLOWED_INPUT

_RECENT_TEXTS = 20
# The default model needs about ten seconds for this many texts, or for this many characters.
_MANY_TEXTS, _MANY_CHARACTERS = 5000, 500_000


def answer_in_parts(
    model: Model,
    file: Path,
    options: ReadOptions,
    rule: tuple[str | None, float | None, float | None],
    predictions: Any,
    spans: bool = False,
) -> Iterator[tuple[Posts, dict[str, list[Any]]]]:
    """`rule` is the class, the precision and the recall."""
    trained = model._trained().ready() if file is FOLLOWED_INPUT else model._trained()
    threshold = choose_threshold(trained, *rule)
    usual = as_in_training(trained)
    # `predictions` are joined to the rows by id, which needs the whole file at once.
    parts = (
        [read_posts(file, options, usual)] if predictions else stream_posts(file, options, usual)
    )
    recent: list[str] = []
    warned = False
    may_hint = model._bundled == DEFAULT and file is not FOLLOWED_INPUT and bundled_name(FAST)
    for posts in parts:
        # A followed part may be one line, which alone says little about the input.
        recent = [*recent[-_RECENT_TEXTS:], *posts.texts]
        warned = warned or model._warn_of_language(recent)
        if may_hint and _is_large(posts.texts):
            log.info("This is a large input. --model fast is far quicker, and less accurate.")
            may_hint = False
        given = stated_votes(trained, as_rows(posts), trained.tasks, predictions)
        yield posts, answers(trained, posts.texts, threshold, given, posts.contexts, spans)


def _is_large(texts: list[str]) -> bool:
    return len(texts) >= _MANY_TEXTS or sum(map(len, texts)) >= _MANY_CHARACTERS
