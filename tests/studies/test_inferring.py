import tomllib

import pytest

import affront as api
from affront.corpora.declared import load_declared
from affront.labels.known import OLID_TASKS
from affront.recipes.recipe import load_recipe
from tests import shapes


def proposed(table):
    return api.check(table)["declaration"][0]["toml"]


def test_the_printed_declaration_can_be_pasted(affront, tmp_path):
    shapes.write(tmp_path / "posts.csv", shapes.levels(60))
    printed = affront("check", "posts.csv").out
    (tmp_path / "mine.toml").write_text(printed[printed.index("hold_out") :])
    recipe = load_recipe(tmp_path / "mine.toml")
    assert (recipe.hold_out, len(recipe.members)) == ("dev", 3)
    assert (recipe.data.id, recipe.data.split, recipe.data.missing) == (
        "rewire_id",
        "part",
        ("none",),
    )
    rude, kind, detail = load_declared(recipe).train.tasks
    assert (rude.harmless, kind.parent, detail.refines[0]) == (
        "not rude",
        ("label_rude", "rude"),
        "label_kind",
    )


def test_several_labels():
    table = shapes.several_labels(60)
    in_columns = [{k: v for k, v in row.items() if k != "labels"} for row in table]
    assert tomllib.loads(proposed(in_columns))["task"] == {
        "labels": {"columns": ["insult", "threat", "vulgar"]}
    }
    in_a_list = [{k: row[k] for k in ("text", "labels")} for row in table]
    expected = {"column": "labels", "separator": ",", "harmless": "Neutral"}
    assert tomllib.loads(proposed(in_a_list))["task"] == {"labels": expected}


@pytest.mark.parametrize(
    ("column", "cells", "line"),
    [
        ("soft_label", [0.2, 0.8], '\nsoft = "soft_label"'),
        ("api", [0.2, 0.8], '\n# soft = "api"'),
        ("annotations", ["0,0,1", "1,1,1"], '\nvotes = "annotations"'),
        ("parent", ["a post", "another post"], '\ncontext = "parent"'),
        ("author", [*"abcdef"], '\ngroup = "author"'),
        ("label", ["none", "sexism"], '\n# missing = ["none"]'),
        ('a "class"', ["x", "y", "z"], '\n[task."a \\"class\\""]'),
    ],
)
def test_what_a_column_suggests(column, cells, line):
    table = [
        {"text": f"post {n}", "label": n % 2, column: cells[n % len(cells)]} for n in range(12)
    ]
    assert line in proposed(table)
    assert "data" in tomllib.loads(proposed(table))


def test_a_known_layout_keeps_its_tasks(tmp_path):
    (tmp_path / "mine.toml").write_text(proposed("sample"))
    assert load_declared(load_recipe(tmp_path / "mine.toml")).train.tasks == OLID_TASKS
