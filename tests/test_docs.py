import re
import shlex
import shutil
from configparser import ConfigParser
from pathlib import Path

import pytest
import typer

from affront._base.folders import FOLDER_FORMAT
from affront.api.classifier import CLASSIFIER_FORMAT
from affront.cli.app import app
from affront.inference.saving import MODEL_FORMAT
from affront.models.registry import KINDS
from affront.recipes.recipe import RECIPE_FORMAT, MemberEntry, Recipe
from affront.training.saved_predictions import PREDICTIONS_FORMAT
from tests import manual, toy
from tools import write_reference

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
TUTORIAL = DOCS / "tutorial.md"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])


def read(page):
    return page.read_text(encoding="utf-8")


def named(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder of a reader who has followed it."""
    folder = tmp_path_factory.mktemp("reader") / "tutorial"
    shutil.copytree(DOCS / "tutorial-files", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AFFRONT_CACHE", str(folder / "cache"))
        manual.follow(TUTORIAL, folder)
    return folder


def test_the_tutorial_prints_what_it_shows_and_ends_in_a_submission(tutorial):
    assert {file.name for file in (tutorial / "answers").iterdir()} == {"tone.zip", "aimed_at.zip"}


def test_the_readme_prints_what_it_shows(tmp_path):
    manual.run("affront run --task a", tmp_path)  # What its example needs of `make run`.
    manual.follow(ROOT / "README.md", tmp_path, skipping="make")
    assert (tmp_path / "runs/comparison-latest/report.html").is_file()


@pytest.mark.manual
@pytest.mark.parametrize("page", sorted({*DOCS.rglob("*.md")} - {TUTORIAL}), ids=named)
def test_a_page_can_be_followed_after_the_tutorial(page, tutorial, tmp_path, monkeypatch):
    folder = shutil.copytree(tutorial, tmp_path / "tutorial")
    monkeypatch.setenv("AFFRONT_CACHE", str(folder / "cache"))
    manual.follow(page, folder)


@pytest.mark.parametrize(
    "shown", ["SVM 0.75 ahead", "RF 0.80 ahead", "last\nSVM 0.80 ahead", "SVM 0.80"]
)
def test_output_that_was_not_printed_is_noticed(shown):
    printed = "first\n SVM   0.801  ahead\nlast\n"
    manual.assert_shown("...\nSVM 0.80 ...\nlast", printed)
    with pytest.raises(AssertionError):
        manual.assert_shown(shown, printed)


def test_even_the_long_commands_have_only_real_options():
    known = typer.main.get_group(app).commands
    inline = (line for page in PAGES for line in re.findall(r"`(affront [a-z][^`]*)`", read(page)))
    in_blocks = (
        command
        for page in PAGES
        for language, _, text in manual.blocks(page)
        for command, _ in manual.commands(language, text)
    )
    typed = [shlex.split(line, comments=True) for line in [*inline, *in_blocks]]
    typed = [words[words.index("affront") + 1 :] for words in typed if "affront" in words]
    assert len(typed) > 80
    for name, *words in typed:
        options = {option for each in known[name].params for option in each.opts}
        assert {word for word in words if word.startswith("--")} <= options, [name, *words]


def test_the_generated_pages_are_up_to_date():
    for page, text in write_reference.pages().items():
        assert read(page) == text, "Run python tools/write_reference.py"


def test_the_reference_has_every_key_of_a_recipe_and_every_kind_of_member():
    words = set(re.findall(r"`\[?(\w+)", read(DOCS / "reference/recipes.md")))
    assert {*Recipe.model_fields, *MemberEntry.model_fields} - words == set()
    members = read(DOCS / "reference/members.md")
    assert [kind for kind in KINDS if f"`{kind}" not in members] == []


def test_the_version_is_the_same_everywhere():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    version = setup["metadata"]["version"]
    assert f"\nversion: {version}\n" in read(ROOT / "CITATION.cff")
    assert re.findall(r"^## (.*)", read(ROOT / "CHANGELOG.md"), re.MULTILINE)[0] == version


@pytest.mark.parametrize(("file", "member"), [("mine.py", "mine"), ("bayes.py", "NB")])
def test_an_example_member_trains_saves_and_predicts(affront, file, member):
    examples = {title: text for _, title, text in manual.blocks(DOCS / "how-to/add-a-member.md")}
    Path(file).write_text(examples[file])
    Path("posts.txt").write_text("stupid idiot they\n")
    toy.write_table(Path("toy.csv"), toy.hierarchy())
    options = ["--train", "toy.csv", "--folds", "2", "--workers", "1", "--out", "mine"]
    assert affront("run", "--plugin", file, "--member", member, *options).status == 0
    printed = affront("predict", "posts.txt", "--plugin", file, "--model", "mine").out
    assert ",GRP," in printed


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("name", ["papers.md", "architecture.md"])
def test_the_code_is_where_the_page_says(name):
    paths = re.findall(r"`(\w+/[\w/-]+\.(?:py|toml))`", read(DOCS / name))
    assert paths
    # A fixture's path begins with its version.
    files = [ROOT / ("tests/formats" if path[0].isdigit() else "affront") / path for path in paths]
    assert [file for file in files if not file.exists()] == []


@pytest.mark.parametrize(
    ("what", "short", "newest"),
    [
        ("Model", "Model", MODEL_FORMAT),
        ("A saved `AffrontClassifier`", "Classifier", CLASSIFIER_FORMAT),
        ("A run's predictions", "Predictions", PREDICTIONS_FORMAT),
        ("Output folder", "Output folder", FOLDER_FORMAT),
        ("Recipe, study spec", "Recipe, spec", RECIPE_FORMAT),
    ],
)
def test_each_version_of_a_stored_format_has_a_line_and_a_fixture(what, short, newest):
    section = read(DOCS / "architecture.md").partition("## Stored formats")[2].partition("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")]
    assert [int(row[2]) for row in rows if len(row) == 3 and row[0] == what] == [newest]
    fixtures = {int(row[1]): row[3] for row in rows if len(row) == 4 and row[0] == short}
    for version in range(2, newest + 1):
        paths = [ROOT / "tests/formats" / path.strip("`") for path in fixtures[version].split(", ")]
        assert [path for path in paths if not path.exists()] == []
