"""How the names of columns are compared, and the usual names for ids."""

import re

# In order of preference.
ID_NAMES = ("id", "tweet_id", "text_id", "comment_id", "post_id", "message_id", "rev_id", "id_str")
_SEPARATORS = re.compile(r"[\s_-]+")


def name_key(name: str) -> str:
    """A name without case and separators, so that `Tweet ID` is `tweet_id`."""
    return _SEPARATORS.sub("", name.casefold())


ID_KEYS = frozenset(map(name_key, ID_NAMES))
