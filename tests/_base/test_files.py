import errno
import subprocess
import sys

import pytest

from affront._base.files import whole_file, whole_folder

KILLED = """
import os, sys
from pathlib import Path
from affront._base.files import whole_folder
with whole_folder(Path(sys.argv[1])) as draft:
    (draft / "half").touch()
    os._exit(9)
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_killed_write_keeps_the_old_folder_and_the_next_clears_up(tmp_path):
    target = tmp_path / "[run]"
    (target / "old").mkdir(parents=True)
    subprocess.run([sys.executable, "-c", KILLED, target])
    assert names(target) == ["old"]
    assert len(names(tmp_path)) > 1
    with whole_folder(target) as draft:
        (draft / "new").touch()
    assert (names(tmp_path), names(target)) == (["[run]"], ["new"])


def test_a_draft_in_use_is_left_alone(tmp_path):
    with whole_file(tmp_path / "out") as slow:
        slow.write_text("slow")
        with whole_file(tmp_path / "out") as fast:
            fast.write_text("fast")
    assert (names(tmp_path), (tmp_path / "out").read_text()) == (["out"], "slow")


def test_a_full_disk_loses_nothing(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match="space"), whole_file(tmp_path / "out") as draft:
        draft.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (names(tmp_path), (tmp_path / "out").read_text()) == (["out"], "old")
