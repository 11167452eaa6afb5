import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from affront import predict
from affront.inference.saving import save_model
from affront.models import registry
from affront.recipes import notation
from affront.training.experiment import run_recipe
from tests import toy

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


def test_the_example_member_trains_saves_and_predicts(monkeypatch, store, tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", read(ROOT / "docs/extending.md"), re.DOTALL)
    module = ModuleType("bayes")
    monkeypatch.setitem(sys.modules, "bayes", module)
    exec(code, vars(module))
    monkeypatch.setitem(registry.KINDS, "NB", "bayes:Bayes")
    monkeypatch.setitem(notation._PARTS, "NB", {})
    run = run_recipe(toy.recipe({"notation": "NB", "smoothing": 0.5}), toy.corpus(), store)
    save_model(run.model, tmp_path / "model")
    assert predict("stupid idiot they", tmp_path / "model")["c"] == "GRP"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("name", ["papers.md", "architecture.md"])
def test_the_code_is_where_the_page_says(name):
    paths = re.findall(r"`(\w+/[\w/-]+\.(?:py|toml))`", read(ROOT / "docs" / name))
    assert paths
    assert [path for path in paths if not (ROOT / "affront" / path).exists()] == []
