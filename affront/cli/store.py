"""`affront store`."""

import re
from datetime import datetime
from pathlib import Path

from affront._base.errors import AffrontError
from affront.cli import options
from affront.cli.commands import flag, takes

_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400}
_SECONDS |= {f"{n}{s}": _SECONDS[n[0]] for n in ("hour", "day", "week") for s in ("", "s")}
_BYTES = {"b": 1} | {
    prefix + ending: base**power
    for power, prefix in enumerate("kmgt", 1)
    for ending, base in [("", 1000), ("b", 1000), ("ib", 1024)]
}
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) *([a-z]*)")


@takes(
    flag("--older-than AGE", "Delete what was unused for so long, such as 30d."),
    flag("--max-size SIZE", "Delete the longest unused, down to such as 5GB."),
    flag("--dry-run", "Only say what would be deleted."),
    options.STORE,
)
def store(older_than: str | None, max_size: str | None, dry_run: bool, store: Path | None) -> None:
    """Show the store's size by kind, and prune it by age or size."""
    from rich.filesize import decimal

    from affront.reports.report_tables import ReportTable
    from affront.reports.terminal import print_parts
    from affront.store.entries import KINDS_OF_ENTRY, Store
    from affront.store.pruning import delete, entries_to_prune, list_entries

    seconds = _amount(older_than, _SECONDS, "--older-than takes an age such as 12h, 30d or 2w")
    most_bytes = _amount(max_size, _BYTES, "--max-size takes a size such as 500MB or 5GB")
    if store and not store.is_dir():
        raise AffrontError(f"There is no store {store}. Check the path.")
    chosen = Store(store)
    entries = list_entries(chosen)
    if older_than or max_size:
        pruned = entries_to_prune(entries, seconds, most_bytes)
        if not dry_run:
            delete(pruned)
            entries = entries[: len(entries) - len(pruned)]
        size = decimal(sum(entry.size for entry in pruned))
        print(f"{'Would delete' if dry_run else 'Deleted'} {len(pruned):,} entries, {size}.")
    by_kind = {kind: [entry for entry in entries if entry.kind == kind] for kind in KINDS_OF_ENTRY}
    rows = [
        {
            "kind": kind,
            "entries": len(of_kind),
            "size": decimal(sum(entry.size for entry in of_kind)),
        }
        | {"oldest use": str(datetime.fromtimestamp(of_kind[-1].used).date()) if of_kind else ""}
        for kind, of_kind in (by_kind | {"total": entries}).items()
    ]
    print_parts([f"The store is {chosen.folder}", ReportTable("store", "", rows)])


def _amount(written: str | None, units: dict[str, int], advice: str) -> float | None:
    if written is None:
        return None
    match = _AMOUNT.fullmatch(written.strip().lower())
    # A number without a unit is a guess, unless it is 0.
    if not match or (match[2] not in units and (match[2] or float(match[1]))):
        raise AffrontError(f"{advice}, not {written!r}.")
    return float(match[1]) * units.get(match[2], 0)
