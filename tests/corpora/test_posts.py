import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from affront._base.errors import AffrontError
from affront.corpora.datasets import load_corpus
from affront.corpora.file_rows import read_rows
from affront.corpora.posts import as_texts, read_posts, stream_posts
from affront.labels.options import NO_OPTIONS, ReadOptions
from affront.labels.texts import MAX_TEXT_LENGTH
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
    monkeypatch.setattr(decoding, "PIECE_BYTES", 64)

    def read(path, options=NO_OPTIONS):
        return [row for posts in stream_posts(path, options) for row in rows_of(posts)]

    return read


def rows_of(posts):
    return list(zip(posts.rows.ids, posts.rows.texts, posts.table.lines, strict=True))


def test_many_short_rows_come_in_several_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("affront.corpora.posts._ROWS_AT_ONCE", 2)
    (path := tmp_path / "a.csv").write_text("text,parent\na,v\nb,w\nc,x\nd,y\ne,z\n")
    parts = list(stream_posts(path, ReadOptions(context="parent")))
    assert [own.rows.contexts for own in parts] == [["v", "w"], ["x", "y"], ["z"]]
    assert [own.table.column(0) for own in parts] == [["a", "b"], ["c", "d"], ["e"]]
    assert rows_of(parts[2]) == [("5", "e", 6)]


def written(texts, separator, quoting):
    rows = [("text", "id"), *((text, str(n)) for n, text in enumerate(texts))]
    if separator == "json":
        return "".join(json.dumps({"text": text, "id": n}) + "\n" for text, n in rows[1:])
    if not quoting:
        return "".join(separator.join(row) + "\n" for row in rows)
    csv.writer(stream := io.StringIO(), delimiter=separator).writerows(rows)
    return stream.getvalue()


def outcome(read):
    try:
        return read()
    except AffrontError as error:
        return str(error)


@settings(reuses_file, max_examples=300)
@given(
    texts,
    st.sampled_from([",", ";", "\t", "json"]),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    st.integers(1, 100),
)
def test_a_file_streamed_in_any_pieces_gives_what_training_reads(
    tmp_path, monkeypatch, texts, separator, quoting, encoding, size
):
    def as_in_training():
        rows = read_rows(path, {}, NO_OPTIONS)
        return list(zip(rows.ids, rows.texts, [line for _, line in rows.origins], strict=True))

    content = written(texts, separator, quoting).encode(encoding, "ignore")
    (path := tmp_path / "a.csv").write_bytes(content)
    whole = outcome(as_in_training)
    with monkeypatch.context() as patch:
        patch.setattr(decoding, "PIECE_BYTES", size)
        found = outcome(
            lambda: [r for part in stream_posts(path, NO_OPTIONS) for r in rows_of(part)]
        )
    # Of several faults, each reader may name another first.
    assert found == whole or (isinstance(found, str) and isinstance(whole, str))
    if quoting and encoding != "cp1252":
        assert [text for _, text, _ in found] == texts


@pytest.mark.parametrize(
    ("last", "encoding", "expected"),
    [
        ('"half" of it', "utf-8", ['"first"', '"half" of it']),
        ('"last"', "utf-8", ["first", "last"]),
        ("a café", "cp1252", ["first", "a café"]),
    ],
)
def test_a_files_last_line_counts_for_its_first(streamed, tmp_path, last, encoding, expected):
    content = 'id\ttext\n0\t"first"\n' + "1\tplain\n" * 40_000 + f"2\t{last}\n"
    (tmp_path / "a.tsv").write_bytes(content.encode(encoding))
    first, *_, final = streamed(tmp_path / "a.tsv")
    assert [first[1], final[1]] == expected


def test_a_file_past_the_stated_size_is_utf_8(streamed, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "WHOLE_BYTES", 100)
    (path := tmp_path / "a.tsv").write_bytes(b"id\ttext\n" + b'1\t"a\nb"\n' * 25 + b"9\tcaf\xe9\n")
    with pytest.raises(AffrontError, match=r"line 52 is not in utf-8.*--encoding cp1252"):
        streamed(path)
    found = streamed(path, ReadOptions(encoding="cp1252"))
    assert [text for _, text, _ in found] == ["a\nb"] * 25 + ["café"]


def test_a_second_text_that_comes_late_is_asked_about_too(streamed, tmp_path):
    late = '{"text": "a", "more": {"full_text": "a b"}}\n'
    (tmp_path / "a.jsonl").write_text('{"text": "fine"}\n' * 30 + late)
    with pytest.raises(AffrontError, match=r"'more\.full_text', 'text'"):
        streamed(tmp_path / "a.jsonl")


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
    assert read_posts(tmp_path / "a.xlsx", NO_OPTIONS).rows.texts == list(FRAME.text)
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
    assert read_posts(tmp_path / "posts.csv", ReadOptions(text="likes")).rows.texts == ["3", ""]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_named_columns_read_a_file_without_a_header(streamed, tmp_path, caplog, separator):
    lines = [f"say {n}{separator}insult\n" for n in range(1, 41)]
    options, expected = ReadOptions(columns=("text", "label")), [f"say {n}" for n in range(1, 41)]
    (path := tmp_path / "a.txt").write_text("".join(lines))
    assert streamed(path, options) == [(str(n), text, n) for n, text in enumerate(expected, 1)]
    with pytest.raises(AffrontError, match="names 3 columns"):
        read_posts(path, ReadOptions(columns=("id", "text", "label")))
    assert read_posts(path, ReadOptions(columns=("text",))).rows.texts[0] == lines[0].strip()
    path.write_text(f"text{separator}label\n" + "".join(lines))
    assert read_posts(path, options).rows.texts == expected
    assert "has a header of its own" in caplog.text


def test_lines_that_all_end_in_a_cell_are_read_with_a_warning(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("good day,OTHER\nyou clown,OFFENSE\n")
    assert len(read_posts(tmp_path / "a.txt", NO_OPTIONS).rows.texts) == 2
    assert "looks like a table" in caplog.text


def test_rows_without_a_text_are_kept_with_one_warning(streamed, tmp_path, caplog):
    (tmp_path / "a.jsonl").write_text('{"text": "hi"}\n' + '{"text": " "}\n' * 20)
    assert len(streamed(tmp_path / "a.jsonl")) == 21
    assert [record.getMessage().partition(", ")[2] for record in caplog.records] == [
        "line 2 has no text. Such rows are kept, as empty texts."
    ]
