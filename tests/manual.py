"""Follows a page of the manual as a reader would. CONTRIBUTING.md has the conventions."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

_BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
_SKIPPED = re.compile(r"# (long|needs)", re.IGNORECASE)
_DECIMAL = r"[+-]?\d+\.\d+"
# Another processor or version of a library may move a score a little.
_TOLERANCE = 0.02


def blocks(page):
    """The language, the title and the text of each."""
    return _BLOCK.findall(page.read_text(encoding="utf-8"))


def commands(language, text):
    """Each command with the output that is shown for it."""
    if language == "console":
        return [part.partition("\n")[::2] for part in re.split(r"^\$ ", text, flags=re.M)[1:]]
    lines = text.splitlines() if language == "sh" else []
    return [(line, "") for line in lines if not line.startswith("#")]


def follow(page, folder, skipping=()):
    script = ""
    for language, title, text in blocks(page):
        if title:
            (folder / title).write_text(text, encoding="utf-8")
        elif language == "python":
            script += text
        for command, shown in [] if _SKIPPED.match(text) else commands(language, text):
            if not (_SKIPPED.search(command) or command.startswith(skipping)):
                assert_shown(shown, run(command, folder))
    if script:
        (folder / "page.py").write_text(script, encoding="utf-8")
        run("python page.py", folder)


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path, "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}"
    return done.stdout


def assert_shown(shown, printed):
    """Each shown line was printed, in that order."""
    remaining = iter(printed.splitlines())
    for line in shown.splitlines():
        if line.strip(". "):
            assert any(_matches(line, own) for own in remaining), f"{line}\nis not in\n{printed}"


def _matches(shown, printed):
    parts = re.split(f"({_DECIMAL})", " ".join(shown.split()))
    words = (re.escape(part).replace(r"\.\.\.", ".*") for part in parts[::2])
    found = re.fullmatch(f"({_DECIMAL})".join(words), " ".join(printed.split()))
    expected = pytest.approx([float(number) for number in parts[1::2]], abs=_TOLERANCE)
    return bool(found) and [float(number) for number in found.groups()] == expected
