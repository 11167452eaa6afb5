import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

from affront.models.classical.trees import Trees


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_arrays_predict_as_scikit_learns_forest(form):
    random = np.random.default_rng(0)
    rows = (random.normal(size=(600, 12)) * (random.random((600, 12)) < 0.4)).astype(np.float32)
    forest = RandomForestClassifier(15, min_samples_leaf=2, random_state=0)
    forest.fit(form(rows[:400]), random.integers(3, size=400))
    trees = Trees.from_sklearn([tree.tree_ for tree in forest.estimators_])
    assert trees.predict_proba(form(rows)) == pytest.approx(forest.predict_proba(rows), abs=1e-6)
