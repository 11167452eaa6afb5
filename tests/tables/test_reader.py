import csv
import gzip
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from affront._base.errors import AffrontError
from affront.corpora.datasets import load_texts
from affront.labels.options import ReadOptions, read_table

pytestmark = pytest.mark.usefixtures("flags")

CLEAN = "id,text\n1,a café\n2,see you\n"
reuses_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def write(tmp_path):
    def write(content, name="posts.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    ("content", "name"),
    [
        *(
            (CLEAN.replace(",", separator), "posts.csv")
            for separator in (",", ";", "\t", "|", ", ")
        ),
        *((CLEAN.replace("\n", end), "posts.csv") for end in ("\r\n", "\r", "\r\r\n", "\n,\n\n")),
        *((CLEAN.encode(code), "posts.csv") for code in ("utf-8-sig", "utf-16", "cp1252")),
        (CLEAN.replace("\n", ",,\n"), "posts.csv"),
        (CLEAN.rstrip(), "posts.CSV"),
        (CLEAN, "posts.txt"),
        (CLEAN.replace(",", "\t").encode("utf-16"), "posts.txt"),
        (gzip.compress(CLEAN.encode(), mtime=0), "posts.csv.gz"),
        ("Comments,\nExported,May\n,\n" + CLEAN, "posts.csv"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "posts.csv"),
        (" Tweet Text ,Tweet ID\na café,1\nsee you,2\n", "posts.csv"),
        (",id,text\n0,1,a café\n1,2,see you\n", "posts.csv"),
        ("id,mening\n1,a café\n2,see you\n", "posts.csv"),
        ("id,text\n1,a café\n\ufeffid,text\n2,see you\n", "posts.csv"),
        ('"id"\t"text"\n1\t"a café"\n2\t"see you"\n', "posts.tsv"),
        ('{"id": 1, "text": "a café"}\n\n{"text": "see you", "id": "2", "x": []}', "posts.jsonl"),
        ("text\na café\nsee you\n", "posts.csv"),
        ("a café\r\nsee you\r\n", "posts.txt"),
        ("__label__x a café\nsee you __label__y\n", "posts.txt"),
        ("text\tlabel\na café\t__label__x\nsee you\t__label__y\n", "posts.txt"),
        ("text,type,flag\na café,comment,insult\nsee you,post,none\n", "posts.csv"),
        ("id,text,comments\n1,a café,12\n2,see you,NaN\n", "posts.csv"),
    ],
)
def test_however_it_was_saved_a_file_gives_the_same_rows(write, content, name):
    posts = load_texts(write(content, name))
    assert (posts.ids, posts.texts) == (["1", "2"], ["a café", "see you"])


