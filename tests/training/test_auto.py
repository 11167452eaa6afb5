import logging
import time
import tomllib
from dataclasses import replace
from types import SimpleNamespace

import pytest

import affront
from affront import AffrontError
from affront.data.dataset import Corpus
from affront.encoders import trunk
from affront.recipes.plan import make_plan
from affront.recipes.recipe import load_recipe
from affront.training import auto
from affront.training.candidates import TRUNKS, KnownTrunk
from affront.training.passes import Passes
from tests import tiny, toy


@pytest.fixture
def candidates(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    checkpoint = str(tiny.tiny_encoder(tmp_path / "weights", "bert"))
    monkeypatch.setitem(TRUNKS, checkpoint, KnownTrunk(32, "English"))
    head = {"notation": "Head", "checkpoint": checkpoint, "epochs": 1, "width": 16}
    return ["SVM+F", head | {"name": "deep", "layers": 3}, head | {"name": "low", "layers": 1}]


def run(members, store, seconds=600, corpus=None):
    recipe, deadline = toy.recipe(*members), time.monotonic() + seconds
    return auto.run_by(deadline, recipe, corpus or toy.corpus(), store, 1)


def names(finished):
    return [member.name for member in finished.plan.members]


def test_its_recipe_names_the_members_and_repeats_the_run(candidates, store, caplog):
    with caplog.at_level(logging.INFO, "affront"):
        first = run(candidates, store)
    assert names(first) == ["SVM+F", "deep", "low"]
    assert "The plan, for " in caplog.text
    assert caplog.text.count("To run once") == 1
    written = load_recipe(tomllib.loads(first.plan.to_toml()))
    again = auto.run_by(None, written, toy.corpus(), store, 1)
    assert (again.trained, again.scores) == (0, first.scores)


def passes_take(monkeypatch, expected, real):
    """Seconds for each layer, in the forecasts and on the planner's clock."""
    monkeypatch.setattr(trunk, "TOKENS_PER_LOT", 50)
    for module in (auto, trunk):
        monkeypatch.setattr(module, "pass_seconds", lambda stack, *_: expected * stack.layers)
    lot_by_lot, lost = Passes.lot_by_lot, [0.0]

    def slow(passes, frozen, inputs):
        before = lost[0]
        for done in lot_by_lot(passes, frozen, inputs):
            lost[0] = before + done * real * max(frozen.outputs)
            yield done

    monkeypatch.setattr(Passes, "lot_by_lot", slow)
    monkeypatch.setattr(auto, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + lost[0]))


def test_a_pass_that_does_not_fit_is_left_out_unless_it_is_stored(candidates, store, monkeypatch):
    with monkeypatch.context() as patch:
        passes_take(patch, expected=250, real=250)
        assert names(run(candidates, store)) == ["SVM+F", "low"]
    run(candidates, store)
    passes_take(monkeypatch, expected=10**6, real=10**6)
    finished = run(candidates, store)
    assert (names(finished), finished.trained) == (["SVM+F", "deep", "low"], 0)


def test_it_plans_anew_when_a_step_has_used_up_the_time(candidates, store, monkeypatch):
    take_step = auto._Planner._take_step

    def slow(planner, *arguments):
        take_step(planner, *arguments)
        planner.deadline -= 600

    monkeypatch.setattr(auto._Planner, "_take_step", slow)
    assert names(run(candidates, store)) == ["SVM+F"]


def test_a_checkpoint_that_cannot_be_had_is_given_up(candidates, store, monkeypatch):
    monkeypatch.setitem(TRUNKS, "not a name", KnownTrunk(32, "English"))
    finished = run([candidates[1] | {"checkpoint": "not a name"}, candidates[2]], store)
    assert names(finished) == ["low"]
    assert "auto does without not a name" in finished.findings[-1]


def test_with_no_time_at_all_it_says_so_and_trains_the_cheapest(store, caplog):
    assert len(names(run(["SVM", "RF"], store, seconds=0))) == 1
    assert "No member fits" in caplog.text


def test_the_plain_install_uses_what_it_has_and_says_what_the_extra_adds(monkeypatch, caplog):
    monkeypatch.setattr(auto, "has_extra", lambda _: False)
    found = affront.run("auto", tasks="a", minutes=5, workers=1)
    assert "SVM+F" in {row["system"] for row in found.scores}
    assert "Without the extra 'neural'" in caplog.text


def test_other_languages_get_their_own_trunks_and_no_english_lists():
    rows = toy.hierarchy()
    german = replace(rows, texts=["Was soll denn dieser ganze Unsinn hier"] * len(rows))
    for own, language in [(rows, "English"), (german, "other")]:
        own = own if own is german else replace(own, texts=["what do you think of this"] * len(own))
        recipe = auto._for_this_case(load_recipe("auto"), Corpus(own))
        members = make_plan(recipe, own.tasks).members
        trunks = {TRUNKS[name].language for m in members if (name := auto._trunk(m))}
        assert trunks <= {language}
        assert (
            recipe.lexicon.builtin
            == any(m.settings.features for m in members)
            == (own is not german)
        )


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("quick", {"minutes": 3}, "`minutes` is for the recipe auto"),
        ("auto", {"members": ["SVM"]}, "auto chooses its own members"),
        ("auto", {"settings": {"checkpoint": "a/b"}}, "auto chooses its own checkpoints"),
        *(("auto", {"minutes": n}, "a number above 0") for n in (0, -1, float("nan"), "3", True)),
    ],
)
def test_what_it_cannot_do_is_refused(recipe, options, message):
    with pytest.raises(AffrontError, match=message):
        affront.run(recipe, **options)


def test_a_pass_that_proves_too_slow_is_given_up_for_a_shallower_one(
    candidates, store, monkeypatch, caplog
):
    passes_take(monkeypatch, expected=10, real=300)
    with caplog.at_level(logging.INFO, "affront"):
        assert names(run(candidates, store)) == ["SVM+F", "low"]
    assert "too slow for the first 3 layers" in caplog.text
