"""Before any weights are downloaded, say which they are and how large."""

from collections.abc import Iterable

from rich.filesize import decimal

from affront._base.progress import log
from affront.recipes.plan import MemberPlan


def announce_downloads(members: Iterable[MemberPlan]) -> None:
    """Log the weights that are missing. A missing extra is reported before any is downloaded."""
    sizes: dict[str, int] = {}
    # A study has each member in many cells, and the Hub is asked for a checkpoint's size.
    for member in {
        (member.notation.kind, repr(member.settings)): member for member in members
    }.values():
        sizes |= member.member_type.weights_to_fetch(member.settings)
    if sizes:
        listed = ", ".join(f"{name} ({decimal(size)})" for name, size in sizes.items())
        log.info("About %s will be downloaded, once: %s.", decimal(sum(sizes.values())), listed)
