"""What a trunk costs in macro-F1, against fine-tuning the whole checkpoint.

    python benchmarks/trunk_quality.py

Every system trains MiniLM to the end on the training rows of EDOS's task A, and answers the
development rows with its likeliest class. MiniLM has six layers, so freezing four and training one
is best-large's cut in small. Needs the extras `neural` and `benchmarks`.
"""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
from fitting import TUNED, Predict, fit_member, fit_trainer, in_a_fresh_process, measure

from affront.corpora.declared import load_declared
from affront.data.dataset import Dataset
from affront.data.declaration import DataKeys, Declaration
from affront.embeddings.choice import MINILM
from affront.metrics.paired import paired_difference
from affront.metrics.scores import score
from affront.models.finetuning.multitask import MultiTask, MultiTaskSettings

WHOLE = MultiTaskSettings(checkpoint=MINILM, epochs=2, learning_rate=1e-4, max_tokens=128)
# As in best-large, the top learns at twice the whole model's rate, and the heads at ten times that.
TOP_RATES = {"learning_rate": 2e-4, "head_learning_rate": 2e-3}
CUTS = [(3, 3), (4, 1)]


def systems(train: Dataset) -> dict[str, Callable[[], Predict]]:
    found = {
        "Trainer, whole": partial(fit_trainer, WHOLE, train, **TUNED),
        "MT, whole": partial(fit_member, MultiTask, WHOLE, train),
    }
    for frozen, trained in CUTS:
        cut = {"frozen_layers": frozen, "trained_layers": trained}
        settings = WHOLE.model_copy(update=cut | TOP_RATES)
        found[f"MT, {frozen} frozen and {trained} trained"] = partial(
            fit_member, MultiTask, settings, train
        )
    return found


def main() -> None:
    os.environ["AFFRONT_DEVICE"] = "cpu"
    edos = load_declared(Declaration(data=DataKeys(train="edos"))).train
    train, dev = (edos.take(np.flatnonzero(edos.dev == is_dev)) for is_dev in (False, True))
    gold, answers = dev.labels[edos.tasks[0].name], []
    print("| System | Macro-F1 | Less Trainer's |")
    print("|---|---|---|")
    for name, fit in systems(train).items():
        answers.append(in_a_fresh_process(measure, fit, dev.texts).predicted)
        own, lead = score(gold, answers[-1], 2), paired_difference(gold, answers[-1], answers[0], 2)
        print(
            f"| {name} | {own.macro_f1:.3f} ({own.low:.3f} to {own.high:.3f}) | "
            f"{lead.first - lead.second:+.3f} ({lead.low:.3f} to {lead.high:.3f}) |",
            flush=True,
        )


if __name__ == "__main__":
    main()
