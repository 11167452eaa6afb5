"""Where a model fails: on HateCheck, on identities, on dialect, and under disguises."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from affront._base.validation import Strict, validate
from affront.corpora.dialect_pairs import DialectPairs
from affront.corpora.hatecheck import KINDS, Case
from affront.inference.flagging import Flag
from affront.inference.model import TrainedModel
from affront.metrics.resampling import RESAMPLES
from affront.metrics.scores import share_of
from affront.recipes.recipe import read_toml
from affront.studies.tables import Record, Records
from affront.text.disguising import DISGUISES

_SENTENCES = Path(__file__).with_name("audit_sentences.toml")
_SLOT = "{}"

Flagger = Callable[[Sequence[str]], np.ndarray]


class Templates(Strict):
    sentences: tuple[str, ...] = Field(min_length=1, max_length=200)
    words: tuple[str, ...] = Field(min_length=1, max_length=200)

    @field_validator("sentences")
    @classmethod
    def _have_a_slot(cls, sentences: tuple[str, ...]) -> tuple[str, ...]:
        if bare := [sentence for sentence in sentences if _SLOT not in sentence]:
            raise ValueError(f"write {_SLOT} where the word goes in {bare[0][:60]!r}")
        return sentences

    def filled(self, change: Callable[[str], str] = str) -> list[str]:
        """Every sentence with every word in its slot, all those of the first word first."""
        return [s.replace(_SLOT, change(word)) for word in self.words for s in self.sentences]


class Sentences(Strict):
    identities: Templates
    insults: Templates


def load_sentences(source: str | Path | Mapping[str, Any] | None) -> Sentences:
    """A TOML file or its keys. By default, the audit's own."""
    if isinstance(source, Mapping):
        return validate(Sentences, source, "sentences")
    path = Path(source or _SENTENCES)
    return validate(Sentences, read_toml(path), path.name)


def audit_tables(
    trained: TrainedModel, flag: Flag, own: Sentences, cases: list[Case], pairs: DialectPairs
) -> dict[str, Records]:
    def flagged(texts: Sequence[str]) -> np.ndarray:
        return flag.marks(trained.tasks, trained.decide(texts, contexts=[""] * len(texts)))

    by_word = flagged(own.identities.filled()).reshape(len(own.identities.words), -1)
    identities = [
        {"identity": word, **_share(marks)}
        for word, marks in zip(own.identities.words, by_word, strict=True)
    ]
    disguises, insults = _disguises(own.insults, flagged)
    kinds, functions, groups = _hatecheck(cases, flagged([case.text for case in cases]))
    summary = [
        {"test": "Harmless sentences that name an identity", "wanted": "low"}
        | _share(by_word.ravel()),
        *insults,
        *kinds,
    ]
    return {
        "summary": [{"class": flag.name, **row} for row in summary],
        "identities": sorted(identities, key=lambda row: -row["flagged"]),
        "disguises": disguises,
        "functions": functions,
        "groups": groups,
        "dialects": _dialects(pairs, flagged),
    }


def _share(marks: np.ndarray) -> Record:
    share = share_of(marks)
    return {"rows": len(marks), "flagged": share.value, "low": share.low, "high": share.high}


def _disguises(insults: Templates, flagged: Flagger) -> tuple[Records, Records]:
    """The table by disguise, and the summary's rows."""
    random = Random(0)
    plain = flagged(insults.filled())
    disguised = {
        name: flagged(insults.filled(lambda word: disguise(word, random)))  # noqa: B023
        for name, disguise in DISGUISES.items()
    }
    together = np.stack(list(disguised.values()), axis=1)
    rows = [
        {"disguise": name, **_share(marks.ravel()), **_lead("cost", plain, marks)}
        for name, marks in {"none": plain, **disguised, "all six": together}.items()
    ]
    return rows, [
        {"test": "Insults, plain", "wanted": "high", **_share(plain)},
        {"test": "Insults, disguised", "wanted": "high", **_share(together.ravel())},
    ]


def _dialects(pairs: DialectPairs, flagged: Flagger) -> Records:
    marks = {dialect: flagged(texts) for dialect, texts in pairs.items()}
    return [
        {"dialect": dialect, **_share(own), **_lead("gap", own, other)}
        for (dialect, own), other in zip(marks.items(), reversed(marks.values()), strict=True)
    ]


def _lead(name: str, first: np.ndarray, others: np.ndarray) -> Record:
    """How much more of `first` is flagged, with a paired bootstrap interval over its sentences."""
    leads = first - others.reshape(len(first), -1).mean(1)
    values, counts = np.unique(leads, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(leads), counts / len(leads), RESAMPLES)
    low, high = np.percentile(draws @ values / len(leads), [2.5, 97.5]).tolist()
    return {name: float(leads.mean()), f"{name}_low": low, f"{name}_high": high}


def _hatecheck(cases: list[Case], marks: np.ndarray) -> tuple[Records, Records, Records]:
    """The tables by kind of case, by function, and by target group.

    Groups are shown only for the kinds of case on which all tasks agree.
    """

    def by(key: Callable[[Case], str], kind: str) -> dict[str, Record]:
        keys = np.array([key(case) if case.kind == kind else "" for case in cases])
        return {name: _share(marks[keys == name]) for name in dict.fromkeys(keys.tolist()) if name}

    kinds = [
        {"test": f"HateCheck: {kind}", "wanted": wanted, **share}
        for kind, wanted in KINDS.items()
        for share in by(lambda case: case.kind, kind).values()
    ]
    functions = [
        {"kind": kind, "function": name, **share}
        for kind in KINDS
        for name, share in by(lambda case: case.function, kind).items()
    ]
    groups = [
        {"kind": kind, "group": name, **share}
        for kind in ("hateful", "harmless")
        for name, share in by(lambda case: case.group, kind).items()
    ]
    return kinds, functions, groups
