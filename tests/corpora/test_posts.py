import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from affront._base.errors import AffrontError
from affront.corpora.datasets import load_corpus
from affront.corpora.posts import MAX_TEXT_LENGTH, as_texts, read_posts, stream_posts
from affront.labels import options as tables
from affront.labels.options import NO_OPTIONS, ReadOptions
from affront.tables import decoding

pytestmark = pytest.mark.usefixtures("flags")

reuses_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
texts = st.lists(st.text(st.sampled_from('ab é🙂",;\n'), max_size=30), min_size=1, max_size=20)
FRAME = pd.DataFrame(
    {"id": [7, 8, 9], "text": ['a "café"; b', "two\nlines", "007"], "label": [1.0, None, 0.0]},
    index=[4, 2, 9],
)


@pytest.fixture
def streamed(monkeypatch):
    """The ids, texts and lines of a file that is read in very small pieces."""
    monkeypatch.setattr(tables, "PIECE_BYTES", 64)

    def read(path, options=NO_OPTIONS):
        return [row for posts in stream_posts(path, options) for row in rows_of(posts)]

    return read


def rows_of(posts):
    return list(zip(posts.ids, posts.texts, posts.table.lines, strict=True))


def test_many_short_rows_come_in_several_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("affront.corpora.posts._ROWS_AT_ONCE", 2)
    (path := tmp_path / "a.csv").write_text("text,parent\na,v\nb,w\nc,x\nd,y\ne,z\n")
    parts = list(stream_posts(path, ReadOptions(context_column="parent")))
    assert [own.contexts for own in parts] == [["v", "w"], ["x", "y"], ["z"]]
    assert [own.table.column(0) for own in parts] == [["a", "b"], ["c", "d"], ["e"]]
    assert rows_of(parts[2]) == [("5", "e", 6)]


@reuses_file
@given(texts, st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-16"]), st.booleans())
def test_a_streamed_table_has_the_rows_of_the_whole(
    streamed, tmp_path, texts, separator, encoding, with_ids
):
    stream = io.StringIO()
    rows = [("text", "id" if with_ids else "n"), *((text, n) for n, text in enumerate(texts))]
    csv.writer(stream, delimiter=separator).writerows(rows)
    (path := tmp_path / "a.csv").write_bytes(stream.getvalue().encode(encoding))
    found = streamed(path, ReadOptions(encoding=encoding))
    assert found == rows_of(read_posts(path, NO_OPTIONS))
    assert [text for _, text, _ in found] == texts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("a.txt", [], "é🙂, {n}"),
        ("a.csv", ["text"], "é🙂, {n}"),
        ("a.csv", ["Export", "id,text"], '{n},"é🙂, {n}"'),
        ("a.tsv", ["id\ttext"], "{n}\té🙂, {n}"),
        ("a.jsonl", [], '{{"text": "é🙂, {n}"}}'),
    ],
)
def test_every_format_streams(streamed, tmp_path, name, head, line, end, encoding):
    lines = [*head, *(line.format(n=n) for n in range(1, 41))]
    (tmp_path / name).write_bytes(end.join(lines).encode(encoding))
    assert streamed(tmp_path / name) == [(str(n), f"é🙂, {n}", len(head) + n) for n in range(1, 41)]


@reuses_file
@given(st.lists(st.text('ab", ', max_size=20), min_size=1, max_size=30))
def test_stray_quotes_merge_no_rows_of_a_streamed_tsv(streamed, tmp_path, texts):
    content = "id\ttext\n" + "".join(f"{row}\t{text}\n" for row, text in enumerate(texts))
    (tmp_path / "a.tsv").write_text(content)
    assert [id_ for id_, *_ in streamed(tmp_path / "a.tsv")] == [*map(str, range(len(texts)))]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b"a,b,c\n", "line 52: more cells"),
        (b'9,"open\n' + b"1,a\n" * 40, "line 52: a cell opens with a quote"),
        (b"9,caf\xe9\n", "--encoding cp1252"),
    ],
)
def test_a_late_fault_is_named(streamed, tmp_path, last, message):
    (tmp_path / "a.csv").write_bytes(b"id,text\n" + b"1,fine\n" * 50 + last)
    with pytest.raises(AffrontError, match=message):
        streamed(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["train.xlsx", "train.parquet"])
