"""The column names that affront knows, and how it compares names."""

import re

from affront.corpora.known import TASK_OF_COLUMN

TEXT_NAMES = (
    *("text", "tweet", "comment", "post", "message", "content", "body", "sentence"),
    *("texts", "tweets", "comments", "tweet_text", "comment_text", "full_text"),
)
# In order of preference.
ID_NAMES = ("id", "tweet_id", "text_id", "comment_id", "post_id", "message_id", "rev_id", "id_str")
LABEL_NAMES = (
    *("label", "labels", "class", "category", "target", "insult"),
    *("gold", "hard_label", "prediction", "predicted"),
)
SPLIT_NAMES = ("split", "subset", "set", "partition")

_SEPARATORS = re.compile(r"[\s_-]+")

# Before a task's name, this heads its answers for all rows, whatever the parent task says of them.
FORCED = "forced_"


def name_key(name: str) -> str:
    """A name without case and separators, so that `Tweet ID` is `tweet_id`."""
    return _SEPARATORS.sub("", name.casefold())


KNOWN_NAMES = frozenset(map(name_key, (*TEXT_NAMES, *ID_NAMES, *LABEL_NAMES, *TASK_OF_COLUMN)))
ID_KEYS = frozenset(map(name_key, ID_NAMES))
