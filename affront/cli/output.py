"""The folder of tables, plots and a page that several commands write."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from affront._base.progress import log

if TYPE_CHECKING:
    from affront.reports.pages import Page


def output_place(out: Path | None, kind: str, name: str) -> Path:
    from affront._base.folders import check_replaceable

    out = out or Path("runs", f"{kind}-{name}")
    check_replaceable(out, kind)
    return out


def publish(page: "Page", out: Path, kind: str) -> None:
    from affront.reports.pages import write_page
    from affront.reports.terminal import print_parts

    write_page(page, out, kind)
    print_parts(page.printed)
    log.info("Wrote %s; open %s", out, out / "report.html")


def publish_run(scores: list[dict[str, Any]], out: Path) -> None:
    from affront.reports.terminal import print_scores

    print_scores(scores)
    log.info("Wrote %s; open %s", out, out / "report.html")
