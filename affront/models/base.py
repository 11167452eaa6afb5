"""The contract of every member."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from affront._base.state import State
from affront.data.dataset import Task
from affront.data.resampling import Sample
from affront.features.normalised import Normaliser, Preset
from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon
from affront.models.capabilities import Capabilities
from affront.text.rewritten import Span

# The keys of a recipe's member that are no settings.
ENTRY_KEYS = ("notation", "name", "tasks", "regime", "regimes", "folds", "seed", "ignore")


class Settings(BaseModel):
    """What a recipe or `--set` can set on a member. Filled in, it is part of the store's key.

    It is a pydantic model. Subclass it, and name the subclass in the member's `settings_type`.

    Parameters
    ----------
    normaliser : {"nlpr", "guir", "plain", "none"}
        What `Member.normaliser` does to the texts.

    Examples
    --------
    >>> import affront
    >>> class Mine(affront.Settings):
    ...     smoothing: float = 1.0
    >>> Mine(smoothing=0.5).smoothing
    0.5
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # Settings that say where files lie. The key holds `Member.resources` in their place.
    locations: ClassVar[tuple[str, ...]] = ()
    # Those of them that `fit` reads itself, and not through `prepare`: a cluster is sent these.
    read_by_workers: ClassVar[tuple[str, ...]] = ()
    # For a setting that may be given as a table in memory, what turns that into a recipe's value.
    table_readers: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}

    normaliser: Preset = "nlpr"

    @property
    def unread(self) -> set[str]:
        """The settings that the others leave without effect. They stay out of the key."""
        return set()

    @property
    def name_marks(self) -> list[str]:
        """What tells it from others of its kind, in its default name."""
        return []

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Give settings that an earlier release pickled the defaults of those added since."""
        missing = {
            name: known.get_default(call_default_factory=True)
            for name, known in type(self).model_fields.items()
            if name not in state["__dict__"] and not known.is_required()
        }
        super().__setstate__(state | {"__dict__": state["__dict__"] | missing})


def unless(*uses: tuple[bool, *tuple[str, ...]]) -> set[str]:
    """The settings whose condition is not met, for `Settings.unread`.

    Each argument is a condition, followed by the settings that need it.
    """
    return {name for is_met, *names in uses if not is_met for name in names}


@dataclass(frozen=True, eq=False)
class OtherCorpus:
    """Rows with tasks of their own. `targets` has a rows × classes array for each of those.

    Rows for a token head have no tasks, but `spans`: where each text offends.
    """

    texts: Texts
    targets: Sequence[np.ndarray]
    spans: Sequence[Sequence[Span]] | None = None


@dataclass(frozen=True, eq=False)
class Training:
    """All that a member may learn from in one fold. Only the fold runner builds one.

    Attributes
    ----------
    texts : Texts
        Each training row once.
    labels : dict of arrays, by task name
        Each row's class, as a position in the task's classes, or -1 where the task does not apply.
    samples : dict, by task name
        What the regime drew: `rows` has positions in `texts`, repeated where they are oversampled,
        and `labels` and `weights` go with them. Learn from these, or from `weighted_targets`.
    dev_texts, dev_labels
        Rows that were set aside before that, for early stopping and calibration. There are none
        unless the member `needs_dev`.
    seed : int
        For all that is random.
    scratch : Path
        A folder, not yet made, that outlives a killed run: the place for checkpoints.
    description : str
        The member, task and fold in words.
    soft : dict of arrays, by task name
        The raters' shares or a teacher's probabilities, rows × classes, with NaN in the rows that
        have none.
    auxiliary
        The corpora that the member's `capabilities` ask for. Each has `texts`, and `targets` with a
        weighted rows × classes array for each of its own tasks.

    Examples
    --------
    >>> import affront
    >>> class Commonest(affront.Member):
    ...     def fit(self, training):
    ...         self.counts_ = training.weighted_targets(self.tasks[0]).sum(0)
    ...
    ...     def predict_proba(self, texts):
    ...         return {self.tasks[0].name: [self.counts_ / self.counts_.sum()] * len(texts)}
    >>> _ = affront.register("commonest", Commonest)
    >>> run = affront.run("commonest", tasks="a", regime="unb", workers=1)
    >>> run.scores[1]["raw"]["predicts_one_class"]
    True
    """

    texts: Texts
    labels: Mapping[str, np.ndarray]
    samples: Mapping[str, Sample]
    dev_texts: Texts
    dev_labels: Mapping[str, np.ndarray]
    seed: int
    scratch: Path
    description: str
    soft: Mapping[str, np.ndarray] = field(default_factory=dict)
    auxiliary: Sequence[OtherCorpus] = ()

    def weighted_targets(self, task: Task) -> np.ndarray:
        """Rows × classes: each row's soft or hard label, times its weight under the regime.

        Zero where the task does not apply, and throughout if the rows show only one class.
        """
        sample = self.samples[task.name].merged()
        targets = np.zeros((len(self.texts), len(task.classes)))
        if len(np.unique(sample.labels)) > 1:
            shares = np.eye(len(task.classes))[sample.labels]
            if task.name in self.soft:
                soft = self.soft[task.name][sample.rows]
                shares = np.where(np.isnan(soft), shares, soft)
            targets[sample.rows] = shares * sample.weights[:, None]
        return targets

    def weighted_rows(self, task: Task) -> Sample:
        """The sample for a learner that takes one label and a weight for each row.

        Each row is there once, or where raters disagree, once for each class, by its share.
        """
        if not (task.rated and task.name in self.soft):
            return self.samples[task.name].merged()
        targets = self.weighted_targets(task)
        rows, labels = np.nonzero(targets)
        return Sample(rows, labels, targets[rows, labels])

    def sample_targets(self, task: Task) -> np.ndarray:
        """For each row of the sample, its class, or else the raters' share of each class."""
        sample = self.samples[task.name]
        if not (task.rated and task.name in self.soft):
            return sample.labels.astype(np.int64)
        targets = self.weighted_targets(task)[sample.rows]
        return (targets / targets.sum(1, keepdims=True)).astype(np.float32)


