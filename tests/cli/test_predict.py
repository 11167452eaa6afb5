import csv
import io
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import affront as package
from tests import toy

RUDE, KIND = "you stupid idiot he", "so nice good"


def table(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.fixture
def predict(affront, toy_folder):
    return lambda *arguments: affront("predict", *arguments, "--model", toy_folder)


def test_standard_input_gives_what_a_file_gives(predict, monkeypatch):
    path = toy.write_rows(Path("in.csv"), [["id", "text"], ["x", RUDE], ["y", KIND]])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert predict("-").out == predict(path).out


def test_parts_join_into_the_output_of_the_whole(predict, monkeypatch):
    Path("in.txt").write_text(f"{RUDE}\n\n{KIND}\n" * 10)
    whole = predict("in.txt", "--keep").out
    monkeypatch.setattr("affront.tables.decoding.PIECE_BYTES", 100)
    assert predict("in.txt", "--keep").out == whole
    assert [row["id"] for row in table(whole)] == [str(n) for n in range(1, 31)]


def test_a_header_alone_gives_a_header(predict):
    Path("in.csv").write_text("id,text\n")
    assert predict("in.csv").out.splitlines() == [
        "id,a,a_NOT,a_OFF,b,b_TIN,b_UNT,c,c_GRP,c_IND,c_OTH,forced_b,forced_c"
    ]


def test_kept_columns_come_first_and_stay_text(predict):
    rows = [
        ["text", "a", "id", "likes"],
        ["=cmd()", "mine", "-x7", "-3"],
        ["@ann hi", "", "=1+1", ""],
    ]
    first, second = table(predict(toy.write_rows(Path("in.csv"), rows), "--keep").out)
    assert list(first.items())[:4] == [
        ("text", "'=cmd()"), ("input_a", "mine"), ("id", "-x7"), ("likes", "-3"),
    ]  # fmt: skip
    assert (second["text"], second["id"]) == ("'@ann hi", "'=1+1")


def test_json_lines_hold_the_input_exactly_and_agree_with_python(predict, toy_folder):
    toy.write_rows(Path("in.csv"), [["id", "text"], ["007", f"={KIND}\n"]])
    predict("in.csv", "--keep", "--out", "out.jsonl")
    expected = package.predict(f"={KIND}\n", toy_folder)
    assert (expected["a"], expected["b"]) == ("NOT", None)
    assert json.loads(Path("out.jsonl").read_text()) == pytest.approx(
        {"id": "007", "text": f"={KIND}\n", **expected}, abs=1e-6
    )


def test_a_key_that_comes_late_is_never_dropped(predict, monkeypatch):
    Path("in.jsonl").write_text('{"text": "hello there"}\n' * 9 + '{"text": "x", "late": 1}\n')
    monkeypatch.setattr("affront.tables.decoding.PIECE_BYTES", 100)
    assert "'late'" in predict("in.jsonl", "--keep", "--out", "out.csv").err
    assert not Path("out.csv").exists()
    assert json.loads(predict("in.jsonl", "--keep", "--jsonl").out.splitlines()[-1])["late"] == "1"


def test_more_recall_flags_more_and_moves_no_probability(predict):
    toy.write_table(Path("in.csv"), toy.hierarchy(60, seed=3))
    few, many = (table(predict("in.csv", "--recall", share).out) for share in (0.2, 1))
    assert [row["a_OFF"] for row in few] == [row["a_OFF"] for row in many]
    assert sum(row["a"] == "OFF" for row in few) < 20 < sum(row["a"] == "OFF" for row in many)
    assert all(bool(row["b"]) == (row["a"] == "OFF") for row in few + many)
    assert "UNT from a probability" in predict("in.csv", "--precision", 0.3, "--class", "unt").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--precision 90", "such as 0.9"),
        ("--precision nan", "such as 0.9"),
        ("--precision 0.5 --recall 0.5", "either"),
        ("--class OFF", "either"),
        ("--recall 0.5 --class OF", "a.OFF"),
        ("--out x.xlsx", ".csv or .jsonl"),
    ],
)
def test_mistakes(predict, options, message):
    Path("in.txt").write_text(RUDE)
    done = predict("in.txt", *options.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_python_takes_lists_and_refuses_what_is_no_text(toy_folder):
    assert [row["a"] for row in package.predict(iter([RUDE, KIND]), toy_folder)] == ["OFF", "NOT"]
    assert package.predict([], toy_folder) == []
    with pytest.raises(package.AffrontError, match="row 1 is nan"):
        package.predict([KIND, float("nan")], toy_folder)


def test_a_closed_pipe_is_quiet(toy_folder, tmp_path):
    (tmp_path / "in.txt").write_text(f"{RUDE}\n" * 20_000)
    command = [
        sys.executable,
        "-m",
        "affront",
        "predict",
        tmp_path / "in.txt",
        "--model",
        toy_folder,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"id,a,")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_another_language_gets_one_warning_from_the_bundled_model(affront, predict, monkeypatch):
    Path("in.txt").write_text("今天天气很好\n" * 30, encoding="utf-8")
    monkeypatch.setattr("affront.tables.decoding.PIECE_BYTES", 100)
    assert affront("predict", "in.txt").err.count("not look like English") == 1
    assert "not look like English" in affront("explain", "今天天气很好").err
    assert "English" not in predict("in.txt").err


@pytest.mark.parametrize("model", [[], ["--model", "fast"]])
def test_a_kept_column_gives_way_to_the_answer_whatever_its_name(affront, model):
    path = toy.write_rows(Path("in.csv"), [["text", "hate", "a"], ["hello", "mine", "too"]])
    (row,) = table(affront("predict", path, "--keep", *model).out)
    assert [row[name] for name in ("input_hate", "input_a", "hate")] == ["mine", "too", "NOT"]


def test_a_large_file_gets_one_hint_of_the_fast_model(affront, toy_folder, monkeypatch):
    def hints(rows, *options):
        Path("in.txt").write_text("hello\n" * rows)
        return affront("predict", "in.txt", *options).err.count("--model fast")

    monkeypatch.setattr("affront.corpora.posts._ROWS_AT_ONCE", 5000)
    assert [hints(100), hints(10_000), hints(10_000, "--model", "fast")] == [0, 1, 0]
    shutil.copytree(toy_folder, "fast")
    assert [hints(10_000), hints(10_000, "--model", "./fast")] == [1, 0]


def test_a_followed_line_is_answered_before_the_next_comes(toy_folder):
    command = [sys.executable, "-m", "affront", "predict", "-", "--follow", "--jsonl"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, "--model", toy_folder], **pipes) as process:
        # Should it wait for more, the kill ends the reading below.
        (watchdog := threading.Timer(120, process.kill)).start()
        answers = []
        for text in (RUDE, KIND):
            process.stdin.write(f"{text}\n".encode())
            process.stdin.flush()
            answers.append(json.loads(process.stdout.readline()))
        watchdog.cancel()
    assert [(row["id"], row["a"]) for row in answers] == [("1", "OFF"), ("2", "NOT")]
    assert process.returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_following_takes_every_line_as_a_text(predict, toy_folder, monkeypatch, encoding):
    lines = ["2024", "id,text", "", '{"text": "né"}', RUDE]
    content = "\r\n".join(lines).encode(encoding)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    monkeypatch.setattr("affront.tables.decoding.PIECE_BYTES", 1)
    named = ["--encoding", "utf-16"] if encoding == "utf-16" else []
    rows = table(predict("-", "--follow", "--keep", *named).out)
    assert [row["text"] for row in rows] == lines
    expected = [row["a_OFF"] for row in package.predict(lines, toy_folder)]
    assert [float(row["a_OFF"]) for row in rows] == pytest.approx(expected, abs=1e-6)


def test_a_bad_byte_costs_a_followed_stream_no_line(predict, monkeypatch):
    content = b"nice day\ncaf\xe9 " + RUDE.encode() + b"\nnice good\n\xe2\x82"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    done = predict("-", "--follow", "--keep")
    texts = ["nice day", f"caf\ufffd {RUDE}", "nice good", "\ufffd"]
    assert (done.status, [row["text"] for row in table(done.out)]) == (0, texts)
    assert "line 2 has bytes that are not utf-8" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["log.txt"], "tail -f FILE"),
        (["-", "--out", "out.csv"], "write > FILE"),
        (["-", "--text-column", "post"], "no columns"),
    ],
)
def test_what_cannot_be_followed(predict, arguments, message):
    result = predict(*arguments, "--follow")
    assert (result.status, message in result.err) == (2, True)
