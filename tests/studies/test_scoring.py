import json
from pathlib import Path

import pandas as pd
import pytest

import affront as api
from affront._base.errors import AffrontError
from affront.labels.options import ReadOptions
from affront.studies.scoring import score_files
from tests import toy

pytestmark = pytest.mark.usefixtures("flags")

GOLD = "1,OFF\n2,NOT\n3,NOT\n4,OFF\n"


@pytest.fixture
def scored(tmp_path):
    def call(gold, predicted, **options):
        (tmp_path / "gold.csv").write_text(gold)
        (tmp_path / "mine.csv").write_text(predicted)
        results = score_files(tmp_path / "gold.csv", tmp_path / "mine.csv", **options)
        return {result.task.name: result.score.confusion.tolist() for result in results}

    return call


@pytest.mark.parametrize(
    "predicted",
    [
        "1,OFF\n2,NOT\n3,OFF\n4,OFF\n",
        "4,off\n3,Off.\n2,not\n1,off\n",
        "1\n0\n1\n1\n",
        "id,a,a_NOT,a_OFF,b,b_TIN,b_UNT\n1,OFF,0,1,TIN,1,0\n2,NOT,1,0,,1,0\n"
        "3,OFF,0,1,UNT,0,1\n4,OFF,0,1,TIN,1,0\n",
    ],
    ids=["submission", "shuffled", "tweeteval", "predict"],
)
def test_every_shape_of_predictions_gives_one_result(scored, predicted):
    assert scored(GOLD, predicted) == {"a": [[1, 1], [0, 2]]}


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ("1,OFF\n2,NOT\n3,NOT\n", "lacks 1 of the 4 ids"),
        ("1,OFF\n1,NOT\n3,NOT\n4,OFF\n", "occurs 2 times"),
        ("1,TIN\n2,UNT\n3,TIN\n4,TIN\n", "same task"),
        ("1\n0\n", "counts must agree"),
        ("1,\n2,\n3,\n4,\n", "no prediction in any row"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(scored, predicted, message):
    with pytest.raises(AffrontError, match=message):
        scored(GOLD, predicted)


@pytest.mark.parametrize(("name", "published"), [("hate", 0.555), ("offensive", 0.816)])
def test_tweetevals_reference_predictions_get_their_published_scores(shared, name, published):
    folder = shared / "data/tweeteval" / name
    (result,) = score_files(folder / "test_labels.txt", folder / "reference_predictions.txt")
    assert result.score.macro_f1 == pytest.approx(published, abs=6e-4)


TEXTS = "uid,text,label\nu1,you clown,OFF\nu2,hello,NOT\n"


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        (GOLD, "id,label,prediction\n1,OFF,NOT\n2,NOT,OFF\n3,NOT,OFF\n4,OFF,NOT\n"),
        (GOLD, "id,subtask_a,mine\n1,OFF,NOT\n2,OFF,OFF\n3,NOT,OFF\n4,OFF,NOT\n"),
        (GOLD, "id,label,mine\n1,OFF,0\n2,NOT,1\n3,NOT,1\n4,OFF,0\n"),
    ],
)
def test_a_copy_of_the_gold_labels_is_never_taken_for_the_predictions(scored, gold, predicted):
    with pytest.raises(AffrontError, match="--prediction-column"):
        scored(gold, predicted)
    column = predicted.split()[0].split(",")[-1]
    assert scored(gold, predicted, prediction_column=column) == {"a": [[0, 2], [2, 0]]}


def test_a_full_stop_makes_no_class_of_its_own(scored):
    assert scored(GOLD.replace("2,NOT", "2,NOT."), GOLD) == {"a": [[2, 0], [0, 2]]}


def test_predictions_are_never_taken_for_the_gold_labels(scored):
    with pytest.raises(AffrontError, match="holds the labels"):
        scored("id,truth,prediction\n1,OFF,NOT\n2,NOT,OFF\n", "1,NOT\n2,OFF\n")


@pytest.mark.parametrize(
    "predicted",
    [
        "uid,text,label\nu2,hello,NOT\nu1,you clown,OFF\n",
        "u2,NOT\nu1,OFF\n",
        "text,label\nHello!,NOT\nYou clown,OFF\n",
        "id,text,label\n1,hello,NOT\n2,you clown,OFF\n",
    ],
)
def test_rows_in_another_order_are_never_paired_by_position(scored, predicted):
    with pytest.raises(AffrontError, match="--id-column"):
        scored(TEXTS, predicted)


