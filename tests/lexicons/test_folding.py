from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affront.lexicons.folding import unmasker_for
from affront.lexicons.lexicon import load_lexicon
from affront.text.disguising import DISGUISES

fold = unmasker_for(load_lexicon())


@pytest.mark.parametrize("name", DISGUISES)
@pytest.mark.parametrize("word", ["idiot", "moron", "buffoon"])
def test_every_disguise_is_undone(name, word):
    for seed in range(8):
        disguised = DISGUISES[name](word, Random(seed))
        assert disguised != word
        assert word in fold(f"What a {disguised}, really.")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@USER It’s FINE... URL", "<USER> it's fine ..."),
        ("@ann see https://example.org/a", "<USER> see"),
        ("#GoHomeNow #twitterbird", "# go home now # twitterbird"),
        ("from Scunthorpe, 455 miles", "from scunthorpe , 455 miles"),
        ("plan a b c", "plan a b c"),
    ],
)
def test_ordinary_text(text, words):
    assert " ".join(fold(text)) == words


@given(st.text() | st.text("ai1 .#*@$\u200bоé_"))
def test_any_text_gives_words(text):
    assert all(word.split() == [word] for word in fold(text))
