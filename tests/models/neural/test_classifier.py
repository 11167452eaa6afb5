import pytest

transformers = pytest.importorskip("transformers")

import torch  # noqa: E402

from affront.models.neural.classifier import Classifier  # noqa: E402
from tests.tiny import tiny_bert, tiny_bertweet, tiny_deberta, tiny_gpt, tiny_roberta  # noqa: E402


def tiny_distilbert(folder):
    return _other_body(tiny_bert(folder), "distilbert", dim=32, n_layers=2, n_heads=2, hidden_dim=8)


def tiny_gpt2(folder):
    return _other_body(tiny_gpt(folder), "gpt2", n_embd=32, n_layer=2, n_head=2)


def _other_body(folder, model_type, **shape):
    config = transformers.AutoConfig.for_model(model_type, vocab_size=300, **shape)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("build", "position"),
    [
        (tiny_bert, 0),
        (tiny_roberta, 0),
        (tiny_distilbert, 0),
        (tiny_bertweet, 0),
        (tiny_deberta, 0),
        (tiny_gpt, -1),
        (tiny_gpt2, -1),
    ],
)
def test_shortcuts_and_padding_leave_the_plain_models_output(tmp_path, build, position):
    folder = build(tmp_path)
    classifier = Classifier.from_checkpoint(str(folder), [2, 3]).eval()
    rows = classifier.encode(["you are so nice", "fool", "what " * 500], max_tokens=20)
    assert len(rows[2]) == 20
    assert len({row[position] for row in rows}) == 1

    plain = transformers.AutoModel.from_pretrained(folder)
    read = torch.stack([plain(torch.tensor([row]))[0][0, position] for row in rows])
    torch.testing.assert_close(classifier(rows), [head(read) for head in classifier.heads])

    classifier.round_as_saved()
    loaded = Classifier.from_state(classifier.get_state(), [2, 3])
    assert torch.equal(loaded(rows)[1], classifier(rows)[1])
    assert loaded.encode(["you are so nice"], max_tokens=20) == rows[:1]