@pytest.mark.parametrize(
    ("content", "name", "texts"),
    [
        ('id\ttext\n1\t"open\n2\tmid\n3\tshut"\n', "a.tsv", ['"open', "mid", 'shut"']),
        ('id\ttext\n1\t"all"\n2\t"part" of it\n', "a.tsv", ['"all"', '"part" of it']),
        ('id\ttext\n1\t"a ""b"" c"\n2\td\n', "a.tsv", ['a "b" c', "d"]),
        ('id\ttext\n1\t"a\nb"\n2\t"c\td"\n', "a.tsv", ["a\nb", "c\td"]),
        ("id,text\n1,NA\n2,\n3,=1+1\n4,a\u2028b\n", "a.csv", ["NA", "", "=1+1", "a\u2028b"]),
        ("text\nwell, no\n\ntext\n", "a.csv", ["well, no", "", "text"]),
        ('text\n"two\nlines"\nwell, no\n', "a.tsv", ["two\nlines", "well, no"]),
        ("*🎵la la🎵* at ann's.\n", "a.txt", ["*🎵la la🎵* at ann's."]),
        ("<meta charset=cp1252> café\n", "a.txt", ["<meta charset=cp1252> café"]),
        ('text\n"well, no"\n""\n', "a.csv", ["well, no", ""]),
        ("text, please\n\na\x85b\tc\n", "a.txt", ["text, please", "", "a\x85b\tc"]),
        ('{"text": "cut \\ud83d"}\n{"text": null}\n', "a.jsonl", ["cut \ufffd", ""]),
        (f"id,text\n1,{'long ' * 50_000}\n", "a.csv", ["long " * 50_000]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_texts_come_back_as_written(write, content, name, texts):
    assert load_texts(write(content, name)).texts == texts


def test_ids_stay_strings(write):
    assert load_texts(write("id,text\n007,a\n7,b\n")).ids == ["007", "7"]
    long = load_texts(write('{"id": 1234567890123456789, "text": "a"}', "a.jsonl"))
    assert long.ids == ["1234567890123456789"]


def test_options_name_the_columns_and_the_encoding(write):
    path = write("Опрос\nномер;тема;ответ\n5;спорт;привет\n".encode("cp1251"))
    posts = load_texts(path, ReadOptions(text="ответ", id="номер", encoding="cp1251"))
    assert (posts.ids, posts.texts) == (["5"], ["привет"])


def test_a_header_of_unknown_names_is_the_first_row(write):
    table = read_table(write("Key,Guess\n1,comment\n2,0\n"))
    assert (table.header, table.cells) == (["Key", "Guess"], [["1", "2"], ["comment", "0"]])


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("Export\nid,text\n1,a\n", "header is on line 2"),
        ("id,text\n1,a\nid,text\n", "line 3 repeats the header"),
        ("id,text,date\n1,a\n", "line 2, end early"),
        ("id,text\n1.2E+18,a\n", "spreadsheet has rounded the ids"),
    ],
)
def test_whatever_is_skipped_or_damaged_is_reported(write, caplog, content, warning):
    assert load_texts(write(content)).texts == ["a"]
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("id,subject,answer\n1,a,b\n", "a.csv", r"(?s)'subject', 'answer'.*--text-column"),
        ("text,tweet\na,b\n", "a.csv", "--text-column"),
        ("1,hello\n2,bye\n", "a.csv", "--text-column"),
        ("id,text,text\n1,a,b\n", "a.csv", "2 columns named 'text'"),
        ('id,text\n1,"a\nb"\n2,well, no\n', "a.csv", "line 4: more cells"),
        ('id,text\n1,a\n2,"never closed\n3,c\n', "a.csv", "line 3: a cell opens with a quote"),
        ("id\ttext\n1\ta\n2   b\n", "a.tsv", "line 3 has 1 of 2 cells"),
        ('{"text": "a"}\n[1]\n', "a.jsonl", "line 2 is not a JSON object"),
        ("", "a.csv", "is empty"),
        (gzip.compress(b"id,text\n1,a\n", mtime=0)[:-6], "a.csv.gz", "Cannot read"),
        (b"PK", "a.xlsx", "as a workbook"),
        (b"PAR1", "a.parquet", "as Parquet"),
        (b"\x81\x8d\x90", "a.csv", "--encoding"),
        ("text\nit’s a café\n".encode() * 30 + b"caf\xe9", "a.csv", "--encoding"),
        ("text\nпривет, как дела\n".encode("cp1251"), "a.csv", "--encoding"),
        ("id,caption,likes,comments\n1,hi,4,12\n", "a.csv", "--text-column"),
        ("good day\tOTHER\nyou clown\tOFFENSE\n", "a.txt", "--columns text,label"),
        ("good day,OTHER\nyou clown,OFFENSE\n", "a.csv", "--columns"),
    ],
)
def test_an_ambiguous_or_broken_file_is_refused(write, content, name, message):
    with pytest.raises(AffrontError, match=message):
        load_texts(write(content, name))


def test_a_wrong_path_or_option_is_named(write, tmp_path):
    with pytest.raises(AffrontError, match="no file"):
        load_texts(tmp_path / "missing.csv")
    with pytest.raises(AffrontError, match=r"'key' \(--id-column\). It has 'id', 'text'"):
        load_texts(write(CLEAN), ReadOptions(id="key"))
    with pytest.raises(AffrontError, match="line 2 is not in ascii"):
        load_texts(write(CLEAN), ReadOptions(encoding="ascii"))


posts = st.lists(st.text(st.sampled_from('ab é🙂",;|\t\n\\\u2028')), min_size=1, max_size=6)


@reuses_file
@given(posts, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_reads_what_the_csv_module_writes(write, texts, separator, quoting):
    stream = io.StringIO()
    rows = [("id", "text", "label"), *((row, text, "x") for row, text in enumerate(texts))]
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows(rows)
    assert load_texts(write(stream.getvalue())).texts == texts


@reuses_file
@given(posts)
def test_reads_what_the_json_module_writes(write, texts):
    content = "\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in texts)
    assert load_texts(write(content, "a.jsonl")).texts == texts


@reuses_file
@given(st.lists(st.text('ab", '), min_size=1))
def test_quotes_never_merge_the_rows_of_an_unquoted_tsv(write, texts):
    content = "id\ttext\n" + "".join(f"{row}\t{text}\n" for row, text in enumerate(texts))
    assert load_texts(write(content, "a.tsv")).ids == [str(row) for row in range(len(texts))]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("line_breaks.csv", 3),
        ("stray_quotes.tsv", 4),
        ("quoted.tsv", 2),
        ("na_words.csv", 5),
        ("semicolons.csv", 3),
        ("title_above_header.csv", 2),
        ("windows_1252.csv", 3),
        ("excel_unicode.txt", 2),
        ("empty_columns.csv", 2),
        ("header_repeated.tsv", 2),
        ("half_an_emoji.jsonl", 2),
    ],
)
def test_reported_faults(shared, name, rows):
    assert len(load_texts(shared / "cases" / "files" / name)) == rows
