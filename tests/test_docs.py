import re
from pathlib import Path

import pytest

from tests import toy

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(("place", "member"), [(0, "mine"), (1, "NB")])
def test_an_example_member_trains_saves_and_predicts(affront, place, member):
    examples = re.findall(r"```python\n(.*?)```", read(ROOT / "docs/extending.md"), re.DOTALL)
    Path("mine.py").write_text(examples[place])
    Path("posts.txt").write_text("stupid idiot they\n")
    toy.write_table(Path("toy.csv"), toy.hierarchy())
    options = ["--train", "toy.csv", "--folds", "2", "--workers", "1", "--out", "mine"]
    assert affront("run", "--plugin", "mine.py", "--member", member, *options).status == 0
    printed = affront("predict", "posts.txt", "--plugin", "mine.py", "--model", "mine").out
    assert ",GRP," in printed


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
