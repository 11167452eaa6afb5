"""No command replaces other work by default, nor a file that was edited."""

import json
import os
from pathlib import Path

import pytest

from affront import AffrontError
from affront._base.folders import check_replaceable, output_folder
from tests import toy


def test_a_run_replaces_only_itself_by_default(affront):
    def run(folder):
        options = ["--train", f"{folder}/train.csv", "--task", "a", "--workers", 1]
        assert affront("run", "--member", "word1-L2", *options).status == 0
        return {each.name: (each / "recipe.toml").read_text() for each in Path("runs").iterdir()}

    for seed, name in enumerate("xy"):
        Path(name).mkdir()
        toy.write_table(Path(name, "train.csv"), toy.hierarchy(60, seed))
    first, both = run("x"), run("y")
    assert both == first | {"members-train-2": both["members-train-2"]}
    assert run("x") == run("y") == both


def test_what_an_expert_typed_survives_another_annotate(affront):
    Path("ratings.csv").write_text("id,text,one,two\n1,clown,rude,civil\n2,hello,civil,civil\n")
    command = ["annotate", "ratings.csv", "--rater", "one", "--rater", "two"]
    assert [affront(*command).status for _ in range(2)] == [0, 0]
    (folder,) = Path("runs").iterdir()
    ties = folder / "ties.csv"
    ties.write_bytes(typed := ties.read_bytes().replace(b"rude / civil", b"rude"))
    refused = affront(*command, "--out", folder)
    assert (refused.status, "ties.csv, which has been edited" in refused.err) == (2, True)
    assert "annotation-ratings-2" in affront(*command).err
    assert ties.read_bytes() == typed


def test_an_edit_is_noticed_in_a_folder_of_format_1_too(tmp_path):
    with output_folder(tmp_path / "old", "annotation") as draft:
        (draft / "ties.csv").write_text("id")
    manifest = tmp_path / "old/affront.json"
    manifest.write_text(json.dumps({"kind": "annotation", "format": 1, "files": ["ties.csv"]}))
    check_replaceable(tmp_path / "old", "annotation")
    os.utime(tmp_path / "old/ties.csv", (0, manifest.stat().st_mtime + 60))
    with pytest.raises(AffrontError, match="edited"):
        check_replaceable(tmp_path / "old", "annotation")