S = TypeVar("S", bound=Settings)


class Member(Generic[S]):
    """A classifier of texts, in an ensemble. Subclass it, and give the class to `register`.

    A subclass writes `fit` and `predict_proba`. The attributes whose names end in `_` are what it
    has learned, and are saved. They may hold numbers, strings, lists, dicts with string keys, and
    NumPy arrays of numbers, or be scikit-learn estimators. For anything else, write `get_state`
    and `set_state`.

    Parameters
    ----------
    settings : Settings
        An instance of the class's `settings_type`.
    tasks : tuple of Task
        The one task to learn, or all of them if the class sets `multi_task`.
    lexicon
        The run's word lists, for `normaliser`.

    Attributes
    ----------
    settings_type : subclass of Settings
        Its fields are what a recipe can set.
    version : int or str
        Set it to have fits reused, and change it when the same settings and rows would give
        another model.
    needs_dev : bool
        Set a tenth of the training rows aside, as `Training.dev_texts`.
    multi_task : bool
        Fit once per fold for all tasks, instead of once for each.
    uses_whole_machine : bool
        Run its fits one at a time, instead of side by side with a core each.
    can_read_context : bool
        Take the data's second texts, as `Texts.contexts`. `with_context` says whether it has any.
    notation_parts : dict
        What may follow its name after a plus, with the settings that each part sets, such as
        `{"F": {"features": True}}`.

    Examples
    --------
    >>> import affront
    >>> import numpy as np
    >>> class Length(affront.Member):
    ...     def fit(self, training):
    ...         targets = training.weighted_targets(self.tasks[0])
    ...         self.means_ = [len(text) for text in training.texts] @ targets / targets.sum(0)
    ...
    ...     def predict_proba(self, texts):
    ...         odds = np.array([1 / (1 + abs(len(text) - self.means_)) for text in texts])
    ...         return {self.tasks[0].name: odds / odds.sum(1, keepdims=True)}
    >>> _ = affront.register("length", Length)
    >>> affront.run("length", tasks="a", workers=1).scores[1]["system"]
    'length'
    """

    settings_type: ClassVar[type[Settings]] = Settings
    # Raise this when the same settings and rows would give another model: it voids stored fits.
    version: ClassVar[int | str] = 1
    needs_dev: ClassVar[bool] = False
    multi_task: ClassVar[bool] = False
    uses_whole_machine: ClassVar[bool] = False
    can_read_context: ClassVar[bool] = False
    notation_parts: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    # The parts that it has unless another sets the same settings.
    notation_defaults: ClassVar[tuple[str, ...]] = ()
    # Names that stand in place of its own: for each, the members that it gives, with settings.
    notation_spellings: ClassVar[Mapping[str, Mapping[str, Mapping[str, Any]]]] = {}
    with_context = False

    def __init__(self, settings: S, tasks: tuple[Task, ...], lexicon: Lexicon) -> None:
        self.settings = settings
        self.tasks = tasks
        self.lexicon = lexicon

    @classmethod
    def setting_names(cls) -> list[str]:
        return list(cls.settings_type.model_fields)

    @classmethod
    def capabilities(cls, settings: S) -> Capabilities:
        """What it can use under these settings besides a fold's rows, such as other corpora."""
        return Capabilities()

    @classmethod
    def weights_to_fetch(cls, settings: S) -> dict[str, int]:
        """The size in bytes of each download that it still needs, by name. A run lists them."""
        return {}

    @classmethod
    def check_parts(cls, settings: S, parts: Sequence[str], notation: str) -> None:
        """Refuse settings that do not go with the parts of its notation."""

    @classmethod
    def check_saved(cls, settings: S, folder: Path) -> None:
        """Refuse settings by which the model in `folder`, perhaps a stranger's, would run code."""

    @classmethod
    def as_trained(cls, settings: S, frozen: Mapping[str, str]) -> S:
        """The settings under which it reads the `frozen_resources` that it was trained with."""
        return settings

    @property
    def normaliser(self) -> Normaliser:
        """Call it with `Texts` to get their normalised strings."""
        return Normaliser(self.settings.normaliser, self.lexicon)

    @property
    def reads_lexicon(self) -> bool:
        """Whether it reads the word lists itself, so that editing them voids its fits."""
        return True

    def resources(self) -> dict[str, str]:
        """Digests of the files and weights that training reads, by role.

        Called before any training, so this is where a missing file is fetched or reported.
        """
        return {}

    def frozen_resources(self) -> dict[str, str]:
        """The `resources` that the state leaves out, and that predicting therefore needs too."""
        return {}

    def prepare(self, texts: Texts) -> None:
        """Compute into the pool's memory all that is the same for every fold."""

    def fit(self, training: Training) -> None:
        """Learn from one fold."""
        raise NotImplementedError

    def predict_proba(self, texts: Texts) -> dict[str, np.ndarray]:
        """A rows × classes array for each task, in the order of the task's classes."""
        raise NotImplementedError

    def notes(self) -> dict[str, float]:
        """Figures about the fit for the report, by readable name, such as the best epoch."""
        return {}

    def arithmetic(self) -> tuple[str, str]:
        """The device and the precision in which it trains here, for the fit's record."""
        return "cpu", "float64"

    def get_state(self) -> State:
        """What it has learned: by default, the attributes whose names end in `_`."""
        return {name: value for name, value in vars(self).items() if _is_learned(name)}

    def set_state(self, state: State) -> None:
        """Restore what `get_state` gave, in a member that has not been fitted."""
        vars(self).update({name: value for name, value in state.items() if _is_learned(name)})


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("__")
