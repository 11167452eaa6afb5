"""A run on each shape of task, from the declaration to the answers."""

import csv
import json

import numpy as np
import pytest
from sklearn import metrics

import affront as api
from affront import AffrontError
from affront.training.saved_predictions import load_predictions
from tests import shapes, toy

FEW = {"workers": 1, "folds": 3}


def scored(run, task, split="oof", system="ensemble"):
    (row,) = (
        s for s in run.scores if (s["system"], s["task"], s["split"]) == (system, task, split)
    )
    return row


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def levels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("levels")
    table = shapes.write(folder / "posts.csv", shapes.levels())
    members = ["SVM", "word1-L2"]
    options = {"hold_out": "dev", "shares": {"rude.rude": 0.5}, "store": folder, "workers": 1}
    api.run(members, table, data=shapes.LEVELS, out=folder / "run", **options)
    return folder


def contradictions(answers):
    return [
        row
        for row in answers
        if bool(row["kind"]) != (row["rude"] == "rude")
        or (row["kind"] or "")[:1] != (row["detail"] or "")[:1]
    ]


def test_under_the_official_protocol_members_see_only_the_training_rows():
    seen = []

    class Spy(api.Member):
        def fit(self, training):
            seen.append({*training.texts, *training.dev_texts})

        def predict_proba(self, texts):
            return {"rude": np.full((len(texts), 2), 0.5)}

    api.register("spy", Spy)
    table = shapes.levels(60)
    run = api.run("spy", table, data=shapes.LEVELS, tasks="rude", hold_out="dev", workers=1)
    assert seen == [{row["text"] for row in table if row["part"].lower() == "train"}]
    assert (scored(run, "rude")["rows"], scored(run, "rude")["held_out"]) == (12, "dev")
    assert {row["fold"] for row in run.folds} == {1, None}


def test_a_declaration_brings_its_protocol_to_another_recipe():
    data = shapes.LEVELS | {"hold_out": "dev"}
    run = api.run("word1-L2", shapes.levels(60), data=data, tasks="rude", workers=1)
    assert scored(run, "rude")["held_out"] == "dev"


def test_a_student_is_scored_on_its_teachers_development_set(levels):
    student = api.distill(levels / "run")
    assert scored(student, "rude")["held_out"] == "dev"


def test_holding_out_dev_needs_one():
    with pytest.raises(AffrontError, match="sample has no development rows"):
        api.run("SVM", hold_out="dev")


def test_a_file_member_needs_only_the_development_rows():
    table = shapes.levels(60)
    given = [{"id": row["rewire_id"], "rude": "rude"} for row in table if row["part"] == "valid"]
    member = {"notation": "File", "predictions": given}
    run = api.run([member], table, data=shapes.LEVELS, tasks="rude", hold_out="dev")
    assert scored(run, "rude")["rows"] == 12


@pytest.mark.parametrize(
    "rule",
    [{}, {"recall": 0.95, "class_name": "2. insult"}, {"recall": 0.95, "class_name": "2.1 mock"}],
)
def test_predicted_answers_never_contradict_each_other(levels, rule):
    answers = api.predict(levels / "posts.csv", levels / "run", **rule)
    assert answers[0]["id"] == "post-0"
    assert len({row["detail"] for row in answers}) > 2
    assert contradictions(answers) == []


