import logging

import pytest

from affront import AffrontError, study
from affront.corpora.datasets import load_corpus
from affront.models.classical.forest import Forest
from affront.studies.grid_cells import list_cells
from affront.studies.spec import load_spec
from affront.training.running import run_recipe
from tests import toy

BUNDLED = ["nlpr-table5", "nlpr-table9", "nlpr-normalising", "guir-table1", "sample"]
BUNDLED += [f"{name}-lite" for name in ("regimes", "features", "normalising", "corpora", "extras")]
BUNDLED += [f"{name}-lite" for name in ("sizes", "gpt", "guir")]


@pytest.fixture
def run(spec, store):
    return lambda text: study(spec(text), store=store.folder, workers=1)


def test_every_combination_is_a_cell_and_seeds_are_summarised(run, tmp_path):
    toy.write_table(tmp_path / "more.csv", toy.hierarchy(12, seed=9))
    tables = run("""
tasks = ["a"]
members = ["word1-L2"]
regimes = ["unb", "full"]
sizes = [30, "all"]
extras = [[], ["more.csv"]]
normalisers = ["none"]
seeds = [0, 1]
""")
    cells, summary = tables["cells"], tables["summary"]
    assert (len(cells), len(summary)) == (16, 8)
    sizes = {(row["size"], row["extra"]): row["training_rows"] for row in cells}
    assert sizes == {(30, "none"): 30, (30, "more"): 42, ("all", "none"): 80, ("all", "more"): 92}
    assert {row["rows"] for row in cells} == {120}
    seeds = [
        r["macro_f1"] for r in cells if (r["regime"], r["size"], r["extra"]) == ("unb", 30, "none")
    ]
    assert summary[0]["macro_f1"] == pytest.approx(sum(seeds) / 2)
    assert summary[0]["folds"] == 6
    assert summary[0]["sd"] > 0


def test_a_study_shares_a_runs_fits_and_its_scores(run, store, tmp_path, caplog):
    recipe = toy.recipe("SVM", "word1-L2", tasks=["b"], combiner="mSVM-L2")
    done = run_recipe(recipe, load_corpus(tmp_path / "toy.csv"), store)
    caplog.set_level(logging.INFO, "affront")
    cells = run("""
tasks = ["b"]
members = ["SVM", { name = "ensemble", members = ["SVM", "word1-L2"], combiner = "mSVM-L2" }]
""")["cells"]
    assert "6 fits: 6 stored, 0 to train" in caplog.text
    _, member, _, ensemble = done.results
    assert (cells[0]["raw"], cells[1]["macro_f1"]) == (member.raw.macro_f1, ensemble.score.macro_f1)


@pytest.mark.parametrize("offsets", ["true", "false"])
def test_a_member_and_an_ensemble_have_one_decision_rule(run, offsets):
    (row,) = run(f"""
tasks = ["b"]
offsets = {offsets}
members = ["SVM", {{ name = "one", members = ["SVM"] }}]
contrasts = [{{ axis = "member" }}]
""")["contrasts"]
    assert (row["difference"], row["verdict_on"]) == (0, "these two fits")
    assert row["rule"] == ("offsets" if offsets == "true" else "likeliest class")


def test_seeds_are_pooled_in_the_summary_and_in_the_contrasts(run):
    tables = run("""
tasks = ["b"]
members = [{ notation = "SVM", folds = 1 }, { notation = "word1-L2", folds = 1 }]
seeds = [0, 1, 2]
contrasts = [{ axis = "member" }]
""")
    (contrast,), (first, second) = tables["contrasts"], tables["summary"]
    assert (contrast["seeds"], contrast["seed"], first["seeds"]) == (3, None, 3)
    assert contrast["difference"] == pytest.approx(first["macro_f1"] - second["macro_f1"])
    cells = [row for row in tables["cells"] if row["member"] == "SVM"]
    # Each seed scores another third of the rows.
    assert contrast["rows"] > cells[0]["rows"]
    assert first["low"] != pytest.approx(sum(row["low"] for row in cells) / 3, abs=0.005)


