import numpy as np
from sklearn.svm import LinearSVC

from affront.data.resampling import resample
from affront.features.texts import Texts
from affront.models.base import Training
from affront.models.classical.linear import fit_linear_svm
from tests import toy


def test_merging_copies_into_weights_gives_the_same_svm(tmp_path):
    random = np.random.default_rng(0)
    labels = (np.arange(200) % 8 == 0).astype(int)
    matrix = random.normal(size=(200, 5)) + labels[:, None]
    sample, texts = resample(labels, "full", 0), Texts(map(str, range(200)))
    training = Training(
        texts, {"a": labels}, {"a": sample}, Texts([]), {"a": labels[:0]}, 0, tmp_path, "toy"
    )
    ours = fit_linear_svm(training, toy.TASK, lambda rows: matrix[rows.rows], 0.1, "l2")
    theirs = LinearSVC(C=0.1).fit(matrix[sample.rows], sample.labels)
    assert np.allclose(ours.coefficients.T, theirs.coef_, atol=5e-3)
