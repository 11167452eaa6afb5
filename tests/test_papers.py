"""The papers' own recipes and studies from end to end, on the sample.

No setting names any weights. Tiny ones in the official formats lie where the real ones would.
"""

import tarfile
import tomllib
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import affront
from affront.corpora.datasets import load_corpus
from tests import tiny, toy

SPECS = Path(affront.__file__).parent / "studies" / "specs"
ELMO = "elmo_2x4096_512_2048cnn_2xhighway"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not find_spec("tensorflow_hub"):
        pytest.skip("the extra `use` is not installed")
    folder, built = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("built")
    for name in ("fasttext", "use"):
        (folder / name).mkdir()
    with zipfile.ZipFile(folder / "fasttext/wiki-news-300d-1M.vec.zip", "w") as archive:
        archive.write(tiny.tiny_vectors(built), "wiki-news-300d-1M.vec")
    with tarfile.open(folder / "use/universal-sentence-encoder-4.tar.gz", "w:gz") as archive:
        archive.add(tiny.tiny_use(built / "use"), ".")
    for file in list(tiny.tiny_elmo(folder / "elmo").iterdir()):
        file.rename(file.with_name(f"{ELMO}_{file.name}"))
    # A folder comes before the checkpoint of that name on Hugging Face.
    tiny.tiny_gpt(folder / "openai-community/openai-gpt")
    tiny.tiny_bert(folder / "google-bert/bert-base-uncased")

    texts = load_corpus("sample").train.texts[:120]
    for file, column, classes in [
        ("hateval.csv", "HS", ["0", "1"]),
        ("waseem.csv", "label", ["none", "racism", "sexism"]),
    ]:
        rows = ([row, text, classes[row % len(classes)]] for row, text in enumerate(texts))
        toy.write_rows(folder / file, [["id", "text", column], *rows])
    return folder


@pytest.fixture(autouse=True)
def _among_the_weights(_own_cache, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("AFFRONT_DATA", str(folder))
    # One store for all, so that TensorFlow starts seldom.
    monkeypatch.setenv("AFFRONT_CACHE", str(folder / "cache"))


def members_by_task(run):
    found = {}
    for row in run.scores:
        if row["split"] == "oof" and row["system"] not in ("ensemble", "majority"):
            found.setdefault(row["task"], set()).add(row["system"])
    return found


def test_nlpr_trains_saves_and_predicts_on_olids_tasks(tmp_path):
    run = affront.run("nlpr", folds=2, settings={"epochs": 1, "trees": 5}, workers=1)
    assert members_by_task(run) == {
        "a": {"GPT", "RF", "RF+U", "T+EL", "T+CO+U"},
        "b": {"RF", "RF+U"},
        "c": {"GPT", "RF", "T+EL", "T+CO+U"},
    }
    run.save(tmp_path / "run")
    answer = affront.load(tmp_path / "run").predict("what a clown")
    assert answer["a_NOT"] + answer["a_OFF"] == pytest.approx(1)


def test_nlpr_trains_on_hatevals_task():
    settings = {"epochs": 1, "trees": 5}
    run = affront.run("nlpr", train="hateval.csv", folds=2, settings=settings, workers=1)
    assert members_by_task(run) == {"hs": {"GPT", "RF", "RF+U", "T+EL", "T+CO+U", "T+EL+U+F"}}


@pytest.mark.parametrize(
    ("name", "cells"),
    [("nlpr-table5", 16), ("nlpr-table9", 48), ("nlpr-normalising", 4), ("guir-table1", 21)],
)
def test_a_study_scores_every_cell(name, cells):
    spec = tomllib.loads((SPECS / f"{name}.toml").read_text(encoding="utf-8"))
    spec |= {"train": "sample", "folds": 2, "adapt": {"max_texts": 64}}
    for grid in spec.get("grids", [spec]):
        if grid is not spec and "train" in grid:
            grid["train"] = ["hateval.csv", "waseem.csv"]
        if grid.get("members") != ["RF"]:
            grid["settings"] = {"epochs": [1]}
    tables = affront.study(spec, workers=1)
    assert [row["error"] for row in tables["cells"]] == [None] * cells
    assert tables["contrasts"]
