import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

from affront._base.errors import AffrontError
from affront.embeddings import elmo as elmo_module
from affront.embeddings.bilm import BiLM
from affront.embeddings.elmo import Elmo
from affront.features.texts import Texts


@pytest.fixture(scope="module")
def toy(shared):
    return shared / "data" / "elmo_toy"


def embed(toy, sentences):
    model = BiLM(toy / "options.json", toy / "lm_weights.hdf5", torch.device("cpu"))
    return dict(model.embed(sentences))


def test_the_top_layer_agrees_with_allennlp(toy):
    # Only each stream's first sentence starts from a zero state there.
    streams = json.loads((toy / "sentences.json").read_text(encoding="utf-8"))
    layers = embed(toy, [stream[0].split() for stream in streams])
    assert len(layers) == 3
    for stream, ours in layers.items():
        with h5py.File(toy / f"lm_embeddings_{stream}.hdf5") as file:
            np.testing.assert_allclose(ours[:, 2], np.hstack(file["0"][...]), atol=1e-4, rtol=0)


def test_the_character_encoder_agrees_with_allennlp(toy):
    words = (toy / "vocab_test.txt").read_text(encoding="utf-8").split()
    with h5py.File(toy / "elmo_token_embeddings.hdf5") as file:
        expected = file["embedding"][...]
    # Typed in a text, the boundary tokens are plain words to us.
    plain = [row for row, word in enumerate(words) if word not in ("<S>", "</S>")]
    ours = embed(toy, [words])[0][plain, 0]
    np.testing.assert_allclose(ours, np.tile(expected[plain], 2), atol=1e-4, rtol=0)


def test_each_direction_sees_only_its_own_side(elmo, as_typed):
    first, second = Elmo(elmo, as_typed, 9).transform(Texts(["so you fool", "so you star"]))
    np.testing.assert_allclose(first[1, :, :16], second[1, :, :16], atol=1e-3)
    assert np.abs(first[1, 1:, 16:] - second[1, 1:, 16:]).max() > 5e-3


def test_the_official_files_are_downloaded_once(elmo, as_typed, server, monkeypatch):
    monkeypatch.setattr(elmo_module, "OFFICIAL_URL", server.url)
    for file in Path(elmo).iterdir():
        shutil.copy(file, server.folder / f"elmo_2x4096_512_2048cnn_2xhighway_{file.name}")
    official = Elmo(None, as_typed, 9)
    assert official.resources() == Elmo(elmo, as_typed, 9).resources()
    assert official.transform(Texts(["you fool"]))[0].shape == (2, 3, 32)
    assert len(server.requests) == 2


def test_a_folder_without_the_files_is_refused(as_typed, tmp_path):
    with pytest.raises(AffrontError, match="not an ELMo folder"):
        Elmo(str(tmp_path), as_typed, 9).resources()


@pytest.mark.parametrize("name", ["weights.hdf5", "options.json"])
def test_a_cut_file_is_refused(elmo, as_typed, tmp_path, name):
    shutil.copytree(elmo, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:100])
    with pytest.raises(AffrontError, match="Cannot read ELMo"):
        Elmo(str(tmp_path), as_typed, 9).transform(Texts(["you"]))
