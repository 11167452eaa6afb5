import zipfile
from pathlib import Path

import pytest

from affront import AffrontError, compare
from affront.reports.run_folder import write_run
from affront.studies.comparison import verdict
from affront.training.running import run_recipe
from tests import toy


def test_a_run_does_not_differ_from_its_own_rows_shuffled(toy_run, toy_folder, tmp_path):
    lines = zipfile.ZipFile(toy_folder / "submissions/held_a.zip").read("subtask_a.csv").split()
    (tmp_path / "shuffled.csv").write_bytes(b"\n".join(lines[1::2] + lines[::2][::-1]))
    gold = toy.write_table(tmp_path / "gold.csv", toy_run.corpus.tests[0])
    (row,) = compare(toy_folder, tmp_path / "shuffled.csv", gold=gold)
    assert [row[key] for key in ("task", "rows", "difference", "low", "high", "p")] == [
        "a",
        30,
        0,
        0,
        0,
        1,
    ]
    assert "these 30 rows cannot tell" in verdict(row)


def test_members_get_their_runs_scores(toy_run, toy_folder):
    scores = {
        r.system: r.score.macro_f1
        for r in toy_run.results
        if (r.task.name, r.split) == ("c", "oof")
    }
    (row,) = compare(f"{toy_folder}:RF", toy_folder, task="c")
    assert (row["first_f1"], row["second_f1"]) == pytest.approx((scores["RF"], scores["ensemble"]))


def test_one_run_stands_for_all_its_systems_with_holms_correction(toy_folder):
    rows = compare(toy_folder)
    assert len(rows) == 3 * 3
    least = min(rows, key=lambda row: row["p"])
    assert least["p_holm"] == pytest.approx(min(1, 9 * least["p"]))


def test_the_sentence_puts_the_better_system_first(tmp_path):
    gold = toy.write_rows(tmp_path / "gold.csv", [(n, ["NOT", "OFF"][n % 2]) for n in range(40)])
    lazy = toy.write_rows(tmp_path / "lazy.csv", [(n, "not") for n in range(40)])
    (row,) = compare(lazy, gold, gold=gold)
    assert verdict(row).startswith(
        f"On task a, {gold} is ahead of {lazy}: +0.667 macro-F1 (95% interval +0."
    )


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        (["{run}:RF"], {}, "two systems or more"),
        (["{run}", "{run}:SVM"], {}, r"Did you mean 'SVM\+F'"),
        (["{run}", "absent"], {}, "no run or file absent"),
        (["{run}", "{file}"], {}, "labels with `gold`"),
        (["{run}", "{file}"], {"gold": "{file}"}, "share no task"),
        (["{run}"], {"task": "d"}, "Unknown task 'd'"),
    ],
)
def test_mistakes(toy_folder, tmp_path, systems, options, message):
    places = {
        "run": toy_folder,
        "file": toy.write_rows(tmp_path / "f.csv", [(1, "OFF"), (2, "NOT")]),
    }
    options = {key: value.format(**places) for key, value in options.items()}
    with pytest.raises(AffrontError, match=message):
        compare(*(system.format(**places) for system in systems), **options)


def test_a_raw_member_is_there_for_the_asking_with_a_warning(toy_run, toy_folder, caplog):
    (result,) = (
        r for r in toy_run.results if (r.system, r.task.name, r.split) == ("RF", "b", "oof")
    )
    (row,) = compare(f"{toy_folder}:RF, raw", toy_folder, task="b")
    assert row["first_f1"] == pytest.approx(result.raw.macro_f1)
    assert "compares decision rules too" in caplog.text


def test_matched_shares_are_a_system(store, tmp_path):
    run = run_recipe(toy.recipe(tasks=["a"], shares={"OFF": 0.2}), toy.corpus(), store)
    write_run(run, folder := tmp_path / "run")
    (row,) = compare(f"{folder}:ensemble, shares matched", folder)
    assert row["first_f1"] == pytest.approx(run.results[-1].score.macro_f1)
    assert row["first_f1"] < row["second_f1"] - 0.2
    with pytest.raises(AffrontError, match="Only the test sets"):
        compare(f"{folder}:ensemble, shares matched", folder, split="oof")


def test_a_file_pairs_with_a_run_whatever_its_task_and_columns_are_called(
    affront, toy_run, toy_folder
):
    test = toy_run.predictions[1]
    rows = zip(test.rows.ids, test.gold, test.ensemble.labels, strict=True)
    lines = [(id_, *(toy.TASK.classes[label] for label in labels)) for id_, *labels in rows]
    toy.write_rows(Path("both.csv"), [("key", "truth", "guess"), *lines])
    flags = ["--id-column", "key", "--label-column", "truth", "--prediction-column", "guess"]
    done = affront("compare", toy_folder, "both.csv", "--gold", "both.csv", *flags)
    assert "On task a, these 30 rows cannot tell" in done.out
    assert "+0.000 macro-F1" in done.out


def test_a_class_without_gold_rows_is_named(tmp_path):
    gold = toy.write_rows(tmp_path / "gold.csv", [(n, "NOT") for n in range(5)])
    (row,) = compare(gold, gold, gold=gold)
    assert verdict(row).endswith("Absent from the gold labels: OFF.")


def test_runs_on_different_folds_get_no_verdict(affront):
    toy.write_table(Path("toy.csv"), toy.hierarchy(90, noise=0.4))
    for name, member, seed in [("one", "word5-L2", 0), ("same", "SVM", 0), ("other", "SVM", 1)]:
        options = ["--train", "toy.csv", "--task", "a", "--workers", 1, "--out", name]
        affront("run", "--member", member, "--seed", seed, *options)
    alike, apart, _ = compare("one", "same", "other")
    assert (alike["ahead"], alike["verdict_on"]) == ("same", "these two fits")
    assert (apart["ahead"], apart["p"], apart["p_holm"]) == ("cannot tell", None, None)
    assert "about these two fits" in affront("compare", "one", "same").out
    assert "no verdict on one and other" in affront("compare", "one", "other").out
