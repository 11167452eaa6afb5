import email
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
SKIPPED = shutil.ignore_patterns("__pycache__", ".*")


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since a build leaves folders behind, and reuses the lists of files in them."""
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "affront", folder / "affront", ignore=SKIPPED)
    for name in ["setup.cfg", "pyproject.toml", "README.md", "LICENSE"]:
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = (source / "dist").glob("*.whl")
    folder = tmp_path_factory.mktemp("installed")
    with ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_the_wheel_holds_every_file_of_the_package(source, installed):
    assert files_under(installed / "affront") == files_under(source / "affront")


@pytest.fixture
def required(installed):
    (metadata,) = installed.glob("*.dist-info/METADATA")
    return email.message_from_bytes(metadata.read_bytes()).get_all("Requires-Dist")


def test_the_plain_install_gets_a_tokenizers_that_can_run_the_default_model(required):
    (tokenizers,) = (each for each in map(Requirement, required) if each.name == "tokenizers")
    assert list(tokenizers.specifier.filter(["0.23.3", "1.0.0"])) == ["0.23.3"]


def test_the_plain_install_asks_for_no_heavy_library(required):
    heavy = [line for line in required if line.startswith(("torch", "tensorflow", "ray", "transf"))]
    assert heavy
    assert all("extra ==" in line for line in heavy)


def test_run_and_predict_work_from_the_wheel_outside_the_checkout(installed, tmp_path):
    def python(*arguments):
        places = {"PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1"}
        options = {"cwd": tmp_path, "env": os.environ | places, "input": "you stupid idiot\n"}
        return subprocess.check_output([sys.executable, *arguments], text=True, **options)

    assert python("-c", "import affront; print(affront.__file__)").startswith(str(installed))
    python("-m", "affront", "run", "--member", "SVM+F", "--task", "a", "--out", "mine")
    for model in ([], ["--model", "mine"]):
        assert python("-m", "affront", "predict", "-", *model).splitlines()[1].startswith("1,OFF,")