def test_rows_pair_by_a_named_id_or_by_their_numbers(scored):
    right = {"a": [[1, 0], [0, 1]]}
    assert scored(TEXTS, "u2,NOT\nu1,OFF\n", options=ReadOptions(id="uid")) == right
    assert scored(TEXTS, "2,NOT\n1,OFF\n") == scored(TEXTS, "OFF\nNOT\n") == right


@pytest.mark.parametrize(
    ("gold", "predicted", "absent"),
    [
        ("1,NOT\n2,NOT\n", "1,NOT\n2,NOT\n", "OFF"),
        ("id,mood\n1,calm\n", "id,mood,mood_calm,mood_rude\n1,calm,0.9,0.1\n", "rude"),
    ],
)
def test_an_absent_class_is_named_beside_the_score(affront, gold, predicted, absent):
    Path("gold.csv").write_text(gold)
    Path("mine.csv").write_text(predicted)
    done = affront("score", "gold.csv", "mine.csv")
    assert f"{absent} absent from the gold!" in done.out
    assert "gold rows from gold.csv (id 'id'; labels" in done.err
    (result,) = json.loads(affront("score", "gold.csv", "mine.csv", "--json").out)
    assert (result["macro_f1"], result["absent_classes"]) == (1, [absent])


LABELS = pd.Series(["NOT", "OFF", "OFF"] * 40)
GUESSES = LABELS.where(LABELS.index % 7 > 0, "NOT")


def confusion(gold, predicted):
    return api.score(gold, predicted)[0]["confusion"]


def test_pandas_objects_pair_by_their_indexes():
    expected, shuffled = confusion([*LABELS], [*GUESSES]), GUESSES.sample(frac=1, random_state=0)
    mixed = LABELS.sample(frac=1, random_state=1)
    assert confusion(LABELS, shuffled) == confusion(mixed, shuffled) == expected
    assert confusion(mixed.to_frame("label"), GUESSES.to_frame("label")) == expected
    assert confusion(mixed[:50], shuffled) == confusion([*mixed[:50]], [*GUESSES[mixed.index[:50]]])


def test_an_index_that_only_counts_is_not_taken_at_its_word():
    gold = LABELS.sample(frac=1, random_state=0)
    in_order = pd.Series(GUESSES[gold.index].to_numpy())
    assert confusion(gold[:50], in_order[:50]) == confusion([*gold[:50]], [*in_order[:50]])
    for pair in [(gold, in_order), (gold[:50], gold[50:100]), (gold, pd.concat([gold[:60]] * 2))]:
        with pytest.raises(AffrontError, match="different indexes"):
            confusion(*pair)
    with pytest.raises(AffrontError, match="different orders"):
        confusion({"id": pd.Series(range(120)), "label": gold}, LABELS)


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_predict_and_then_score_agree_with_the_run(affront, toy_run, toy_folder, ending):
    gold = toy.write_table(Path("gold.csv"), toy_run.corpus.tests[0])
    affront("predict", gold, "--model", toy_folder, "--keep", "--out", f"mine.{ending}")
    scored = json.loads(affront("score", gold, f"mine.{ending}", "--json").out)
    run = [row for row in toy_run.scores if (row["system"], row["split"]) == ("ensemble", "test")]
    assert [row["confusion"] for row in scored] == [row["confusion"] for row in run]
    assert scored[0]["exact_match"] == run[0]["exact_match"]


def test_predictions_that_lack_a_childs_answers_are_not_scored_as_misses(scored):
    gold = "id,subtask_b\n1,TIN\n2,UNT\n"
    with pytest.raises(AffrontError, match="lacks the column forced_b"):
        scored(gold, "id,b,b_TIN,b_UNT\n1,TIN,1,0\n2,,0,1\n")


def test_hatevals_fillers_are_no_labels_for_what_predict_wrote(scored):
    gold = "id,HS,TR\n1,1,1\n2,1,0\n3,0,0\n"
    mine = (
        "id,hs,hs_0,hs_1,tr,tr_0,tr_1,forced_tr\n1,0,1,0,,0,1,1\n2,1,0,1,0,1,0,0\n3,0,1,0,,0,1,1\n"
    )
    assert scored(gold, mine)["tr"] == [[1, 0], [0, 1]]
    assert scored(gold, "1,1\n2,0\n3,0\n") == {"hs": [[1, 0], [1, 1]]}
