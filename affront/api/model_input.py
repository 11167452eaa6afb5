"""The texts and the given predictions that a model answers, as its arguments hold them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option, unknown
from affront._base.progress import log
from affront.api.arguments import Declared, usual_options
from affront.corpora.posts import Posts, as_texts, posts_of_list, read_posts, stream_posts
from affront.inference.model import TrainedModel
from affront.labels.options import read_options
from affront.tables.frames import Source, as_file, is_table


def prediction_files(trained: TrainedModel, predictions: Any) -> dict[str, Source]:
    """The argument `predictions` by member."""
    if predictions is None:
        return {}
    names = list(dict.fromkeys(member.name for member in trained.members if member.reads_a_file))
    if not names and trained.left_out:
        log.info("No member with any weight reads a file, so the predictions are not needed.")
        return {}
    if not names:
        raise AffrontError(f"This model has no File member. Leave out {option('--predictions')}.")
    is_by_member = isinstance(predictions, Mapping) and (
        predictions.keys() & {*names, *trained.left_out}
        or any(isinstance(p, Path) for p in predictions.values())
    )
    if not is_by_member and len(names) > 1:
        raise AffrontError(
            f"Give {option('--predictions')} for each member by its name: {', '.join(names)}."
        )
    by_member = predictions if is_by_member else {names[0]: predictions}
    if strange := [name for name in by_member if name not in (*names, *trained.left_out)]:
        raise unknown("File member", strange[0], names)
    return {name: as_file(file, "predictions") for name, file in by_member.items()}


def posts_to_answer(
    texts: Any, trained: TrainedModel, data: Declared, keys: dict[str, Any], by_id: bool
) -> Iterator[Posts]:
    """The texts in parts, or in one part if they are to be joined `by_id` to other rows."""
    options = read_options(**keys)
    # A DataFrame of one column is a list of texts, whatever that column is called.
    is_bare = not is_table(texts) or tuple(getattr(texts, "shape", ()))[1:] == (1,)
    texts = [texts] if isinstance(texts, str) else texts
    if is_bare and not (options.column_names or by_id):
        return posts_of_list(as_texts(texts, "texts"))
    source, in_training = as_file(texts, "texts"), {"passed_over": (), **(trained.columns or {})}
    usual = read_options(**in_training) if data is None else usual_options(data)
    if by_id:
        return iter([read_posts(source, options, usual)])
    return stream_posts(source, options, usual)
