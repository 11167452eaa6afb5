"""`+Twd` for members that name no adapted checkpoint: adapt once, into the store."""

from dataclasses import replace
from pathlib import Path

from affront._base.errors import option
from affront._base.files import digest
from affront._base.progress import log
from affront.corpora.datasets import load_texts
from affront.data.dataset import Corpus
from affront.data.duplicates import duplicate_key
from affront.encoders.hub import checkpoint_digest
from affront.models.finetuning.adapt import RECORD, adapt
from affront.recipes.plan import MemberPlan, Plan
from affront.recipes.recipe import DomainTuning
from affront.store.entries import Store, note_use
from affront.tables.frames import Frame, located_file
from affront.training.keys import SHARED_CODE_VERSION


def awaits_tuning(member: MemberPlan) -> bool:
    able = member.capabilities
    return "Twd" in member.notation.parts and bool(able.tunable) and not able.adapted


def tuning_findings(plan: Plan) -> list[str]:
    if plan.recipe.unlabelled or not any(map(awaits_tuning, plan.members)):
        return []
    return [
        "With no unlabelled texts, +Twd is tuned on the training texts without their labels. It "
        f"thus reads the out-of-fold texts, though no test text. Give {option('--unlabelled')} to "
        "keep them apart."
    ]


def with_domain_tuning(plan: Plan, corpus: Corpus, store: Store) -> list[MemberPlan]:
    """The members, with `adapted` filled in. Those of one checkpoint share one tuning."""
    texts = _texts_to_tune_on(plan.recipe.unlabelled, corpus)
    members = []
    for member in plan.members:
        if awaits_tuning(member) and (checkpoint := member.capabilities.tunable):
            folder = _adapted(checkpoint, texts, plan.recipe.adapt, store)
            settings = member.settings.model_copy(update={"adapted": str(folder)})
            member = replace(member, settings=settings)
        members.append(member)
    return members


def _texts_to_tune_on(files: tuple[str | Frame, ...], corpus: Corpus) -> list[str]:
    texts = [text for file in files for text in load_texts(located_file(file)).texts]
    scored = (corpus.train, *corpus.every_test) if files else corpus.every_test
    keys = {key for rows in scored for key in rows.duplicate_keys}
    return sorted({text for text in texts or corpus.train.texts if duplicate_key(text) not in keys})


def _adapted(checkpoint: str, texts: list[str], tuning: DomainTuning, store: Store) -> Path:
    folder = store.adapted_folder(
        digest([SHARED_CODE_VERSION, checkpoint_digest(checkpoint), texts, tuning.model_dump()])
    )
    if not (folder / RECORD).is_file():
        figures = adapt(texts, checkpoint, folder, epochs=tuning.epochs, max_texts=tuning.max_texts)
        shown = ", ".join(f"{name} {round(value, 2)}" for name, value in figures.items())
        log.info("Adapted %s: %s", checkpoint, shown)
    note_use(folder)
    return folder
