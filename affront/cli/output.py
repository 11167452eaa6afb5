"""Where a command's folder goes, and the tables, plots and page that several commands write."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from affront._base.files import digest
from affront._base.folders import check_replaceable, check_writable, note_origin, unused_folder
from affront._base.progress import log

if TYPE_CHECKING:
    from affront.api.runs import Run
    from affront.reports.pages import Page


class Output:
    """The folder that `--out` names, or a default one. It is checked before any work is done."""

    def __init__(self, out: Path | None, kind: str, within: Path = Path("runs")) -> None:
        self.out, self.kind, self.within = out, kind, within
        if out:
            check_replaceable(out, kind)
        else:
            check_writable(within)

    @contextmanager
    def folder(self, name: str, *inputs: object) -> Iterator[Path]:
        """Yield the folder to write. A default one that other `inputs` made is left as it is."""
        if self.out:
            yield self.out
            return
        default = self.within / name
        origin = digest([*map(_as_text, inputs)]) if inputs else None
        if (folder := unused_folder(default, self.kind, origin)) != default:
            log.warning("%s holds other or edited work, so this goes into %s.", default, folder)
        yield folder
        note_origin(folder, origin)

    def publish(self, page: "Page", name: str, *inputs: object) -> Path:
        from affront.reports.pages import write_page
        from affront.reports.terminal import print_parts

        with self.folder(f"{self.kind}-{name}", *inputs) as folder:
            write_page(page, folder, self.kind)
        print_parts(page.printed)
        log.info("Wrote %s; open %s", folder, folder / "report.html")
        return folder

    def publish_run(self, run: "Run") -> None:
        from affront.api.runs import run_name, run_source
        from affront.reports.terminal import print_scores
        from affront.training.running import FinishedRun

        finished = run_source(run)
        assert isinstance(finished, FinishedRun)
        with self.folder(run_name(run), finished.plan.to_toml(), run.scores) as folder:
            # A folder that was named has been written by the function that made the run.
            if not self.out:
                run.save(folder)
        print_scores(run.scores)
        log.info("Wrote %s; open %s", folder, folder / "report.html")


def _as_text(value: object) -> object:
    """A file stands for the place where it lies, however its path was typed."""
    if isinstance(value, list | tuple):
        return [*map(_as_text, value)]
    is_path = isinstance(value, str | Path) and os.path.exists(value)  # noqa: PTH110
    return str(Path(str(value)).resolve() if is_path else value)
