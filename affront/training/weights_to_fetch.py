"""Before any weights are downloaded, say which they are and how large."""

from collections.abc import Iterable

from rich.filesize import decimal

from affront._base.errors import require_extra
from affront._base.progress import log
from affront.embeddings.choice import embeddings_to_fetch
from affront.encoders.hub import checkpoint_to_fetch
from affront.models.finetuning.base import PretrainedSettings
from affront.models.outside.frozen_classifier import FrozenClassifierSettings
from affront.recipes.plan import MemberPlan


def announce_downloads(members: Iterable[MemberPlan]) -> None:
    """Log the weights that are missing. A missing extra is reported before any is downloaded."""
    sizes: dict[str, int] = {}
    # A study has each member in many cells, and the Hub is asked for a checkpoint's size.
    for member in {repr(member.settings): member for member in members}.values():
        settings = member.settings
        sizes |= embeddings_to_fetch(settings)
        has_checkpoint = isinstance(settings, PretrainedSettings | FrozenClassifierSettings)
        if has_checkpoint and "checkpoint" not in settings.unread:
            require_extra("neural", member.notation.kind)
            sizes |= checkpoint_to_fetch(vars(settings)["checkpoint"])
    if sizes:
        listed = ", ".join(f"{name} ({decimal(size)})" for name, size in sizes.items())
        log.info("About %s will be downloaded, once: %s.", decimal(sum(sizes.values())), listed)
