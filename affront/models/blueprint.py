"""A member before it is built, as a job or a saved model holds it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from affront._base.errors import AffrontError
from affront._base.state import State
from affront.data.dataset import Task
from affront.lexicons.lexicon import Lexicon
from affront.models import registry
from affront.models.base import Member, Settings
from affront.models.capabilities import Capabilities
from affront.models.outside.guards import plugin_type
from affront.models.outside.own_code import packed
from affront.models.outside.plugins import Plugin


@dataclass(frozen=True, eq=False)
class Blueprint:
    """All that it takes to construct a member, in any process.

    One from outside brings its `plugin` along, and `identity`, which is the plugin's at the time
    of training.
    """

    kind: str
    settings: Settings
    tasks: tuple[Task, ...]
    lexicon: Lexicon
    plugin: Plugin | None = None
    identity: dict[str, Any] | None = None
    with_context: bool = False

    @property
    def member_type(self) -> type[Member[Any]]:
        return plugin_type(self.plugin) if self.plugin else registry.member_type(self.kind)

    @property
    def capabilities(self) -> Capabilities:
        return self.member_type.capabilities(self.settings)

    def build(self, state: State | None = None) -> Member[Any]:
        member = self.member_type(self.settings, self.tasks, self.lexicon)
        member.with_context = self.with_context
        if state is not None:
            member.set_state(state)
        return member

    @cached_property
    def own_parts(self) -> bytes | None:
        """The plugin and its settings, as they are sent to another process with each fold."""
        if self.plugin is None:
            return None
        try:
            return packed((self.plugin, self.settings), self.plugin.code())
        except Exception as error:
            raise AffrontError(
                f"The member {self.kind} cannot be sent to another process: {error}. "
                "Create that object in `fit`."
            ) from error

    def __getstate__(self) -> dict[str, Any]:
        if self.plugin is None:
            return vars(self)
        return vars(self) | {"plugin": None, "settings": None, "own_parts": self.own_parts}

    def __setstate__(self, state: dict[str, Any]) -> None:
        sent = state.pop("own_parts", None)
        vars(self).update(state)
        if sent:
            from cloudpickle import loads

            vars(self)["plugin"], vars(self)["settings"] = loads(sent)
