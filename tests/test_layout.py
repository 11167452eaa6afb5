"""Rules of the layout that import-linter cannot state."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

from affront.cli.app import app

PACKAGE = Path(__file__).parents[1] / "affront"


def type_names(file):
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.ClassDef):
            yield node.name.lstrip("_")
        elif isinstance(node, ast.Assign):
            names = (each.id.lstrip("_") for each in node.targets if isinstance(each, ast.Name))
            yield from (name for name in names if name[0].isupper() and not name.isupper())


def test_a_name_belongs_to_one_type():
    names = Counter(name for file in PACKAGE.rglob("*.py") for name in type_names(file))
    assert names["Task"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_each_command_has_a_module_of_its_name():
    for command in (each.callback for each in app.registered_commands):
        assert command.__module__ == f"affront.cli.{command.__name__}"


def test_predicting_imports_nothing_that_trains(toy_folder, tmp_path):
    (tmp_path / "posts.txt").write_text("what a clown\n")
    code = """
import contextlib, sys, affront.cli.app
with contextlib.suppress(SystemExit):
    affront.cli.app.main(["predict", "posts.txt", "--model", sys.argv[1], "--out", "scored.csv"])
affront.predict("what a clown")
print([name for name in sys.modules if name.startswith("affront.training")])
"""
    printed = subprocess.check_output([sys.executable, "-c", code, toy_folder], cwd=tmp_path)
    assert printed.strip() == b"[]"
    assert (tmp_path / "scored.csv").exists()
