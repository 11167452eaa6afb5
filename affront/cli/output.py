"""The folder of tables, plots and a page that several commands write."""

from pathlib import Path
from typing import TYPE_CHECKING

from affront._base.progress import log

if TYPE_CHECKING:
    from affront.reports.findings import Findings


def output_place(out: Path | None, kind: str, name: str) -> Path:
    from affront._base.folders import check_replaceable

    out = out or Path("runs", f"{kind}-{name}")
    check_replaceable(out, kind)
    return out


def publish(findings: "Findings", out: Path, kind: str) -> None:
    from affront.reports.findings import write_findings
    from affront.reports.terminal import print_parts

    write_findings(findings, out, kind)
    print_parts(findings.printed)
    log.info("Wrote %s; open %s", out, out / "report.html")
