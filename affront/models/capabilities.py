"""What a member declares beyond `fit` and `predict_proba`. No other code asks which one it is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from affront._base.speed import slowness
from affront._base.state import State
from affront.data.dataset import Dataset, Task
from affront.features.frozen import Need
from affront.features.texts import Texts
from affront.tables.frames import Source

# Probabilities by task.
Given = dict[str, np.ndarray]

_BYTES_PER_TOKEN = 4.1


@dataclass(frozen=True)
class Capabilities:
    """What a member can use besides a fold's rows. `Member.capabilities` returns it.

    Each source is a file, a known corpus, or a `[corpus.NAME]`. Its rows lose their copies of
    training and test texts, and count in the key of each fit.

    Parameters
    ----------
    auxiliary, auxiliary_rows : list of sources, and int
        Corpora with tasks of their own, and the most rows to take from each. `fit` gets them as
        `Training.auxiliary`.
    first_stage, first_stage_rows, first_stage_settings : list of sources, int, and dict
        Corpora with the run's tasks. The member is first fitted on those, under these changes to
        its settings, and each fold's `fit` then starts from that state.
    spans : list of files
        Texts whose offending words are marked. They come as the last of `Training.auxiliary`.
    tunable, adapted : str
        The checkpoint that `+Twd` would tune into the setting `adapted`, and any folder in that.
    needs_torch, bf16 : bool
        Whether predicting needs torch, and whether it may run in bfloat16 to teach a student.

    Examples
    --------
    >>> import affront
    >>> class Mine(affront.Member):
    ...     @classmethod
    ...     def capabilities(cls, settings):
    ...         return affront.Capabilities(auxiliary=["davidson"], auxiliary_rows=2000)
    """

    auxiliary: Sequence[Any] = ()
    auxiliary_rows: int | None = None
    first_stage: Sequence[Any] = ()
    first_stage_rows: int | None = None
    first_stage_settings: Mapping[str, Any] = field(default_factory=dict)
    spans: Sequence[Any] = ()
    tunable: str | None = None
    adapted: str | None = None
    needs_torch: bool = False
    bf16: bool = False


@runtime_checkable
class GivesPredictions(Protocol):
    """A member that is not trained, and joins predictions from elsewhere to rows by their ids."""

    @classmethod
    def answers_tests(cls, written: Mapping[str, Any]) -> bool:
        """Whether these settings, as a recipe has them, name predictions for the test sets."""

    @classmethod
    def vouches(cls, settings: Any) -> bool:
        """Whether its predictions count as out of fold, however well they score."""

    def of_training_rows(self, rows: Dataset, held_out: np.ndarray) -> Given: ...
    def of_tests(self, tests: Sequence[Dataset], train: Dataset) -> list[Given]: ...
    def of_new_rows(self, source: Source, rows: Dataset, tasks: Sequence[Task]) -> Given: ...


@runtime_checkable
class ReadsFrozen(Protocol):
    """A member that may read frozen passes, which the store then keeps for it."""

    def frozen_needs(self, texts: Texts) -> list[Need]: ...


@dataclass(frozen=True, eq=False)
class Load:
    """The size of a job. `taught` and `predicted` have the bytes of each distinct row.

    The regime shows a taught row `copies` times on average. `commonest` counts the rows that have
    the commonest answers.
    """

    taught: np.ndarray
    copies: float
    commonest: int
    predicted: np.ndarray

    def tokens(self, max_tokens: int) -> tuple[float, float]:
        """About how many the taught rows have, and the predicted ones."""
        return tokens_in(self.taught, max_tokens), tokens_in(self.predicted, max_tokens)


def tokens_in(sizes: np.ndarray, max_tokens: int) -> float:
    """About how many tokens texts of these sizes in bytes have."""
    return float(np.minimum(sizes / _BYTES_PER_TOKEN + 2, max_tokens).sum())


class Cost(NamedTuple):
    """A job's seconds here, and those that `prepare` takes once for each byte of its pool."""

    seconds: float
    preparing_per_byte: float = 0.0


@runtime_checkable
class Forecasts(Protocol):
    """A member that can tell about how long it will take."""

    def expected_cost(self, load: Load) -> Cost: ...


@runtime_checkable
class Exports(Protocol):
    """A member whose folds can be written as ONNX graphs."""

    @classmethod
    def exported(cls, folds: Iterator[Any], name: str) -> Iterator[State]: ...


def by_bytes(
    load: Load, taught: float, predicted: float, preparing: float, fixed: float = 0
) -> Cost:
    """A cost from the reference core's seconds for each megabyte, and for each job."""
    seconds = fixed + (taught * load.taught.sum() + predicted * load.predicted.sum()) / 1e6
    return Cost(seconds * slowness(), preparing / 1e6 * slowness())
