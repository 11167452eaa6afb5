import json
import re
import shutil
import zipfile
from importlib.metadata import version

import numpy as np
import pytest

from affront._base.errors import AffrontError
from affront.data.dataset import Corpus, Task
from affront.reports import run_folder
from affront.reports.run_folder import write_run
from affront.reports.run_page import run_page
from affront.training.running import run_recipe
from tests import toy


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}


def test_scores_and_submissions(toy_run, toy_folder):
    for row in json.loads((toy_folder / "scores.json").read_text()):
        assert list(row)[:6] == ["system", "task", "split", "macro_f1", "low", "high"]
        assert row["low"] <= row["macro_f1"] <= row["high"]
    for task in toy_run.plan.tasks:
        archive = zipfile.ZipFile(toy_folder / f"submissions/held_{task.name}.zip")
        rows = dict(
            line.split(",") for line in archive.read(archive.namelist()[0]).decode().split()
        )
        assert list(rows) == toy_run.corpus.tests[0].ids
        assert set(rows.values()) == set(task.classes)


def test_the_page_stands_alone(toy_folder):
    page = (toy_folder / "report.html").read_text()
    assert not re.search(r'<script|<link|src="(?!data:)|href=|url\(', page)
    assert all(words in page for words in ("Precision", "as OFF", "→", "Seconds", "majority"))


def test_users_names_stay_text_on_the_page(store):
    task = Task("<b>mood", ("<script>alert(1)</script>", "a&b"))
    rows = toy.dataset(toy.hierarchy(30).texts, np.arange(30) % 2, task)
    page = run_page(run_recipe(toy.recipe({"notation": "SVM", "name": "<u>"}), Corpus(rows), store))
    assert not re.search("<script|<b>|<u>", page)
    assert "&lt;script&gt;" in page


def test_a_failed_write_leaves_the_earlier_run_whole(toy_run, toy_folder, tmp_path, monkeypatch):
    folder = shutil.copytree(toy_folder, tmp_path / "run")

    def full_disk(run):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(run_folder, "run_page", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_run(toy_run, folder)
    assert contents(folder) == contents(toy_folder)
    assert list(tmp_path.iterdir()) == [folder]


def test_a_run_replaces_a_run_but_never_the_users_files(toy_run, toy_folder, tmp_path):
    folder = shutil.copytree(toy_folder, tmp_path / "run")
    write_run(toy_run, folder)
    (folder / "notes.md").write_text("mine")
    with pytest.raises(AffrontError, match=r"holds notes\.md"):
        write_run(toy_run, folder)
    assert (folder / "notes.md").read_text() == "mine"


def test_each_fit_has_its_versions_device_and_precision(toy_folder):
    fits = json.loads((toy_folder / "fits.json").read_text())
    assert len({(fit["member"], fit["task"], fit["fold"]) for fit in fits}) == len(fits) == 18
    assert {(fit["device"], fit["precision"]) for fit in fits} == {("cpu", "float64")}
    assert {fit["versions"]["scikit-learn"] for fit in fits} == {version("scikit-learn")}


def test_the_scores_are_typeset(toy_run, toy_folder):
    figure = "{macro_f1:.3f} ({low:.3f} to {high:.3f})".format_map(toy_run.scores[-1])
    assert f"{figure} |\n" in (toy_folder / "scores.md").read_text()
    assert f"{figure} \\\\\n\\bottomrule" in (toy_folder / "scores.tex").read_text()


@pytest.mark.filterwarnings("error::UserWarning:matplotlib")
@pytest.mark.parametrize(("n_classes", "heading"), [(11, "as K"), (50, "Most often taken for")])
def test_the_page_holds_many_classes_with_long_names(store, n_classes, heading):
    task = Task("kind", tuple(f"{n:02} a class with a rather long name" for n in range(n_classes)))
    labels = np.arange(6 * n_classes) % n_classes
    rows = toy.dataset([f"{row} word{label}" for row, label in enumerate(labels)], labels, task)
    page = run_page(run_recipe(toy.recipe("word1-L2"), Corpus(rows), store))
    assert heading in page
    assert "as 00 a class" not in page
