import json
import shutil

import numpy as np
import pytest

from affront._base.errors import AffrontError
from affront.inference.saving import load_model
from affront.training.saved_predictions import load_predictions


@pytest.fixture
def copy(toy_folder, tmp_path):
    return shutil.copytree(toy_folder / "model", tmp_path / "model")


def test_a_moved_model_repeats_the_runs_test_predictions(toy_run, copy):
    decisions = load_model(copy).decide(toy_run.corpus.tests[0].texts)
    for tested in (each for each in toy_run.predictions if each.split == "test"):
        found = decisions[tested.task.name]
        assert found.probabilities == pytest.approx(tested.ensemble.probabilities, abs=1e-6)
        assert np.array_equal(found.labels, tested.ensemble.labels)
    assert {file.suffix for file in copy.rglob("*.*")} == {".json", ".safetensors"}


def test_recorded_predictions_come_back_whole(toy_run, toy_folder):
    for saved, made in zip(
        load_predictions(toy_folder).predictions, toy_run.predictions, strict=True
    ):
        assert (saved.task, saved.members, saved.rows.ids) == (
            made.task,
            made.members,
            made.rows.ids,
        )
        assert np.array_equal(saved.votes, made.votes)
        assert np.array_equal(saved.gold, made.gold)


@pytest.mark.parametrize(
    "file", ["model.json", "members/0/fold-1/arrays.safetensors", "lexicon/state.json"]
)
def test_a_truncated_file_is_reported(copy, file):
    (copy / file).write_bytes((copy / file).read_bytes()[:-5])
    with pytest.raises(AffrontError, match="damaged"):
        load_model(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    manifest = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(AffrontError, match=r"format 99.*Upgrade"):
        load_model(copy)


def edit_member(folder, **changes):
    manifest = json.loads((folder / "model.json").read_text())
    manifest["members"][0] |= changes
    (folder / "model.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("changes", [{"kind": "os:system"}, {"folds": 10**12}, {"tasks": None}])
def test_a_forged_manifest_is_reported(copy, changes):
    edit_member(copy, **changes)
    with pytest.raises(AffrontError, match="damaged"):
        load_model(copy)


def test_a_link_is_not_followed(copy, tmp_path):
    (copy / "lexicon").rename(tmp_path / "outside")
    (copy / "lexicon").symlink_to(tmp_path / "outside")
    with pytest.raises(AffrontError, match="nothing outside its folder"):
        load_model(copy)


@pytest.mark.parametrize("location", ["https://example.org/use", "model/use", "{}/use"])
def test_a_model_cannot_bring_a_tensorflow_program(copy, location):
    edit_member(copy, settings={"sentence": "U", "use_model": location.format(copy)})
    with pytest.raises(AffrontError, match="would run the TensorFlow program"):
        load_model(copy)


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: manifest["tasks"][0]["classes"].reverse(),
        lambda manifest: manifest["tasks"][1].update(parent=["a", "NOT"]),
        lambda manifest: manifest["members"][0]["settings"].update(normaliser="none"),
        lambda manifest: manifest.update(format=1),
    ],
    ids=["classes", "parent", "setting", "format"],
)
def test_the_manifest_is_within_the_checksum_but_its_layout_is_not(copy, edit):
    manifest = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(manifest, sort_keys=True))
    assert load_model(copy).tasks[0].classes == ("NOT", "OFF")
    edit(manifest)
    (copy / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(AffrontError, match="damaged"):
        load_model(copy)


def test_the_place_of_frozen_weights_may_be_edited(copy):
    settings = json.loads((copy / "model.json").read_text())["members"][0]["settings"]
    edit_member(copy, settings=settings | {"sentence_encoder": "moved"})
    assert load_model(copy).members[0].blueprint.settings.sentence_encoder == "moved"
