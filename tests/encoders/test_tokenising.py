import pytest

from affront.encoders.hub import load_tokenizer
from affront.encoders.tokenising import encode_pairs
from affront.models.neural.classifier import Classifier
from tests.tiny import tiny_bert, tiny_gpt, tiny_roberta, tiny_xlm_roberta


@pytest.mark.parametrize("make", [tiny_bert, tiny_roberta, tiny_xlm_roberta])
def test_a_pair_is_what_the_tokenizer_makes_of_one(make, tmp_path):
    tokenizer = load_tokenizer(str(make(tmp_path)))
    (pair,) = encode_pairs(tokenizer, ["you idiot"], ["nice good day"], 64)
    assert pair == tokenizer("you idiot", "nice good day")["input_ids"]

    short, both, blank = encode_pairs(
        tokenizer, ["you idiot", "you " * 50, ""], ["nice " * 50] * 3, 24
    )
    assert len(short) == len(both) == len(blank) == 24
    assert short[slice(*short.span)] == pair[slice(*pair.span)]
    assert 11 <= both.span[1] <= 13


def test_a_decoder_reads_the_context_first(tmp_path):
    classifier = Classifier.from_checkpoint(str(tiny_gpt(tmp_path)), [2]).eval()
    text, context = classifier.encode(["you idiot", "nice day"], 32)
    (pair,) = classifier.encode(["you idiot"], 32, ["nice day"])
    assert (pair, pair[slice(*pair.span)]) == (context + text, text)
    assert classifier.probabilities([pair])[0].shape == (1, 2)