def test_contrasts_pair_cells_that_differ_on_one_axis_over_the_rows_they_share(run):
    tables = run("""
offsets = false
members = ["SVM", { notation = "SVM", name = "cheap", folds = 1 }]
grids = [{ tasks = ["a"] }, { tasks = ["b"], regimes = ["unb", "balanced"] }]
contrasts = [{ axis = "member", pairs = [["cheap", "SVM"]] }, { axis = "regime" }]
""")
    by_member, by_regime = tables["contrasts"][:3], tables["contrasts"][3:]
    assert [(row["task"], row["difference"], row["ahead"]) for row in by_member] == [
        (task, 0, "cannot tell") for task in "abb"
    ]
    assert by_member[0]["rows"] == 40
    assert [(r["member"], r["first"], r["second"]) for r in by_regime] == [
        (member, "unb", "balanced") for member in ("SVM", "cheap")
    ]


def test_members_with_regimes_of_their_own_are_contrasted_once(run):
    tables = run("""
tasks = ["a"]
members = ["SVM", "word1-L2", { notation = "SVM", name = "own", regime = "unb" }]
contrasts = [{ axis = "member" }]
""")
    assert [(row["first"], row["second"], row["regime"]) for row in tables["contrasts"]] == [
        ("SVM", "word1-L2", "balanced"), ("SVM", "own", None), ("word1-L2", "own", None),
    ]  # fmt: skip


@pytest.mark.parametrize("step", ["prepare", "fit"])
def test_a_failed_cell_is_recorded_and_only_it_is_tried_again(run, monkeypatch, caplog, step):
    text = 'tasks = ["a"]\nmembers = [{notation = "RF", trees = 5}, "SVM"]'
    text += '\ncontrasts = [{axis = "member"}]'
    with monkeypatch.context() as patch:
        patch.setattr(Forest, step, lambda *_: 1 / 0)
        forest, svm = run(text)["cells"]
    assert "ZeroDivisionError" in forest["error"]
    assert (forest["macro_f1"], svm["error"]) == (None, None)
    caplog.set_level(logging.INFO, "affront")
    assert run(text)["cells"][1] == svm
    assert "6 fits: 3 stored, 3 to train" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('members = ["RF"]\nregime = ["unb"]', "takes one value. Did you mean 'regimes'?"),
        ('members = ["RF"]\nregimes = ["unbal"]', "Did you mean 'unb'? Choose from: balanced,"),
        ('members = ["RF"]\ngrids = [{ size = [20] }]', "Did you mean 'sizes'?"),
        ('members = ["SVM", "FR"]', "Unknown member 'FR'"),
        ('members = ["RF"]\ntasks = ["a", "hs"]', "Unknown task 'hs'"),
        ('members = ["RF"]\nsizes = [70]', "task 'b' leaves 53 rows"),
        ('members = ["RF"]\nsizes = [0.5]', "sizes cannot be 0.5"),
        ('members = ["RF"]\nextras = [["davidsen"]]', "Did you mean 'davidson'?"),
        ('members = ["RF"]\ncontrasts = [{ axis = "members" }]', "Did you mean 'member'?"),
        ('members = ["RF"]\ncontrasts = [{axis = "member", pairs = [["RF", "T"]]}]', "'T'"),
        ('members = ["SVM", { notation = "SVM", C = 9 }]', "Give each member a `name`"),
        ('members = ["BERT+Tkn"]\nnormalisers = ["none"]', "sets its own normaliser"),
        ('members = ["views-L2"]', "List it as an ensemble"),
        ('members = [{ members = ["RF"] }]', "needs a name"),
        ('members = ["SVM", { notation = "T", vectors = "absent.vec" }]', "absent.vec"),
        (f'members = ["RF"]\nseeds = {list(range(10_001))}', "Split the study"),
        ("", "'members' is missing"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_wrong_spec_is_refused_before_any_training(run, store, text, message):
    with pytest.raises(AffrontError) as error:
        run(text)
    assert message in str(error.value)
    assert not store.folder.exists()


@pytest.mark.parametrize("name", BUNDLED)
def test_the_bundled_specs_are_valid_on_their_corpora(name, shared, monkeypatch):
    monkeypatch.setenv("AFFRONT_DATA", str(shared / "data"))
    file = load_spec(name)
    cells = list_cells(file)
    for contrast in file.spec.contrasts:
        named = {value for pair in contrast.pairs for value in pair}
        assert named <= {cell.label[contrast.axis] for cell in cells}
    assert len(cells) > 1


@pytest.mark.parametrize("name", ["nlpr-table5", "nlpr-table9", "guir-table1", "regimes-lite"])
def test_the_papers_tables_keep_the_papers_rule(name):
    assert not load_spec(name).spec.offsets
