import pytest

from affront.training import domain_tuning
from affront.training.running import set_up
from tests import toy
from tests.tiny import tiny_bert


@pytest.mark.parametrize("with_file", [True, False])
def test_members_share_one_tuning_that_reads_no_test_text(store, tmp_path, monkeypatch, with_file):
    corpus, calls, adapt = toy.corpus(), [], domain_tuning.adapt

    def recording(texts, *arguments, **options):
        calls.append(texts)
        return adapt(texts, *arguments, **options)

    monkeypatch.setattr(domain_tuning, "adapt", recording)
    fresh = [f"what a day number {n}" for n in range(40)]
    file = tmp_path / "tweets.txt"
    file.write_text("\n".join([*fresh, corpus.train.texts[0], corpus.tests[0].texts[0]]))
    checkpoint = str(tiny_bert(tmp_path / "bert"))
    members = [
        {"notation": text, "checkpoint": checkpoint} for text in ("BERT+Twd", "BERT+Tkn+Twd")
    ]
    recipe = toy.recipe(*members, unlabelled=[str(file)] * with_file)
    for _ in range(2):
        experiment = set_up(recipe, corpus, store)

    (texts,) = calls
    assert set(texts) == set(fresh if with_file else corpus.train.texts) - set(
        corpus.tests[0].texts
    )
    assert len({fits.blueprint.settings.adapted for fits in experiment.fits}) == 1
    assert any("+Twd" in finding for finding in experiment.findings) != with_file
