"""The texts and the given predictions that a model answers, as its arguments hold them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from affront._base.errors import AffrontError, option, unknown
from affront.corpora.posts import Posts, read_posts
from affront.data.dataset import Dataset, Task
from affront.inference.model import GivenVotes, TrainedModel
from affront.inference.predicting import given_votes
from affront.labels.options import ReadOptions
from affront.tables.frames import Source, as_file, is_table


def prediction_files(trained: TrainedModel, predictions: Any) -> dict[str, Source]:
    """The argument `predictions` by member."""
    if predictions is None:
        return {}
    names = list(dict.fromkeys(member.name for member in trained.members if member.reads_a_file))
    if not names:
        raise AffrontError(f"This model has no File member. Leave out {option('--predictions')}.")
    is_by_member = isinstance(predictions, Mapping) and (
        predictions.keys() & set(names) or any(isinstance(p, Path) for p in predictions.values())
    )
    if not is_by_member and len(names) > 1:
        raise AffrontError(
            f"Give {option('--predictions')} for each member by its name: {', '.join(names)}."
        )
    by_member = predictions if is_by_member else {names[0]: predictions}
    if strange := [name for name in by_member if name not in names]:
        raise unknown("File member", strange[0], names)
    return {name: as_file(own, "predictions") for name, own in by_member.items()}


def stated_votes(
    trained: TrainedModel, rows: Dataset, tasks: Sequence[Task], files: Any
) -> GivenVotes:
    return given_votes(trained, rows, tasks, prediction_files(trained, files))


def holds_only_texts(texts: Any) -> bool:
    """A DataFrame of one column is a list of texts, whatever that column is called."""
    return not is_table(texts) or tuple(getattr(texts, "shape", ()))[1:] == (1,)


def as_in_training(trained: TrainedModel) -> ReadOptions:
    names = trained.columns or {}
    return ReadOptions(names.get("text"), names.get("id"), context_column=names.get("context"))


def read_texts(table: Any, options: ReadOptions, trained: TrainedModel) -> Posts:
    return read_posts(as_file(table, "texts"), options, as_in_training(trained))


def as_rows(posts: Posts) -> Dataset:
    return Dataset(str(posts.table.path), posts.ids, posts.texts, contexts=posts.contexts)
