import numpy as np
import pytest

torch = pytest.importorskip("torch")

from affront.models.neural.loop import seeded  # noqa: E402
from affront.models.neural.pretraining import (  # noqa: E402
    FOLLOWS,
    UNPAIRED,
    Pretraining,
    corrupt,
    halves,
)
from tests.tiny import WORDS, tiny_bert  # noqa: E402


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return Pretraining(str(tiny_bert(tmp_path_factory.mktemp("bert"))), mask_rate=0.15)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What a day! You are so nice. ", ("What a day!", "You are so nice.")),
        ("good day", ("good", "day")),
        ("fool", ("fool", "")),
    ],
)
def test_halves(text, expected):
    assert halves(text, np.random.default_rng(0)) == expected


def test_half_of_the_pairs_get_another_texts_ending(bert):
    texts = [*(f"{word} {word}" for word in WORDS), "day"]
    *pairs, lone = bert.examples(texts, 128, np.random.default_rng(0))
    for pair in pairs:
        start, first, middle, second, end = bert.tokenizer.convert_ids_to_tokens(pair.ids.tolist())
        assert (start, middle, end, pair.first_length) == ("[CLS]", "[SEP]", "[SEP]", 3)
        assert (pair.relation == FOLLOWS) == (first == second)
    assert sum(pair.relation == FOLLOWS for pair in pairs) == len(pairs) / 2
    assert lone.relation == UNPAIRED


def test_masking_has_berts_proportions_and_spares_the_markers(bert):
    ids = bert.tokenizer(["you " * 40] * 400 + ["you"], padding=True, return_tensors="pt").input_ids
    with seeded(0):
        corrupted, chosen = corrupt(ids, bert.tokenizer, 0.15)
    assert chosen.sum(dim=1).tolist() == [6] * 400 + [1]
    assert set(ids[chosen].tolist()) == {bert.tokenizer.convert_tokens_to_ids("you")}
    assert torch.equal(corrupted[~chosen], ids[~chosen])
    masked = corrupted[chosen] == bert.tokenizer.mask_token_id
    assert masked.float().mean() == pytest.approx(0.8, abs=0.03)
    assert (corrupted == ids)[chosen].float().mean() == pytest.approx(0.1, abs=0.03)


def test_the_loss_is_the_one_that_transformers_computes_from_all_positions(bert):
    pairs = [("you are so nice.", "what good day"), ("fool", "idiot")]
    examples = bert.examples([" ".join(pair) for pair in pairs], 128, np.random.default_rng(0))
    inputs = bert.tokenizer(pairs, padding=True, return_tensors="pt")
    with seeded(0):
        ours = bert.loss(examples)
    with seeded(0):
        corrupted, chosen = corrupt(inputs.input_ids, bert.tokenizer, 0.15)
    theirs = bert.model(
        **dict(inputs) | {"input_ids": corrupted},
        labels=inputs.input_ids.masked_fill(~chosen, -100),
        next_sentence_label=torch.tensor([FOLLOWS, FOLLOWS]),
    )
    assert ours.item() == pytest.approx(theirs.loss.item(), abs=1e-5)
