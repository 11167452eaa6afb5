"""A cell of all the rows is a run, and a cell of a given size knows only so many labels."""

import numpy as np
import pytest

import affront as api
from affront.studies.grid_cells import list_cells
from affront.studies.grid_work import answers_of, plan_cells
from affront.studies.spec import load_spec
from affront.training.workers import complete, on_this_machine
from tests import toy

RARE = toy.rare_class()


def table(rows):
    return {"text": rows.texts, "label": np.array(["NOT", "OFF"])[rows.labels["a"]]}


def scores_of(run, split):
    return {r["task"]: r for r in run.scores if (r["system"], r["split"]) == ("ensemble", split)}


@pytest.mark.parametrize(
    "keys",
    [
        {"regime": "unb"},
        {"combiner": "mSVM-L2", "seed": 3, "f1_of": ["OFF"]},
        {"extra": [table(toy.rare_class(80, seed=2))], "match_shares": True},
    ],
    ids=lambda keys: ", ".join(keys),
)
def test_a_cell_is_the_run_of_the_same_keys(keys):
    # Its first rows are training rows too.
    test = table(toy.rare_class(80, seed=1))
    test = {name: [*table(RARE)[name][:20], *own] for name, own in test.items()}
    keys |= {"members": ["word1-L2"], "folds": 3, "data": {"train": table(RARE), "test": test}}
    run, tables = api.run(keys, workers=1), api.study(keys, workers=1)
    for split, (row,) in [("oof", tables["cells"]), ("test", tables["tests"])]:
        (member,) = (r for r in run.scores if (r["system"], r["split"]) == ("word1-L2", split))
        assert [row[key] for key in ("macro_f1", "low", "high", "rows")] == [
            member[key] for key in ("macro_f1", "low", "high", "rows")
        ]
        assert row["raw"] == member["raw"]["macro_f1"]
    matched = [r["macro_f1"] for r in run.scores if "matched" in r["system"]]
    assert [row["shares_matched"] for row in tables["tests"] if "shares_matched" in row] == matched
    assert "are left out: 20" in tables["findings"][0]["finding"]


def test_a_test_that_is_not_reported_still_keeps_its_copies_out(tmp_path):
    toy.write_table(tmp_path / "train.csv", RARE)
    toy.write_table(tmp_path / "test.csv", RARE.take(np.arange(40)))
    tables = api.study({"members": ["word1-L2"]}, train=tmp_path, workers=1)
    assert (tables["cells"][0]["rows"], "tests" in tables) == (200, False)


def test_a_finer_task_keeps_to_the_coarser_as_in_a_run():
    rows = toy.hierarchy(150, noise=0.5)
    fine = np.where(rows.labels["a"] == 0, "civil", np.char.mod("rude%d", rows.labels["c"]))
    train = {"text": rows.texts, "coarse": rows.labels["a"], "fine": fine}
    tasks = {"coarse": {}, "fine": {"refines": "coarse"}}
    keys = {"members": ["word1-L2"], "folds": 3, "data": {"train": train}, "task": tasks}
    expected = scores_of(api.run(keys, workers=1), "oof")["fine"]["macro_f1"]
    unbound = scores_of(api.run(keys, tasks="fine", workers=1), "oof")["fine"]["macro_f1"]
    assert api.study(keys, workers=1)["cells"][1]["macro_f1"] == expected != unbound


def test_a_study_chooses_and_contrasts_by_the_class_that_is_served():
    spec = {"members": ["word1-L2"], "f1_of": ["OFF"], "settings": {"C": [0.01, 1]}, "folds": 3}
    spec |= {"contrasts": [{"axis": "settings"}]}
    tables = api.study(spec, train=table(RARE), test=table(toy.rare_class(seed=1)), workers=1)
    served, (contrast,) = [row["class_f1"] for row in tables["cells"]], tables["contrasts"]
    assert [contrast["first_f1"], contrast["second_f1"]] == pytest.approx(served)
    assert [row["held_out"] for row in tables["tests"]] == served
    assert tables["best_settings"][0]["when_chosen"] == max(served)