def test_every_systems_scored_answers_keep_to_its_own_coarser_ones(levels):
    saved = load_predictions(levels / "run").predictions
    left_free = []
    for split in ("oof", "test"):
        _, kind, detail = (each for each in saved if each.split == split)
        for system, labels in detail.labels.items():
            assert np.array_equal(labels // 2, kind.labels[system])
        left_free += [*(detail.raw_labels["SVM"] // 2 != kind.labels["SVM"])]
    assert any(left_free)


def test_submit_writes_every_tasks_file_and_score_agrees_with_the_run(levels, affront, tmp_path):
    posts, run = levels / "posts.csv", api.load(levels / "run")
    assert (
        affront(
            "submit", posts, "--model", levels / "run", "--format", "edos", "--out", "all"
        ).status
        == 0
    )
    files = {file.stem: rows_of(file) for file in (tmp_path / "all").iterdir()}
    assert list(files["rude"][0]) == ["rewire_id", "label_pred"]
    assert [row["label_pred"][0] for row in files["kind"]] == [
        row["label_pred"][0] for row in files["detail"]
    ]
    run.submit(posts, tmp_path / "detail.csv", task="detail", format="edos")
    assert rows_of(tmp_path / "detail.csv") == files["detail"]

    own = levels / "run/submissions/posts_test_detail.csv"
    assert len(rows_of(own)) == scored(run, "detail", "test")["rows"] == 40
    (row,) = api.score(posts, own, data=levels / "run/recipe.toml", task="detail")
    assert row["macro_f1"] == scored(run, "detail", "test")["macro_f1"]
    rows = api.score(posts, run.predict(posts), data=shapes.LEVELS)
    assert rows[0]["exact_match"] == scored(run, "rude", "test")["exact_match"]


def test_declared_gold_labels_need_neither_their_texts_nor_a_split(levels):
    run, posts = api.load(levels / "run"), shapes.levels()
    answers = run.predict(posts)
    bare = [
        {name: cell for name, cell in row.items() if name not in ("text", "part")}
        for row in posts
        if row["part"] == "test"
    ]
    asked = [row for row in answers if row["id"] in {gold["rewire_id"] for gold in bare}]
    for data in (shapes.LEVELS, levels / "run/recipe.toml"):
        assert api.score(bare, asked, data=data) == api.score(posts, answers, data=data)


def test_a_message_about_gold_labels_without_texts_lists_only_their_own_columns():
    gold = {"id": [1, 2], "rude": ["yes", "no"]}
    with pytest.raises(api.AffrontError, match=r"It has 'id', 'rude'\."):
        api.score(gold, gold, data={"task": {"kind": {"column": "sort"}}})


def test_ablation_keeps_to_the_hierarchy_too(levels):
    rows = api.ablate(levels / "run")["combiners"]
    (vote,) = {row["second_f1"] for row in rows if row["task"] == "detail"}
    assert vote == pytest.approx(scored(api.load(levels / "run"), "detail")["macro_f1"])


def test_a_runs_recipe_repeats_it(levels, affront, tmp_path):
    again = affront("run", levels / "run/recipe.toml", "--store", levels)
    assert "0 to train" in again.err
    assert "Warning" not in again.err
    for name in ("scores.json", "recipe.toml"):
        assert (tmp_path / "runs/recipe-posts" / name).read_text() == (
            levels / "run" / name
        ).read_text()


def test_a_recipe_warns_of_changed_files_and_of_having_no_data(affront, tmp_path):
    table = toy.write_table(tmp_path / "toy.csv", toy.hierarchy(30))
    options = ["--task", "a", "--workers", 1]
    affront("run", "SVM", "--train", table, "--folds", 2, "--out", "run", *options)
    toy.write_table(table, toy.hierarchy(36))
    assert "toy.csv has changed" in affront("run", "run/recipe.toml", *options).err
    # What was inferred from one file does not bind another.
    other = toy.write_rows(
        tmp_path / "other.csv",
        [["tweet", "subtask_a"], *([f"post {n}", ["NOT", "OFF"][n % 2]] for n in range(8))],
    )
    assert affront("run", "run/recipe.toml", "--train", other, *options).status == 0
    (tmp_path / "old.toml").write_text('members = ["word1-L2"]\nfolds = 2')
    assert "falls back on the bundled sample" in affront("run", "old.toml", *options).err


def test_flags_declare_a_hierarchy(levels, affront, tmp_path):
    columns = [
        part for name in ("rude", "kind", "detail") for part in ("--label-column", f"label_{name}")
    ]
    ran = affront(
        *("run", "SVM", "--train", levels / "posts.csv", "--split-column", "part", *columns),
        *("--missing", "none", "--parent", "label_kind=label_rude:rude", "--hold-out", "dev"),
        *(
            "--refines",
            "label_detail=label_kind",
            "--store",
            levels,
            "--workers",
            1,
            "--out",
            "run",
        ),
    )
    assert "Development set" in ran.out
    assert api.load(tmp_path / "run").tasks[2].refines[0] == "label_kind"


def test_several_labels_are_scored_as_scikit_learn_does_and_submitted_together(tmp_path):
    test, names = shapes.several_labels(80, seed=1), ["insult", "threat", "vulgar"]
    data = {"task": {"abuse": {"column": "labels", "separator": ",", "harmless": "Neutral"}}}
    run = api.run("SVM", shapes.several_labels(), test, data=data, out=tmp_path / "run", **FEW)
    written = rows_of(tmp_path / "run/submissions/test.csv")
    assert list(written[0]) == ["id", *names]
    gold, predicted = (
        np.array([[int(row[n]) for n in names] for row in own]) for own in (test, written)
    )
    given = [[row[f"{name}_1"] for name in names] for row in run.predict(test)]
    row = scored(run, "abuse", "test")
    assert row["macro_f1"] == pytest.approx(metrics.f1_score(gold, predicted, average="macro"))
    for key, expected in {
        "micro_f1": metrics.f1_score(gold, predicted, average="micro"),
        "auc": metrics.roc_auc_score(gold, given),
        "exact_match": metrics.accuracy_score(gold, predicted),
    }.items():
        assert row[key]["low"] < row[key]["value"] == pytest.approx(expected)
    each = [scored(run, name, "test")["class_f1"]["value"] for name in names]
    assert each == pytest.approx(metrics.f1_score(gold, predicted, average=None))
    assert api.score(test, written, data=data)[-1]["micro_f1"] == row["micro_f1"]

    assert "| scored on | system | abuse |" in (tmp_path / "run/scores.md").read_text()

    sample = [{"id": each["id"]} | dict.fromkeys(names, 0) for each in test]
    run.submit(test, tmp_path / "kaggle.csv", format="kaggle", sample=sample)
    assert rows_of(tmp_path / "kaggle.csv") == written
    some = api.run("SVM", shapes.several_labels(), data=data, tasks="vulgar", **FEW)
    assert {row["task"] for row in some.scores} == {"vulgar"}
    with pytest.raises(AffrontError, match="has several labels"):
        run.submit(test, tmp_path / "one.zip", task="abuse")


def test_one_multi_task_fit_serves_all_labels(bert, tmp_path):
    member = {"notation": "MT", "checkpoint": bert, "folds": 1, "epochs": 1, "tasks": ["abuse"]}
    data = {"task": {"abuse": {"columns": ["insult", "threat", "vulgar"]}}}
    run = api.run([member], shapes.several_labels(60), data=data, store=tmp_path, **FEW)
    assert len(list((tmp_path / "fits").iterdir())) == 1
    assert scored(run, "abuse")["labels"] == ["insult", "threat", "vulgar"]


@pytest.mark.parametrize("notation", ["SVM", "RF", "word1-L2", "Student"])
def test_soft_labels_teach_a_member_the_raters_doubt(notation):
    members = [
        {"notation": notation, "name": name, "ignore": ignore}
        for name, ignore in [("soft", []), ("hard", ["soft"])]
    ]
    data = {"task": {"rude": {"votes": "votes"}}}
    run = api.run(members, shapes.rated(), data=data, regime="unb", workers=1, folds=2)
    (oof,) = load_predictions(run._source).predictions
    doubted = np.array([text.endswith("hmm") for text in oof.rows.texts])
    soft, hard = oof.votes[doubted, :, 1].mean(0)
    assert abs(soft - 0.6) < abs(hard - 0.6)

    # Against shares, it is the log loss of each row twice, weighted by them.
    shares, given = oof.rows.soft["rude"], oof.votes[:, 0].clip(1e-6)
    labels = np.tile([0, 1], len(given))
    expected = metrics.log_loss(labels, given[:, 1].repeat(2), sample_weight=shares.ravel())
    found = scored(run, "rude", system="soft")["raw_cross_entropy"]["value"]
    assert found == pytest.approx(expected, abs=1e-3)
    (row,) = api.compare((run, "soft, raw"), (run, "hard, raw"))
    other = scored(run, "rude", system="hard")["raw_cross_entropy"]["value"]
    assert row["cross_entropy"] == pytest.approx(found - other)


@pytest.mark.parametrize("kind", ["BERT", "MT"])
def test_encoders_learn_from_soft_labels(bert, kind):
    member = {"notation": kind, "checkpoint": bert, "folds": 1, "epochs": 1, "learning_rate": 0.01}
    data = {"task": {"rude": {"votes": "votes"}}}
    run = api.run([member, member | {"ignore": ["soft"]}], shapes.rated(45), data=data, **FEW)
    (oof,) = load_predictions(run._source).predictions
    assert oof.members[1].endswith("hard labels)")
    assert not np.allclose(oof.votes[:, 0], oof.votes[:, 1], atol=1e-4)


def test_annotate_writes_soft_labels_that_train_ties_and_all(affront, tmp_path):
    votes = [("no", "no"), ("yes", "yes"), ("no", "yes")]
    rows = [[text, *votes[n % 3]] for n, text in enumerate(toy.no_signal(30, 0.5).texts)]
    toy.write_rows(tmp_path / "ratings.csv", [["text", "one", "two"], *rows])
    affront("annotate", "ratings.csv", "--rater", "one", "--rater", "two", "--out", "rated")
    data = {"task": {"label": {"soft": "soft_label"}}}
    run = api.run(
        "RF", tmp_path / "rated/soft_labels.jsonl", data=data, settings={"trees": 3}, **FEW
    )
    assert scored(run, "label")["rows"] == 20
    assert {
        sum(record["counts"]["label"]["before"]) for record in run._source.members[0].records
    } == {20}


def test_members_read_the_parent_post_and_predict_asks_for_it(bert, affront, tmp_path):
    tuned = {
        "notation": "MT",
        "name": "MT",
        "checkpoint": bert,
        "learning_rate": 0.01,
        "epochs": 20,
        "batch_size": 16,
    }
    members = ["SVM+F", "word1-L2", tuned, {"notation": "SVM", "ignore": ["context"]}]
    table, keys = shapes.replies(), {"text": "reply", "context": "parent", "store": tmp_path}
    run = api.run(members, table, out=tmp_path / "run", **keys, workers=1, folds=2)
    found = {s["system"]: s["macro_f1"] for s in run.scores}
    assert (
        min(found["SVM+F"], found["word1-L2"], found["MT"]) > 0.95 > 0.7 > found["SVM (no context)"]
    )

    # Stored fits answer a new test, whose replies are all alike.
    test = [row | {"reply": "well"} for row in table[:4]]
    tested = api.run(members, table, test, **keys, workers=1, folds=2)
    assert scored(tested, "label", "test")["macro_f1"] == 1
    shapes.write(
        tmp_path / "new.csv", [{"text": row["reply"], "above": row["parent"]} for row in test]
    )
    refused = affront("predict", "new.csv", "--model", "run")
    assert (refused.status, "--context-column" in refused.err) == (2, True)
    printed = affront(
        "predict", "new.csv", "--model", "run", "--context-column", "above", "--jsonl"
    ).out
    assert [json.loads(line)["label"] for line in printed.splitlines()] == ["0", "1", "0", "1"]
    assert [row["label"] for row in run.predict(test)] == ["0", "1", "0", "1"]
    assert api.explain("well", run, context="stupid idiot")["answers"][0]["label"] == "1"
    with pytest.raises(AffrontError, match="which a student cannot"):
        api.distill(run)


def test_an_authors_rows_share_a_fold_and_are_resampled_together(tmp_path):
    # Each author has one label and a catchphrase, which teaches nothing about other authors.
    random = np.random.default_rng(0)
    phrases, labels = toy.no_signal(40, 0.5).texts, random.permutation(40) % 2
    table = [
        {"text": f"{phrases[author]} {post}", "author": f"user{author}", "label": labels[author]}
        for author in range(40)
        for post in range(10)
    ]
    members = ["word1-L2", "char3-L2"]
    assert scored(api.run(members, table, **FEW), "label")["macro_f1"] > 0.95
    run = api.run(members, table, group="author", out=tmp_path / "run", **FEW)
    assert (
        len({(row["author"], fold["fold"]) for row, fold in zip(table, run.folds, strict=True)})
        == 40
    )
    row = scored(run, "label")
    assert row["low"] < 0.55
    # Four hundred independent rows would give an interval of about 0.1.
    assert row["high"] - row["low"] > 0.2
    (paired,) = api.compare((tmp_path / "run", members[0]), (tmp_path / "run", members[1]))
    assert paired["high"] - paired["low"] > 0.2


def test_decisions_can_serve_one_class():
    # Among the texts with "hmm", 45% have the label: too few for macro-F1, and enough for its own.
    table = [
        {"text": f"post{row} {['hmm', 'clown'][row % 2]}", "label": int(row % 2 or row % 40 < 18)}
        for row in range(400)
    ]
    plain, served = (api.run("word1-L2", table, f1_of=own, **FEW) for own in (None, "1"))

    def f1(run):
        (oof,) = load_predictions(run._source).predictions
        return metrics.f1_score(oof.gold, oof.ensemble.labels)

    assert scored(served, "label")["class_f1"]["value"] == pytest.approx(f1(served))
    assert f1(served) > f1(plain)
    (row,) = api.compare(served, plain)
    assert (row["measure"], row["difference"]) == ("F1 of 1", pytest.approx(f1(served) - f1(plain)))