def test_a_workbook_or_parquet_file_gives_what_csv_gives(tmp_path, name):
    (FRAME.to_excel if name.endswith("xlsx") else FRAME.to_parquet)(tmp_path / name)
    (tmp_path / "~$train.xlsx").write_bytes(b"lock")
    train = load_corpus(tmp_path).train
    assert (train.ids, train.texts) == (["7", "8", "9"], list(FRAME.text))
    assert train.labels["label"].tolist() == [1, -1, 0]


def test_a_workbooks_other_sheets_and_rounded_ids_are_reported(tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame().to_excel(book, sheet_name="blank")
        FRAME.assign(id=1234567890123456789).to_excel(book, sheet_name="May", startrow=2)
        FRAME.to_excel(book, sheet_name="June")
    assert read_posts(tmp_path / "a.xlsx", NO_OPTIONS).texts == list(FRAME.text)
    assert "read the sheet 'May', and not 'June'" in caplog.text
    assert "has rounded the ids" in caplog.text


def test_a_text_past_the_limit_is_refused_by_its_row(tmp_path):
    long = ["fine", "a" * (MAX_TEXT_LENGTH + 1)]
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in long))
    with pytest.raises(AffrontError, match="line 2: the text has 1,000,001 characters"):
        read_posts(tmp_path / "a.jsonl", NO_OPTIONS)
    with pytest.raises(AffrontError, match="X, row 1: the text has"):
        as_texts(long, "X")


def test_a_line_past_the_limit_is_refused_by_its_number(streamed, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE_LENGTH", 200)
    (tmp_path / "a.txt").write_text("fine\n" * 30 + "a" * 1000)
    with pytest.raises(AffrontError, match="line 31 is longer than 200"):
        streamed(tmp_path / "a.txt")


def test_a_column_of_numbers_is_not_taken_for_the_missing_text(tmp_path):
    (tmp_path / "posts.csv").write_text("id,likes\n1,3\n2,\n")
    with pytest.raises(AffrontError, match="--text-column"):
        read_posts(tmp_path / "posts.csv", ReadOptions())
    assert read_posts(tmp_path / "posts.csv", ReadOptions("likes")).texts == ["3", ""]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_named_columns_read_a_file_without_a_header(streamed, tmp_path, caplog, separator):
    lines = [f"say {n}{separator}insult\n" for n in range(1, 41)]
    options, expected = ReadOptions(columns=("text", "label")), [f"say {n}" for n in range(1, 41)]
    (path := tmp_path / "a.txt").write_text("".join(lines))
    assert streamed(path, options) == [(str(n), text, n) for n, text in enumerate(expected, 1)]
    with pytest.raises(AffrontError, match="names 3 columns"):
        read_posts(path, ReadOptions(columns=("id", "text", "label")))
    assert read_posts(path, ReadOptions(columns=("text",))).texts[0] == lines[0].strip()
    path.write_text(f"text{separator}label\n" + "".join(lines))
    assert read_posts(path, options).texts == expected
    assert "has a header of its own" in caplog.text


def test_lines_that_all_end_in_a_cell_are_read_with_a_warning(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("good day,OTHER\nyou clown,OFFENSE\n")
    assert len(read_posts(tmp_path / "a.txt", NO_OPTIONS).texts) == 2
    assert "looks like a table" in caplog.text


def test_rows_without_a_text_are_kept_with_one_warning(streamed, tmp_path, caplog):
    (tmp_path / "a.jsonl").write_text('{"text": "hi"}\n' + '{"text": " "}\n' * 20)
    assert len(streamed(tmp_path / "a.jsonl")) == 21
    assert [record.getMessage().partition(", ")[2] for record in caplog.records] == [
        "line 2 has no text. Such rows are kept, as empty texts."
    ]
