from pathlib import Path

from affront.models.classical.view import View


def test_a_study_with_a_failed_cell_writes_the_rest_and_ends_with_status_1(
    affront, spec, monkeypatch
):
    monkeypatch.setattr(View, "fit", lambda *_: 1 / 0)
    file = spec('tasks = ["a"]\nmembers = ["SVM", "word1-L2"]\nsizes = [30, "all"]')
    done = affront("study", file, "--workers", 1)
    assert done.status == 1
    assert "2 cells failed" in done.err
    assert "SVM" in done.out
    written = {file.name for file in Path("runs/study-mine").iterdir()}
    assert written >= {"regimes.tex", "curves.pdf", "failures.csv", "report.html"}


def test_ablate_and_compare(affront, toy_folder):
    assert "without SVM+F" in affront("ablate", toy_folder).out
    assert Path("runs/ablation-toy/shapley.svg").is_file()
    assert affront("compare", toy_folder, toy_folder, "--task", "b").out.startswith(
        "On task b, these 80 rows cannot"
    )


def test_annotated_labels_keep_their_texts_for_training(affront):
    Path("rated.csv").write_text("text,x,y\n@USER clown,OFF,OFF\nfine,NOT,NOT\nhm,NOT,OFF\n")
    assert (
        affront("annotate", "rated.csv", "--rater", "x", "--rater", "y", "--out", "out").status == 0
    )
    lines = Path("out/labels.jsonl").read_text().splitlines()
    assert lines[0] == '{"id": "1", "text": "@USER clown", "label": "OFF"}'
    assert len(lines) == 2
