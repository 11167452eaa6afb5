import pytest

from affront._base.errors import AffrontError
from affront.labels.known import HATEVAL_TASKS, OLID_TASKS
from affront.models.registry import ENTRY_KEYS
from affront.recipes.notation import parse_notation
from affront.recipes.overrides import override
from affront.recipes.plan import make_plan
from affront.recipes.recipe import MemberEntry, load_recipe
from tests import toy


def ensembles(name, tasks=OLID_TASKS):
    plan = make_plan(load_recipe(name), tasks)
    return {
        task.name: {m.name: m.regimes[task.name] for m in plan.members if task.name in m.regimes}
        for task in tasks
    }


def test_nlpr_has_the_ensembles_of_its_paper():
    found = ensembles("nlpr") | ensembles("nlpr", HATEVAL_TASKS[:1])
    assert list(found["a"]) == ["GPT", "RF", "RF+U", "T+EL", "T+CO+U"]
    assert list(found["b"]) == ["RF", "RF+U"]
    assert found["c"] == {"GPT": "unb", "RF": "balanced", "T+EL": "balanced", "T+CO+U": "unb"}
    assert list(found["hs"]) == [*found["a"], "T+EL+U+F"]


def test_guir_has_the_systems_of_its_paper_and_stand_ins_carry_their_names():
    found = ensembles("guir")
    assert (list(found["a"]), list(found["c"])) == (["BERT+Twd+Lt"], ["BERT+Tkn+Twd"])
    assert len(found["b"]) == 1 + 10
    assert list(ensembles("guir-lite")["a"]) == ["BERT+Twd+Lt (distilbert-base-uncased)"]
    assert not any("+U" in name or "+EL" in name for name in ensembles("nlpr-lite")["a"])


@pytest.mark.parametrize(
    ("written", "canonical"),
    [(" t + co+u ", "T+CO+U"), ("lstm", "LSTM+FT"), ("msvm-l1", "mSVM-L1")],
)
def test_notation_ignores_case_and_spaces(written, canonical):
    assert parse_notation(written)[0].text == canonical


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('members = ["SMV"]', "Unknown member 'SMV'. Did you mean 'SVM'?"),
        ('members = ["RF+EL"]', "Choose from: +U, +S, +F"),
        ('members = ["T+FT+EL"]', "cannot take both +FT and +EL"),
        ('members = ["RF", "rf"]', "Two systems of task 'a' are called 'RF'"),
        ('members = "RF"', "members takes a list"),
        ("folds = 5", "'members' is missing"),
        ('members = ["RF"]\nregim = "unb"', "Did you mean 'regime'?"),
        ('members = ["RF"]\nregime = "balance"', "Did you mean 'balanced'?"),
        ('members = ["RF"]\ntasks = ["d"]', "Unknown task 'd'. Choose from: a, b, c."),
        ('members = ["RF"]\nformat = 99', "format cannot be 99"),
        ('members = [{notation = "RF", tree = 5}]', "Did you mean 'trees'?"),
        ('members = [{notation = "RF", trees = 0}]', "trees cannot be 0"),
        ('members = [{notation = "RF", tasks = ["a"]}]', "covers the task 'b'"),
        ('members = [{notation = "RF", features = true}]', "Unknown setting of RF 'features'"),
        ("members = [", "is not TOML"),
    ],
)
def test_a_wrong_recipe_is_refused_with_its_cause(tmp_path, toml, message):
    (tmp_path / "mine.toml").write_text(toml)
    with pytest.raises(AffrontError) as error:
        make_plan(load_recipe(tmp_path / "mine.toml"), OLID_TASKS)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "name",
    [
        "quick",
        "best",
        "best-large",
        "best-multilingual",
        "best-hateval",
        "nlpr",
        "nlpr-lite",
        "guir",
        "guir-lite",
    ],
)
def test_the_filled_in_recipe_gives_the_same_plan(name, tmp_path):
    plan = make_plan(load_recipe(name), OLID_TASKS)
    (tmp_path / "filled.toml").write_text(plan.to_toml())
    again = make_plan(load_recipe(tmp_path / "filled.toml"), OLID_TASKS)
    assert again.to_toml() == plan.to_toml()
    assert [m.settings for m in again.members] == [m.settings for m in plan.members]


def test_files_are_found_beside_the_recipe(tmp_path):
    (tmp_path / "mine.txt").write_text("clown\n")
    (tmp_path / "r.toml").write_text('members = ["RF"]\n[lexicon]\nlists = ["mine.txt"]')
    assert load_recipe(tmp_path / "r.toml").lexicon.lists == (str(tmp_path / "mine.txt"),)


def test_a_setting_reaches_the_members_that_have_it_or_the_one_that_is_named():
    recipe = override(
        toy.recipe("SVM", "SVM+F", "RF"), {"C": 2, "SVM+F.min_texts": 7}, regime="unb"
    )
    plain, featured, forest = make_plan(recipe, OLID_TASKS).members
    assert (plain.settings.C, featured.settings.C) == (2, 2)
    assert [m.settings.min_texts for m in (plain, featured, forest)] == [2, 7, 2]
    assert forest.regimes == {"a": "unb", "b": "unb", "c": "unb"}


def test_the_registry_knows_every_key_that_a_members_settings_must_avoid():
    assert set(ENTRY_KEYS) == MemberEntry.model_fields.keys()
