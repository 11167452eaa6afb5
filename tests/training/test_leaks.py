"""No copy of a scored text trains, and no row of a scored group, wherever it comes from."""

import numpy as np
import pytest

import affront as api
from affront import AffrontError
from affront.corpora.declared import load_declared
from affront.recipes.recipe import load_recipe
from affront.training.running import set_up
from tests import toy

OPTIONS = {"folds": 3, "workers": 1}


def posts(authors, seed=0, each=6, **columns):
    """An author signs each text and has one label, which nothing else gives away."""
    names = np.repeat(list(authors), each)
    fillers = toy.no_signal(len(names), 0.5, seed).texts
    return [
        {"text": f"{text} by{name}x", "author": f"user{name}", "label": name % 2, **columns}
        for text, name in zip(fillers, names.tolist(), strict=True)
    ]


def ensemble(run, split="oof"):
    return next(row for row in run.scores if (row["system"], row["split"]) == ("ensemble", split))


def authors_in(texts):
    return {text.split()[-1] for text in texts}


def test_training_rows_that_repeat_a_scored_test_are_left_out(caplog):
    train, test = posts(range(20)), posts(range(20, 30), seed=1)
    copies = [row | {"text": row["text"].upper() + "!"} for row in test[:40]]
    leaking, clean = (
        api.run("word1-L2", rows, test, **OPTIONS) for rows in (train + copies, train)
    )
    assert leaking.scores == clean.scores
    assert ensemble(leaking, "test")["rows"] == len(test)
    assert "repeat a text of the test set test are left out: 40" in caplog.text


def test_a_blind_test_takes_no_row_out():
    train = posts(range(20))
    blind = [{"text": row["text"]} for row in train[:30]]
    assert ensemble(api.run("word1-L2", train, blind, **OPTIONS))["rows"] == len(train)


def test_a_test_of_the_training_rows_is_refused():
    with pytest.raises(AffrontError, match="Every training row also occurs in the test set"):
        api.run("word1-L2", posts(range(20)), posts(range(20)))


def test_copies_of_a_held_out_development_set_do_not_train(store):
    dev = posts(range(20, 26), seed=1)
    data = {"train": posts(range(20)) + dev[:10], "dev": dev}
    recipe = load_recipe({"members": ["word1-L2"], "hold_out": "dev", "data": data})
    (job,) = set_up(recipe, load_declared(recipe), store).jobs
    (held_out,) = job.targets.values()
    assert (len(job.train.texts) + len(job.dev.texts), len(held_out)) == (120, 36)


def test_a_group_does_not_leak_through_extra_rows():
    train, test = posts(range(60)), posts(range(60, 100), seed=1)
    extra = posts(range(100), seed=2)
    run = api.run("word1-L2", train, test, extra=extra, group="author", **OPTIONS)
    assert max(ensemble(run, split)["macro_f1"] for split in ("oof", "test")) < 0.65


@pytest.mark.parametrize("source", ["extra", "auto_label", "first_stage", "auxiliary"])
def test_each_fold_learns_from_the_rows_of_the_groups_that_it_does_not_score(
    source, request, store
):
    def labelled(rows):
        return [
            {"text": f"{'stupid idiot ' * row['label']}{row['text']}", "author": row["author"]}
            | {"subtask_a": ["NOT", "OFF"][row["label"]]}
            for row in rows
        ]

    data = {"train": labelled(posts(range(12))), "test": labelled(posts([12, 13], seed=1))}
    keys, more = {"folds": 3, "data": data | {"group": "author"}}, [labelled(posts(range(16), 2))]
    if source in ("extra", "auto_label"):
        recipe = load_recipe(keys | {"members": ["word1-L2"], source: more})
    else:
        member = {"notation": "MT", "checkpoint": request.getfixturevalue("bert"), source: more}
        recipe = load_recipe(keys | {"members": [member]})
    for job in set_up(recipe, load_declared(recipe), store).jobs:
        others = [*job.auxiliary, job.first_stage.train if job.first_stage else job.train]
        taught = authors_in(text for rows in others for text in rows.texts)
        scored = authors_in(text for texts in job.targets.values() for text in texts)
        assert (len(scored), len(taught), taught & scored) == (6, 10, set())


def test_a_student_does_not_learn_the_groups_that_score_it(tmp_path):
    run = api.run("word1-L2", posts(range(60)), group="author", out=tmp_path / "run", **OPTIONS)
    student = api.distill(tmp_path / "run", extra=posts(range(60), seed=2))
    assert max(ensemble(run)["macro_f1"], ensemble(student)["macro_f1"]) < 0.7


def test_training_rows_of_a_tested_group_are_left_out():
    run = api.run("word1-L2", posts(range(30)), posts(range(24, 40), 1), group="author", **OPTIONS)
    assert (ensemble(run)["rows"], ensemble(run, "test")["rows"]) == (24 * 6, 16 * 6)


@pytest.mark.parametrize("split", ["dev", "test"])
def test_a_split_through_every_group_stops_until_it_is_accepted(split):
    rows = posts(range(20), split="train") + posts(range(20), 1, each=2, split=split)
    keys = {"split": "split", "group": "author", "hold_out": "dev" if split == "dev" else "rows"}
    with pytest.raises(AffrontError, match=r"120 of the 120 .* shared_groups = true"):
        api.run("word1-L2", rows, **keys, **OPTIONS)
    run = api.run("word1-L2", rows, data={"data": {"shared_groups": True}}, **keys, **OPTIONS)
    assert ensemble(run, "oof" if split == "dev" else "test")["macro_f1"] > 0.9


def test_a_group_with_two_labels_is_no_text_that_recurs(caplog):
    rows = [row | {"label": n % 2} for n, row in enumerate(posts(range(20)))]
    api.run("word1-L2", rows, group="author", **OPTIONS)
    assert "recur" not in caplog.text