class Memory(api.Member):
    """Knows the label of each first word that it has seen, and guesses at the others."""

    def fit(self, training):
        labels = training.labels[self.tasks[0].name].tolist()
        self.known_ = {t.split()[0]: y for t, y in zip(training.texts, labels, strict=True)}

    def predict_proba(self, texts):
        odds = np.array([{0: 0.1, 1: 0.9}.get(self.known_.get(t.split()[0]), 0.5) for t in texts])
        return {self.tasks[0].name: np.c_[1 - odds, odds]}


def words(count, copies, seed=0):
    fillers = toy.no_signal(count * copies, 0.5, seed).texts
    texts = [f"w{n % count} {text}" for n, text in enumerate(fillers)]
    return {"text": texts, "label": np.arange(len(texts)) % 2}


@pytest.mark.parametrize("offsets", [False, True])
def test_a_sized_cells_test_score_is_that_of_so_many_rows(offsets):
    api.register("memory", Memory)
    spec = {"members": ["memory"], "regime": "unb", "sizes": [50, "all"], "offsets": offsets}
    few, every = api.study(spec, train=words(200, 5), test=words(200, 1, 1), workers=1)["tests"]
    # Fifty rows show under a quarter of the words, and five such draws together about two thirds.
    assert 0.5 < few["raw"] < 0.57 and few["macro_f1"] < 0.57
    assert every["macro_f1"] == 1


def test_no_label_outside_the_drawn_rows_sets_a_folds_decisions(store):
    spec = {"train": [table(RARE)], "members": ["word1-L2"], "sizes": [60], "folds": 3}
    (work,) = plan_cells(list_cells(load_spec(spec)), store, offsets=True)
    complete(work.jobs, store, on_this_machine(1))
    run, train = work.runs[0], work.cell.bench.corpus.train
    drawn = run.known
    taught = {text for job in run.experiment.jobs for text in [*job.train.texts, *job.dev.texts]}
    assert taught == set(train.take(drawn).texts)

    def decided():
        members = [each.experiment.members(store) for each in work.runs]
        return answers_of(work, members, offsets=True)[0].labels[0, run.held_out].tolist()

    before = decided()
    train.labels["label"][np.delete(np.arange(len(train)), drawn)] ^= 1
    assert (len(drawn), decided()) == (60, before)
    train.labels["label"][drawn] ^= 1
    assert decided() != before


@pytest.mark.parametrize("hold_out", ["rows", "dev"])
def test_the_smallest_size_serves_rare_classes_and_any_combiner(hold_out):
    rows = toy.hierarchy(240, noise=0.2)
    train = {"text": rows.texts, "label": rows.labels["c"] + 1, "author": np.arange(240) // 3}
    train["split"] = np.where(np.arange(240) < 180, "train", "dev")
    members = ["word1-L2", {"name": "both", "members": ["SVM", "word1-L2"], "combiner": "mSVM-L2"}]
    spec = {"members": members, "sizes": [10], "folds": 2, "hold_out": hold_out}
    cells = api.study(spec, train=train, group="author", workers=1)["cells"]
    assert [(row["training_rows"], row["error"]) for row in cells] == [(10, None)] * 2


class Fixed(Memory):
    """Right about `known` of every ten words, however many rows it sees."""

    known = 4

    def fit(self, training):
        self.known_ = {f"w{n}": n % 2 for n in range(200) if n % 10 < self.known}


def test_a_curve_overtakes_another_only_beyond_noise():
    api.register("memory", Memory)
    api.register("fixed", Fixed)
    spec = {"members": ["memory", "fixed"], "regime": "unb", "offsets": False, "folds": 3}
    found = [
        api.study(spec | {"sizes": sizes}, train=words(200, 5), workers=1).get("crossings")
        for sizes in ([20, 100, "all"], [90, 110])
    ]
    ((crossing,), none) = found
    assert [crossing[key] for key in ("ahead", "behind", "from_rows")] == ["memory", "fixed", 20]
    assert none is None


def test_a_draw_with_one_row_of_most_classes_is_decided_by_the_plain_vote():
    train = words(10, 12) | {"label": np.arange(120) % 10}
    spec = {"members": [{"notation": "word1-L2", "min_texts": 1}], "sizes": [12]}
    (cell,) = api.study(spec, train=train, workers=1)["cells"]
    assert cell["macro_f1"] == cell["raw"] > 0.5
