"""The `affront` command, and how it reports trouble."""

import errno
import io
import logging
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated

import typer

import affront
from affront._base.errors import AffrontError, on_command_line
from affront._base.progress import console, log
from affront.cli.ablate import ablate
from affront.cli.adapt import adapt
from affront.cli.annotate import annotate
from affront.cli.audit import audit
from affront.cli.check import check
from affront.cli.commands import OptionsOnce
from affront.cli.compare import compare
from affront.cli.distill import distill
from affront.cli.explain import explain
from affront.cli.export import export
from affront.cli.predict import predict
from affront.cli.run import run
from affront.cli.score import score
from affront.cli.store import store
from affront.cli.study import study
from affront.cli.submit import submit
from affront.reports.escaping import one_line

app = typer.Typer(
    help="Train, score and compare ensembles that detect offensive language.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(predict, explain, audit, check),
    *(run, distill, export, adapt, submit, score),
    *(study, ablate, compare, annotate, store),
):
    app.command(cls=OptionsOnce)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"affront {affront.__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


class _ToConsole(logging.Handler):
    """Prints above the progress bars."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno < logging.WARNING else f"{record.levelname.capitalize()}: "
        # A message may quote a file's name or a label.
        lines = map(one_line, record.getMessage().split("\n"))
        console.print(prefix + "\n".join(lines), soft_wrap=True)


def _own_registrations(arguments: Sequence[str]) -> AbstractContextManager:
    """`--plugin` holds for one command, also in a notebook, where the process lives on."""
    if not any(argument.startswith("--plugin") for argument in arguments):
        return nullcontext()
    from affront.models.registry import own_registrations

    return own_registrations()


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows-1252 console has no emoji.
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = _ToConsole()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    was_on_command_line = on_command_line.set(True)
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with _own_registrations(arguments):
            status = app(arguments or ["--help"], prog_name="affront", standalone_mode=False)
        sys.exit(status or 0)
    except typer.TyperException as error:
        log.error("%s", error.format_message())
        sys.exit(2)
    except AffrontError as error:
        log.error("%s", error)
        sys.exit(2)
    except OSError as error:
        file = error.filename2 or error.filename
        log.error("%s%s.", f"{file}: " if file else "", error.strerror or error)
        if error.errno == errno.ENOSPC:
            log.info("Free some space, or use --out, --store or AFFRONT_CACHE. A rerun resumes.")
        sys.exit(2)
    finally:
        on_command_line.reset(was_on_command_line)
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
