import pytest

from affront._base.errors import AffrontError
from affront.experiment.scoring import score_files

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
        "4,off\n3,off\n2,not\n1,off\n",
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
