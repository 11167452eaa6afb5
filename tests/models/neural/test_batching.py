import numpy as np
import pytest

torch = pytest.importorskip("torch")

from affront.models.neural.batching import padded, probabilities, shuffled_batches  # noqa: E402


def test_an_epoch_has_every_example_once_and_little_padding():
    rng = np.random.default_rng(0)
    lengths = rng.integers(3, 80, 1000)
    batches = shuffled_batches(lengths, 16, rng)
    assert sorted(np.concatenate(batches)) == list(range(1000))
    assert {len(batch) for batch in batches} == {15, 16}
    widths = [lengths[batch].max() for batch in batches]
    assert np.dot(widths, [len(batch) for batch in batches]) < 1.1 * lengths.sum()
    assert abs(np.corrcoef(widths, range(len(widths)))[0, 1]) < 0.4


def test_epochs_group_the_examples_differently():
    rng = np.random.default_rng(0)
    first, second = (
        {frozenset(batch) for batch in shuffled_batches(np.arange(200) // 5, 16, rng)}
        for _ in range(2)
    )
    assert len(first & second) < len(first) / 2


def test_padding_is_on_the_right():
    assert padded([[1], [2, 3]], 9).tolist() == [[1, 9], [2, 3]]


def test_probabilities_come_in_the_examples_order():
    expected = np.array([[0.1, 0.9], [0.5, 0.5], [0.8, 0.2]])
    logits = torch.tensor(expected).log()
    (found,) = probabilities(lambda batch: [logits[batch]], np.array([9, 1, 5]), [2], batch_size=2)
    assert found == pytest.approx(expected)
    assert probabilities(lambda batch: [logits[batch]], np.array([]), [2])[0].shape == (0, 2)
