from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from affront._base.errors import AffrontError
from affront.recipes.notation import parse_notation

PIECES = ["RF", "T", "lstm", "BERT", "MT", "mSVM", "views", "word1", "-L1", "+", "+F", "+u", "+S"]
PIECES += ["+CO", "+Tkn", "+Twd", " ", "ß", "İ", "\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=4).map("".join) | st.text())
def test_anything_typed_is_refused_or_has_a_spelling_that_means_the_same(typed):
    found = []
    with suppress(AffrontError):
        found = parse_notation(typed)
    for notation in found:
        (again,) = parse_notation(notation.text)
        assert vars(again) == vars(notation)


@given(st.permutations(["CO", "U", "F"]), st.sampled_from([str.lower, str.upper]))
def test_order_and_case_do_not_matter(parts, case):
    (found,) = parse_notation(case("+".join(["T", *parts])))
    assert found.settings == parse_notation("T+CO+U+F")[0].settings
