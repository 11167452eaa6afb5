"""A member before it is built, as a job or a saved model holds it."""

from dataclasses import dataclass
from typing import Any

from affront._base.state import State
from affront.data.dataset import Task
from affront.lexicons.lexicon import Lexicon
from affront.models.base import Member, Settings
from affront.models.registry import member_type


@dataclass(frozen=True, eq=False)
class Blueprint:
    """All that it takes to construct a member."""

    kind: str
    settings: Settings
    tasks: tuple[Task, ...]
    lexicon: Lexicon

    def build(self, state: State | None = None) -> Member[Any]:
        member = member_type(self.kind)(self.settings, self.tasks, self.lexicon)
        if state is not None:
            member.set_state(state)
        return member
