import tarfile

import numpy as np
import pytest
import torch

from affront._base.errors import AffrontError
from affront.embeddings.choice import SentenceOptions, sentence_embedding
from affront.embeddings.use import saved_model_folder
from affront.features.texts import Texts


def encoder(location, normaliser):
    return sentence_embedding(SentenceOptions(sentence="U", use_model=str(location)), normaliser)


def test_it_runs_quietly_beside_torch_and_keeps_the_order(use, as_typed, capfd):
    layer = torch.nn.Linear(32, 1)
    # The tiny model sums its words' vectors, so their order makes no difference to it.
    filler = [f"text {number}" for number in range(300)]
    texts = Texts(["you stupid old fool", "", "\ud83d", *filler, "fool old stupid you"])
    vectors = encoder(use, as_typed).transform(texts)
    assert (vectors.shape, vectors.dtype) == ((304, 32), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert np.flatnonzero(vectors @ vectors[0] > 0.999).tolist() == [0, 303]

    layer(torch.from_numpy(vectors)).sum().backward()
    np.testing.assert_allclose(layer.weight.grad[0], vectors.sum(axis=0), atol=1e-3)
    assert capfd.readouterr() == ("", "")


def test_an_address_is_downloaded_once(use, as_typed, server):
    with tarfile.open(server.folder / "4", "w:gz") as archive:
        archive.add(use, ".")
    for _ in range(2):
        assert (
            encoder(f"{server.url}/4", as_typed).resources() == encoder(use, as_typed).resources()
        )
    assert server.requests == ["/4?tf-hub-format=compressed"]


def test_an_archive_is_unpacked_only_within_its_folder(server, monkeypatch, tmp_path):
    (tmp_path / "file").write_text("unwanted")
    with tarfile.open(server.folder / "4", "w:gz") as archive:
        archive.add(tmp_path / "file", "../beside")
    with pytest.raises(AffrontError, match="outside"):
        saved_model_folder(f"{server.url}/4")
    monkeypatch.delattr(tarfile, "data_filter")
    with pytest.raises(AffrontError, match=r"cannot unpack .* safely"):
        saved_model_folder(f"{server.url}/4")


@pytest.mark.usefixtures("use")
def test_bad_locations_are_refused_with_the_cause(as_typed, server, tmp_path):
    (server.folder / "page").write_text("<html></html>")
    for location, cause in [
        (tmp_path, "no saved_model.pb"),
        (f"{server.url}/page", "not a complete model archive"),
        (f"{server.url}/absent", "save it as"),
    ]:
        with pytest.raises(AffrontError, match=cause):
            encoder(location, as_typed).resources()


@pytest.mark.usefixtures("use")
def test_tensorflows_failure_is_two_lines(as_typed, tmp_path):
    (tmp_path / "saved_model.pb").write_text("not a model")
    with pytest.raises(AffrontError, match=r"TensorFlow could not run .*Error") as caught:
        encoder(tmp_path, as_typed).transform(Texts(["you"]))
    assert len(str(caught.value).splitlines()) == 2
