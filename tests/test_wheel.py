import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    # A copy, since a build leaves folders behind, and reuses the lists of files in them.
    skipped = shutil.ignore_patterns("__pycache__", ".*")
    shutil.copytree(ROOT / "affront", tmp_path / "affront", ignore=skipped)
    for name in ["setup.cfg", "pyproject.toml", "README.md", "LICENSE"]:
        shutil.copy(ROOT / name, tmp_path)
    files = {
        path.relative_to(tmp_path).as_posix()
        for path in (tmp_path / "affront").rglob("*")
        if path.is_file()
    }

    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)

    (wheel,) = (tmp_path / "dist").glob("*.whl")
    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("affront/")} == files
