"""`affront adapt`."""

from pathlib import Path
from typing import Any, Literal

from affront._base.progress import log
from affront.cli import options
from affront.cli.commands import argument, flag, takes
from affront.cli.output import Output


@takes(
    argument("files", list[Path], "Unlabelled texts, one per line or in a table."),
    flag("--out DIR", "The folder for the tuned checkpoint. By default, adapted.", Path),
    flag(
        "--checkpoint NAME",
        "The checkpoint to tune: a name on Hugging Face, or a folder.",
        default="google-bert/bert-base-uncased",
    ),
    flag(
        "--normaliser",
        "Normalise the texts first.",
        Literal["none", "guir", "nlpr", "plain"],
        "none",
    ),
    flag("--epochs N", "Passes over the texts.", int, 1),
    flag("--max-texts N", "Draw this many at random.", int),
    flag("--learning-rate RATE", "The highest learning rate.", float, 2e-5),
    flag("--batch-size N", "Texts in each step.", int, 32),
    flag("--max-tokens N", "Longer texts are cut.", int, 128),
    flag("--seed N", "The seed of all that is random.", int, 0),
    *options.reading("text"),
)
def adapt(
    files: list[Path], out: Path | None, checkpoint: str, data: str | None, **others: Any
) -> None:
    """Continue a checkpoint's pretraining on tweets, for +Twd."""
    from affront.api.arguments import reading_keys, usual_options
    from affront.corpora.datasets import load_texts
    from affront.labels.options import read_options
    from affront.models.finetuning import adapt as adapting

    reading = reading_keys(others)
    settings = {key: value for key, value in others.items() if key not in reading}
    how = read_options(**reading), usual_options(data)
    output = Output(out, "adaptation", within=Path())
    texts = [text for file in files for text in load_texts(file, *how).texts]
    with output.folder("adapted", files, len(texts), checkpoint, settings) as out:
        figures = adapting.adapt(texts, checkpoint, out, **settings)
    for name, value in figures.items():
        print(f"{name}: {round(value, 3)}")
    log.info("Wrote %s. Use it with: --member BERT+Twd --set adapted=%s", out, out)
