import io
import tarfile

import pytest

from affront._base.archives import unpack_tar


def write_tar(path, *entries):
    with tarfile.open(path, "w:gz") as archive:
        for name, kind in entries:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.mode = kind, "../beside", 0o4777
            content = name.encode() if kind == tarfile.REGTYPE else b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def test_files_and_folders_come_out_without_the_archives_permissions(tmp_path):
    entries = [(".", tarfile.DIRTYPE), ("./empty", tarfile.DIRTYPE), ("a/b", tarfile.REGTYPE)]
    unpack_tar(write_tar(tmp_path / "a.tgz", *entries), tmp_path / "out")
    assert (tmp_path / "out/empty").is_dir()
    assert (tmp_path / "out/a/b").read_text() == "a/b"
    assert not (tmp_path / "out/a/b").stat().st_mode & 0o4111


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("../beside", tarfile.REGTYPE, "outside"),
        ("{root}/beside", tarfile.REGTYPE, "outside"),
        ("link", tarfile.SYMTYPE, "a link"),
        ("link", tarfile.LNKTYPE, "a link"),
        ("pipe", tarfile.FIFOTYPE, "a device"),
        ("file/below", tarfile.REGTYPE, "both a file and a folder"),
    ],
)
def test_any_other_entry_is_refused(tmp_path, name, kind, cause):
    entries = [("file", tarfile.REGTYPE), (name.format(root=tmp_path), kind)]
    with pytest.raises(tarfile.TarError, match=cause):
        unpack_tar(write_tar(tmp_path / "a.tgz", *entries), tmp_path / "out")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.tgz", "file", "out"]
