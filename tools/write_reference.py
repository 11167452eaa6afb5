"""Write the manual's pages on the commands and the Python API from the code.

    python tools/write_reference.py

A test fails while the committed pages differ from what this writes.
"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import Any

import typer

import affront
from affront.cli.app import app

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
_GENERATED = "<!-- tools/write_reference.py writes this page from the code. Do not edit it. -->"

# The page that says more than a command's help can.
_DETAILS = {
    "predict": "predicting.md#predict",
    "explain": "predicting.md#explain",
    "audit": "predicting.md#audit",
    "check": "data.md#check",
    "run": "runs.md#the-folder-of-a-run",
    "distill": "../how-to/make-a-small-model.md#distill-a-run",
    "export": "../how-to/make-a-small-model.md#export-an-encoder",
    "adapt": "members.md#domain-tuning",
    "submit": "runs.md#submissions",
    "score": "runs.md#scoring-a-file",
    "study": "studies.md#study",
    "ablate": "studies.md#ablate",
    "compare": "studies.md#compare",
    "annotate": "studies.md#annotate",
    "store": "runs.md#the-store",
}
_METHODS = {
    "Model": ["predict", "stream", "submit", "save"],
    "AffrontClassifier": ["fit", "predict", "predict_proba", "save", "load"],
    "Member": [
        "fit",
        "predict_proba",
        "get_state",
        "set_state",
        "resources",
        "capabilities",
        "weights_to_fetch",
    ],
    "Training": ["weighted_targets"],
    "Texts": ["take", "each"],
}

_ABOUT_COMMANDS = """\
This page lists every command with its options, as `affront COMMAND --help` does.
`affront --version` prints the version.

Results go to standard output, and progress goes to standard error. A mistake in the input gets a
message of a line or two, and the exit status 2. It is also a mistake to give two values to an
option that takes one. Three [environment variables](runs.md#environment-variables) apply to all
commands."""
_ABOUT_PYTHON = """\
These names are the whole public API, and each is imported from `affront`. The subpackages are
private, and may change. [Work from Python](../how-to/use-python.md) shows how the parts fit
together, and what may stand in the place of a file."""


def pages() -> dict[Path, str]:
    parts = {"commands.md": _commands_page(), "python.md": _python_page()}
    return {FOLDER / name: "\n\n".join([_GENERATED, *own]) + "\n" for name, own in parts.items()}


def _commands_page() -> Iterator[str]:
    commands = typer.main.get_group(app).commands
    yield from ["# Commands", _ABOUT_COMMANDS]
    rows = [(f"[`{name}`](#{name})", command.help) for name, command in commands.items()]
    yield _table("Command", "What it does", rows)
    for name, command in commands.items():
        context = typer.Context(command)
        usage = " ".join(["affront", name, *command.collect_usage_pieces(context)])
        yield from [f"## {name}", f"{command.help} See also [the details]({_DETAILS[name]})."]
        yield f"```text\n{usage}\n```"
        records = filter(None, (each.get_help_record(context) for each in command.params))
        rows = [(_as_typed(written), _as_sentences(meaning)) for written, meaning in records]
        yield _table("Argument or option", "Meaning", rows)


def _as_typed(written: str) -> str:
    """Without Python's name for an argument's type. A bar would end the table's cell."""
    name, _, value = written.partition(" ")
    if not name.startswith("--"):
        return f"`{name}`"
    if "|" not in value:
        return f"`{written}`"
    *others, last = (f"`{choice}`" for choice in value.strip("<>").split("|"))
    return f"`{name}` with {', '.join(others)} or {last}"


def _as_sentences(meaning: str) -> str:
    meaning = re.sub(r"\[default: (.*?)\]", r"The default is `\1`.", meaning)
    meaning = re.sub(r"\[x>=(.*?)\]", r"It is at least \1.", meaning)
    return " ".join(meaning.replace("[required]", "It is required.").split())


def _table(first: str, second: str, rows: list[tuple[str, Any]]) -> str:
    lines = [f"| {left} | {right} |" for left, right in [(first, second), *rows]]
    return "\n".join([lines[0], "|---|---|", *lines[1:]])


def _python_page() -> Iterator[str]:
    yield from ["# Python API", _ABOUT_PYTHON]
    public = {name: getattr(affront, name) for name in affront.__all__}
    for title, is_listed in [("Functions", inspect.isroutine), ("Classes", inspect.isclass)]:
        yield f"## {title}"
        for name, own in public.items():
            if not is_listed(own):
                continue
            yield from _entry("###", name, own)
            for method in _METHODS.get(name, []):
                yield from _entry("####", f"{name}.{method}", getattr(own, method))


def _entry(level: str, name: str, own: Any) -> Iterator[str]:
    yield f"{level} {'class ' if inspect.isclass(own) else ''}{name}"
    if inspect.isroutine(own):
        yield f"```text\n{_signature(name, own)}\n```"
    summary, *sections = re.split(r"^(\w+)\n-+\n", inspect.getdoc(own), flags=re.MULTILINE)
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        yield f"```pycon\n{body.strip()}\n```" if title == "Examples" else _items(body)


def _signature(name: str, function: Any) -> str:
    """The docstring gives the types in words, so the annotations are left out."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    written = f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"
    return fill(written, 90, subsequent_indent="    ", break_on_hyphens=False)


def _items(section: str) -> str:
    """A section in NumPy's style, where each line that is not indented begins an item."""
    items = []
    for head, body in re.findall(r"^(\S.*)\n?((?:(?: .*)?\n)*)", f"{section}\n", re.MULTILINE):
        names, _, kind = head.partition(" : ")
        paragraphs = [" ".join(part.split()) for part in body.strip().split("\n\n")]
        start = f"- **{_escaped(names)}**" + (f" ({_escaped(kind)})" if kind else "")
        is_a_sentence = head.endswith(".")
        items.append(f"- {head}" if is_a_sentence else f"{start}. " + "\n\n    ".join(paragraphs))
    return "\n".join(item.rstrip() + "\n" * ("\n" in item) for item in items).rstrip()


def _escaped(text: str) -> str:
    return text.replace("*", r"\*")


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8", newline="\n")
