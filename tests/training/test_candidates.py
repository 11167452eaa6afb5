from affront.training.candidates import Candidate, fitting, seconds_of

LARGE, OTHER = "FacebookAI/roberta-large", "answerdotai/ModernBERT-large"
BASE = "FacebookAI/roberta-base"


def head(name, trunk, passing, folds=1):
    return Candidate(name, trunk, passing, (10,) * folds, serial=1)


SVM = Candidate("SVM", None, 0, (0,), serial=5)
LADDER = [
    SVM,
    head("deep", LARGE, 400),
    head("deep again", LARGE, 400),
    head("shallow", LARGE, 200),
    head("other", OTHER, 500),
    head("base", BASE, 50),
]


def names(seconds, candidates=LADDER, done=()):
    return [each.name for each in fitting(candidates, done, seconds, cores=2)]


def test_heads_share_their_trunks_deepest_pass_and_the_cores():
    assert seconds_of(LADDER[:4], cores=2) == 5 + 400 + 20 + 3


def test_the_most_wanted_that_fit_are_taken():
    assert names(4) == []
    assert names(60) == ["SVM"]
    assert names(100) == ["SVM", "base"]
    assert names(400) == ["SVM", "shallow"]
    assert names(900) == ["SVM", "deep", "deep again", "shallow"]
    assert names(10**6) == ["SVM", "deep", "deep again", "shallow", "other"]


def test_a_stored_pass_is_free_and_a_stand_in_does_not_follow_a_trained_trunk():
    assert names(100, [SVM, head("deep", LARGE, 0), LADDER[-1]]) == ["SVM", "deep"]
    assert names(100, LADDER[-1:], done=LADDER[1:2]) == []


def test_a_short_time_takes_fewer_folds_and_all_heads_take_the_same():
    heads = [head("one", BASE, 50, folds=5), head("two", BASE, 50, folds=5)]
    assert [len(each.fits) for each in fitting(heads, [], 65, cores=2)] == [2]
    assert [len(each.fits) for each in fitting(heads, [], 600, cores=2)] == [5, 5]
    assert len(fitting(heads[1:], [heads[0].on_folds(2)], 600, cores=2)[0].fits) == 2
