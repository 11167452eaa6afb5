from pathlib import Path

import pytest

from affront.studies.explanation import explain


def strongest(explanation):
    return [explanation.text[start:end] for start, end in explanation.influences[0].spans]


def test_the_telling_word_comes_first_with_all_its_occurrences(toy_run):
    found = explain("Stupid, what a day, so stupid!", toy_run.model)
    assert strongest(found) == ["Stupid", "stupid"]
    assert found.influences[0].shift > 0
    assert [(row["task"], row["system"]) for row in found.votes[:3]] == [
        ("a", "ensemble"), ("a", "SVM+F"), ("a", "RF"),
    ]  # fmt: skip


def test_another_class_turns_the_shifts_around(toy_run):
    off, other = (explain("stupid day", toy_run.model, name) for name in ("OFF", "NOT"))
    assert other.influences[0].shift == pytest.approx(-off.influences[0].shift)


def test_a_long_text_is_cut_into_stretches_that_cover_it(toy_run, monkeypatch):
    monkeypatch.setattr("affront.inference.influences._MOST_SPANS", 5)
    found = explain(" ".join(f"w{n}" for n in range(50)), toy_run.model)
    spans = sorted(each.spans[0] for each in found.influences)
    assert len(spans) == 5
    assert " ".join(found.text[start:end] for start, end in spans) == found.text


def test_the_command_shows_hits_and_keeps_the_text_inert(affront, toy_folder):
    text = "<script>x</script> [bold]hi \x1b[2J stupid 1d10t"
    shown = affront("explain", text, "--model", toy_folder).out
    assert "[bold]hi" in shown
    assert "\x1b" not in shown
    assert ["1d10t", "idiot", "offensive", "insult"] in [
        line.split() for line in shown.splitlines()
    ]
    affront("explain", text, "--model", toy_folder, "--html", "why.html")
    page = Path("why.html").read_text()
    assert "<script>" not in page
    assert ">stupid</mark>" in page


def test_an_empty_text_has_an_answer(affront, toy_folder):
    assert "No word moved" in affront("explain", "", "--model", toy_folder).out
