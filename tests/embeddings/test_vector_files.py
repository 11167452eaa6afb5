import tracemalloc
import zipfile

import fasttext
import numpy as np
import pytest
from sklearn.preprocessing import normalize

from affront._base.errors import AffrontError
from affront._base.files import path_digest
from affront.embeddings import vector_files as pretrained
from affront.embeddings.vector_files import PretrainedSource, read_vectors
from affront.features.texts import Texts

VEC = "5 2\nParis 1 2 \nYou 3 4\r\nyou 5 6\nPARIS 7 8\nnon\u00a0breaking 9 -1e-1"


def write(path, text):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("inner.vec", text)
    else:
        path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("name", ["words.vec", "words.vec.zip"])
@pytest.mark.parametrize("block", [3, 1000])
def test_the_exact_spelling_wins_and_then_the_most_frequent(tmp_path, monkeypatch, name, block):
    monkeypatch.setattr(pretrained, "_BYTES_PER_READ", block)
    words = ["you", "paris", "PARIS", "non\u00a0breaking", "absent"]
    table = read_vectors(write(tmp_path / name, VEC), set(words))
    np.testing.assert_allclose(table.of(words), [[5, 6], [1, 2], [7, 8], [9, -0.1], [0, 0]])
    assert [word in table for word in words] == [True, True, True, True, False]


def test_a_large_file_is_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "_BYTES_PER_READ", 10_000)
    rows = "".join(f"w{number}{' 0.25' * 100}\n" for number in range(10_000))
    path = write(tmp_path / "large.vec", f"10000 100\n{rows}")
    tracemalloc.start()
    table = read_vectors(path, {"w9999"})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert table.of(["w9999"]).sum() == 25
    assert peak < path.stat().st_size / 20


@pytest.fixture(params=[(1, 4), (3, 6), (0, 0)], ids=str)
def model(request, tmp_path):
    corpus = write(tmp_path / "corpus.txt", "you are a naïve fool 🙃 __label__x\n" * 20)
    shortest, longest = request.param
    model = fasttext.train_unsupervised(
        str(corpus), dim=6, bucket=500, minn=shortest, maxn=longest, thread=1, verbose=0
    )
    model.save_model(str(tmp_path / "model.bin"))
    return model


def test_a_bin_file_gives_the_directions_that_fasttext_gives(model, tmp_path):
    words = ["you", "a", "naïve", "🙃", "</s>", "foolish", "naïveté", "жук"]
    table = read_vectors(tmp_path / "model.bin", set(words))
    # Some builds of fastText give unit vectors, and only the direction is ever used.
    expected = normalize([model[word] for word in words])
    np.testing.assert_allclose(normalize(table.of(words)), expected, atol=1e-5)
    assert [word for word in words if word not in table] == ["foolish", "naïveté", "жук"]


def with_version(path, version):
    content = path.read_bytes()
    path.write_bytes(content[:4] + version.to_bytes(4, "little") + content[8:])
    return path


@pytest.mark.parametrize("version", [11, 12])
def test_only_a_newer_classifier_has_subwords(tmp_path, as_typed, version):
    corpus = write(tmp_path / "corpus.txt", "__label__x you fool\n__label__y nice day\n" * 5)
    path = tmp_path / "model.bin"
    options = {"dim": 6, "bucket": 500, "minn": 2, "maxn": 4, "thread": 1, "verbose": 0}
    fasttext.train_supervised(str(corpus), **options).save_model(str(path))
    model = fasttext.load_model(str(with_version(path, version)))
    words = ["you", "fool", "foolish"]
    found = read_vectors(path, set(words)).of(words)
    np.testing.assert_allclose(normalize(found), normalize([model[w] for w in words]), atol=1e-5)
    assert found[2].any() == (version == 12)
    # Models that were saved with the subwords of version 11 hold the file's plain digest.
    resources = PretrainedSource(str(path), as_typed).resources()
    assert (resources["vectors"] == path_digest(path)) == (version == 12)

    with pytest.raises(AffrontError, match="version 13"):
        read_vectors(with_version(path, 13), {"you"})


@pytest.mark.parametrize("kept", [0, 20, 100, 300])
def test_a_cut_bin_file_is_refused(model, tmp_path, kept):
    path = tmp_path / "model.bin"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(AffrontError, match="Cannot read word vectors"):
        read_vectors(path, {"you"})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.vec", "", "first line"),
        ("a.vec", "you 1 2\n", "first line"),
        ("a.vec", "3 2\nyou 1 2\n", "ends after 1 of its 3 words"),
        ("a.vec", "1 3\nyou 1 2\n", "'you' does not hold 3"),
        ("a.vec", "1 2\nyou 1 nan\n", "finite"),
        ("a.bin", "some text " * 20, "not a fastText model"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(AffrontError, match=cause):
        read_vectors(write(tmp_path / name, text), {"you"})


def test_the_official_file_is_downloaded_once(server, monkeypatch, as_typed):
    monkeypatch.setattr(pretrained, "OFFICIAL_URL", f"{server.url}/1M.vec.zip")
    source = PretrainedSource("official", as_typed)
    with pytest.raises(AffrontError, match=r"Get .*/1M.vec.zip and save it as .*300d-1M.vec.zip"):
        source.resources()

    server.requests.clear()
    served = write(server.folder / "1M.vec.zip", VEC)
    assert source.resources() == PretrainedSource(str(served), as_typed).resources()
    assert source.read(Texts(["you"])).of(["you"]).tolist() == [[5, 6]]
    assert server.requests == ["/1M.vec.zip"]
