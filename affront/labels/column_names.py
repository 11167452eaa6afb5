"""The column names that affront knows, and how it compares names."""

from affront.labels.known import TASK_OF_COLUMN
from affront.tables.names import ID_NAMES, name_key

TEXT_NAMES = (
    *("text", "tweet", "comment", "post", "message", "content", "body", "sentence"),
    *("texts", "tweets", "comments", "tweet_text", "comment_text", "full_text"),
)
# Beside a text, such a column may hold a part of the post.
SECOND_TEXT_NAMES = ("title", "selftext", "headline", "subject")
LABEL_NAMES = (
    *("label", "labels", "class", "category", "target", "insult"),
    *("gold", "hard_label", "prediction", "predicted"),
)
SPLIT_NAMES = ("split", "subset", "set", "partition")

# Before a task's name, this heads its answers for all rows, whatever the parent task says of them.
FORCED = "forced_"


KNOWN_NAMES = frozenset(map(name_key, (*TEXT_NAMES, *ID_NAMES, *LABEL_NAMES, *TASK_OF_COLUMN)))
