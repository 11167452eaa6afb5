import pytest

from affront import AffrontError
from affront.corpora.marked_texts import load_marked_texts
from affront.tables.frames import as_file
from tests import toy


def read(folder, cell, column="spans"):
    return load_marked_texts(
        toy.write_rows(folder / "m.csv", [[column, "text"], [cell, "you big fool"]])
    )


@pytest.mark.parametrize(
    "cell", ["[4, 5, 6, 8, 9, 10, 11]", "[[8, 12], [4, 7]]", "[[4,6],[5,7],[8,12]]"]
)
def test_places_and_pairs_give_the_same_spans(tmp_path, cell):
    assert read(tmp_path, cell) == (["you big fool"], [[(4, 7), (8, 12)]])


def test_lists_from_python_are_read_too():
    table = as_file({"text": ["a fool", "hi"], "spans": [[[2, 6]], []]}, "spans")
    assert load_marked_texts(table)[1] == [[(2, 6)], []]


@pytest.mark.parametrize("cell", ["", "fool", "7", "[1.5]", "[true]", "[[1, 2, 3]]", "[" * 9999])
def test_a_cell_that_is_no_list_of_spans_is_named(tmp_path, cell):
    with pytest.raises(AffrontError, match=r"line 2: .* no list of spans"):
        read(tmp_path, cell)


@pytest.mark.parametrize("cell", ["[12]", "[[-1, 3]]", "[[5, 5]]", "[[8, 13]]"])
def test_a_span_outside_its_text_is_refused(tmp_path, cell):
    with pytest.raises(AffrontError, match="has 12 characters"):
        read(tmp_path, cell)


def test_the_column_must_be_there(tmp_path):
    with pytest.raises(AffrontError, match="no column named spans"):
        read(tmp_path, "[]", "marks")
