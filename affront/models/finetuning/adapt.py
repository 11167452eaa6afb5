"""GUIR's domain tuning (+Twd): continued pretraining on unlabelled tweets."""

import json
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from safetensors import SafetensorError

from affront._base.errors import AffrontError, require_extra
from affront._base.files import cache_folder, digest
from affront._base.folders import check_replaceable, output_folder
from affront._base.progress import log
from affront._base.validation import validate
from affront.encoders.devices import best_device
from affront.encoders.hub import (
    checkpoint_digest,
    checkpoint_folder,
    checkpoint_revision,
    load_tokenizer,
)
from affront.encoders.tokenizer_files import own_files, require_same_ids, write_files
from affront.features.normalised import Normaliser, Preset
from affront.features.texts import Texts
from affront.lexicons.lexicon import load_lexicon
from affront.models.base import Settings

# Says how a checkpoint was adapted, and marks its folder as one that `adapt` may replace.
RECORD = "adaptation.json"

_TEXTS_PER_HELD_OUT = 20
_MOST_HELD_OUT = 1000
# Both BERT's own.
_WEIGHT_DECAY = 0.01
_MASK_RATE = 0.15


class _Adaptation(Settings):
    """The defaults are GUIR's."""

    normaliser: Preset = "none"
    epochs: PositiveInt = 1
    max_texts: Annotated[int, Field(ge=_TEXTS_PER_HELD_OUT)] | None = None
    seed: NonNegativeInt = 0
    learning_rate: PositiveFloat = 2e-5
    batch_size: PositiveInt = 32
    max_tokens: int = Field(128, ge=8)


def adapt(texts: Sequence[str], checkpoint: str, out: Path, **written: Any) -> dict[str, float]:
    """Write the adapted checkpoint to `out`, and return the held-out losses before and after.

    After a kill, the same call resumes.
    """
    require_extra("neural", "adapt")
    settings = validate(_Adaptation, written, "Domain tuning")
    check_replaceable(out, "adaptation")
    texts = _distinct_texts(texts, settings)
    base = checkpoint_digest(checkpoint)
    scratch = cache_folder() / "adapt" / digest([base, texts, settings.model_dump()])
    started = time.perf_counter()
    pretraining, figures = _train(checkpoint, texts, settings, scratch)

    with output_folder(out, "adaptation") as draft:
        try:
            pretraining.model.save_pretrained(draft)
        except SafetensorError as error:
            raise AffrontError(f"Could not write {out}: {error}.") from None
        write_files(own_files(checkpoint_folder(checkpoint), pretraining.tokenizer), draft)
        require_same_ids(pretraining.tokenizer, load_tokenizer(str(draft)))
        record = {
            "checkpoint": checkpoint,
            "checkpoint_digest": base,
            "checkpoint_revision": checkpoint_revision(checkpoint),
            "settings": settings.model_dump(),
            "figures": figures,
            "seconds": time.perf_counter() - started,
        }
        (draft / RECORD).write_text(json.dumps(record, indent=2), encoding="utf-8")
    shutil.rmtree(scratch, ignore_errors=True)
    return figures


def _distinct_texts(texts: Sequence[str], settings: _Adaptation) -> list[str]:
    """The texts, normalised and shuffled. Repeats go, or one could be trained on and held out."""
    read = [text.strip() for text in texts]
    distinct = list(dict.fromkeys(filter(None, read)))
    if len(distinct) < len(read):
        log.info("Left out %d blank or repeated texts.", len(read) - len(distinct))
    if len(distinct) < _TEXTS_PER_HELD_OUT:
        raise AffrontError(
            f"Only {len(distinct)} distinct texts to adapt on. "
            f"Give at least {_TEXTS_PER_HELD_OUT}; it takes thousands to make a difference."
        )
    drawn = np.random.default_rng(settings.seed).permutation(len(distinct))[: settings.max_texts]
    return Normaliser(settings.normaliser, load_lexicon())(Texts(distinct[row] for row in drawn))


def _train(
    checkpoint: str, texts: list[str], settings: _Adaptation, scratch: Path
) -> tuple[Any, dict[str, float]]:
    from affront.models.neural.bodies import TOKENS_AT_ONCE
    from affront.models.neural.loop import Schedule, train
    from affront.models.neural.pretraining import Pretraining, lengths_of_examples

    pretraining = Pretraining(checkpoint, _MASK_RATE)
    pretraining.model.to(best_device())
    rng = np.random.default_rng(settings.seed)
    cut = min(len(texts) // _TEXTS_PER_HELD_OUT, _MOST_HELD_OUT)
    held_out = pretraining.examples(texts[:cut], settings.max_tokens, rng)
    examples = pretraining.examples(texts[cut:], settings.max_tokens, rng)

    before = pretraining.held_out_losses(held_out, settings.batch_size)
    train(
        pretraining.model,
        lengths_of_examples(examples),
        lambda batch: pretraining.loss([examples[position] for position in batch]),
        None,
        Schedule(
            settings.epochs,
            settings.batch_size,
            settings.learning_rate,
            _WEIGHT_DECAY,
            tokens_at_once=TOKENS_AT_ONCE,
        ),
        seed=settings.seed,
        scratch=scratch,
        description=f"Adapting {checkpoint}",
    )
    after = pretraining.held_out_losses(held_out, settings.batch_size)

    figures: dict[str, float] = {"training texts": len(examples), "held-out texts": len(held_out)}
    for task in before:
        figures |= {f"{task} loss before": before[task], f"{task} loss after": after[task]}
    return pretraining, figures
