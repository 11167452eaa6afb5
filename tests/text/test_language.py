import pytest

from affront.text.language import mostly_not_english

GERMAN = "Das war heute wirklich ein ganz schöner Tag in der alten Stadt"
ENGLISH = "That was a really lovely day in the old town"


@pytest.mark.parametrize(
    "texts",
    [
        ["今天天气很好 @someone_with_a_long_name https://example.org/a/long/path"],
        ["Какой хороший день"],
        [GERMAN] * 3,
        [GERMAN, GERMAN, ENGLISH] * 2000,
    ],
)
def test_other_languages(texts):
    assert mostly_not_english(texts)


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["", "🙂", "12345"],
        [r"¯\_(ツ)_/¯"],
        ["𝐲𝐨𝐮 𝐜𝐥𝐨𝐰𝐧"],
        ["Silly clowns ruin every single parade"],
        ["clown", "total fool", "Anna Berg"] * 50,
        [GERMAN, ENGLISH, ENGLISH] * 2000,
    ],
)
def test_english_and_what_is_too_short_to_tell(texts):
    assert not mostly_not_english(texts)
