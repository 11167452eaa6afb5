"""The contract of every member."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from affront._base.state import State
from affront.data.dataset import Task
from affront.data.resampling import Sample
from affront.features.normalised import Normaliser, Preset
from affront.features.texts import Texts
from affront.lexicons.lexicon import Lexicon


class Settings(BaseModel):
    """What a recipe can set on a member. Filled in, it is part of the store's key."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # Settings that say where files lie. The key holds `Member.resources` in their place.
    locations: ClassVar[tuple[str, ...]] = ()
    # Those of them that `fit` reads itself, and not through `prepare`: a cluster is sent these.
    read_by_workers: ClassVar[tuple[str, ...]] = ()

    normaliser: Preset = "nlpr"

    @property
    def unread(self) -> set[str]:
        """The settings that the others leave without effect. They stay out of the key."""
        return set()


def unless(*uses: tuple[bool, *tuple[str, ...]]) -> set[str]:
    """For `Settings.unread`. Each argument is a condition, and the settings that need it."""
    return {name for is_met, *names in uses if not is_met for name in names}


@dataclass(frozen=True, eq=False)
class Training:
    """All that a member may learn from in one fold. Only the fold runner builds one.

    `texts` has each training row once; `labels[task]` is `ABSENT` where the task does not apply.
    `samples[task]` is what the regime drew from them. The `dev_` rows were set aside before that,
    for early stopping and calibration; there are none unless the member `needs_dev`.
    `scratch` is a folder, not yet made, that outlives a killed run: the place for checkpoints.
    `soft` is as in a `Dataset`.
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

    def weighted_targets(self, task: Task) -> np.ndarray:
        """Rows × classes: each row's soft or hard label, times its weight under the regime.

        Zero where the task does not apply, and throughout if the rows show only one class.
        """
        sample = self.samples[task.name].merged()
        targets = np.zeros((len(self.texts), len(task.classes)))
        if len(np.unique(sample.labels)) > 1:
            own = np.eye(len(task.classes))[sample.labels]
            if task.name in self.soft:
                soft = self.soft[task.name][sample.rows]
                own = np.where(np.isnan(soft), own, soft)
            targets[sample.rows] = own * sample.weights[:, None]
        return targets


S = TypeVar("S", bound=Settings)


class Member(Generic[S]):
    """A classifier of texts. Constructors only store arguments; learned attributes end in `_`."""

    settings_type: ClassVar[type[Settings]]
    # Raise this when the same settings and rows would give another model: it voids stored fits.
    version: ClassVar[int] = 1
    needs_dev: ClassVar[bool] = False
    # Such a member is fitted once per fold for all its tasks; any other, once for each task.
    multi_task: ClassVar[bool] = False
    # Fits of such a member run one at a time; the others run side by side, a core each.
    uses_whole_machine: ClassVar[bool] = False

    def __init__(self, settings: S, tasks: tuple[Task, ...], lexicon: Lexicon) -> None:
        self.settings = settings
        self.tasks = tasks
        self.lexicon = lexicon

    @property
    def normaliser(self) -> Normaliser:
        return Normaliser(self.settings.normaliser, self.lexicon)

    @property
    def reads_lexicon(self) -> bool:
        """Other than through the normaliser. If it does, an edited word list voids its fits."""
        return True

    def resources(self) -> dict[str, str]:
        """Digests of the files and weights that training reads, by role.

        Called before any training, so this is where a missing file is fetched or reported.
        """
        return {}

    def frozen_resources(self) -> dict[str, str]:
        """Those of `resources` that the state leaves out, so that predicting needs them too."""
        return {}

    def prepare(self, texts: Texts) -> None:
        """Compute into the pool's memory all that is the same for every fold."""

    def fit(self, training: Training) -> None:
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
        raise NotImplementedError

    def set_state(self, state: State) -> None:
        raise NotImplementedError
