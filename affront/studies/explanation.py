"""Why a model answered as it did on one text."""

from dataclasses import dataclass

from affront._base.errors import AffrontError, option
from affront.corpora.posts import as_texts
from affront.data.dataset import ABSENT
from affront.inference.flagging import Flag, flagged_classes
from affront.inference.influences import Influence, influences
from affront.inference.model import TrainedModel, applicable_labels
from affront.recipes.plan import ENSEMBLE
from affront.studies.tables import Records


@dataclass(frozen=True, eq=False)
class Explanation:
    """`influences` are on the odds of `flag`, the strongest first."""

    text: str
    votes: Records
    hits: Records
    flag: Flag
    influences: list[Influence]

    def tables(self) -> dict[str, Records]:
        words = [
            {"text": self.text[slice(*spans[0])], "class": self.flag.name, "shift": shift}
            | {"spans": [list(span) for span in spans]}
            for spans, shift in self.influences
        ]
        return {"answers": self.votes, "words": words, "hits": self.hits}


def explain(
    text: str, model: TrainedModel, class_name: str | None = None, context: str | None = None
) -> Explanation:
    as_texts([text], "The text")
    if context is None and model.reads_context:
        raise AffrontError(
            f"This model reads a second text beside each. Give it with {option('--context')}."
        )
    votes = model.votes([text], contexts=as_texts([context or ""], "The context"))
    decisions = model.combine(votes)
    labels, rows = applicable_labels(model.tasks, decisions), []
    for task in model.tasks:
        systems = {name: (own[0], own[0].argmax()) for name, own in votes[task.name].items()}
        systems = {
            ENSEMBLE: (decisions[task.name].probabilities[0], labels[task.name][0])
        } | systems
        rows += [
            {"task": task.name, "system": system}
            | {"label": "does not apply" if label == ABSENT else task.classes[label]}
            | {"probabilities": ", ".join(map("{} {:.3f}".format, task.classes, probabilities))}
            for system, (probabilities, label) in systems.items()
        ]
    hits = [
        {"text": text[hit.start : hit.end], "entry": hit.term}
        | {"tier": hit.tier, "category": hit.category}
        for hit in model.lexicon.find(text)
    ]
    first = model.tasks[0]
    decided = Flag(first, (int(decisions[first.name].labels[0]),))
    flag = flagged_classes(model.tasks, class_name, otherwise=decided)
    return Explanation(text, rows, hits, flag, influences([text], [context or ""], model, flag)[0])
