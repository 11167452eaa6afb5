"""`affront adapt`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from affront._base.progress import log
from affront.cli.output import Output
from affront.cli.reading import reads


@reads("text")
def adapt(
    files: Annotated[list[Path], Argument(help="Unlabelled texts, one per line or in a table.")],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the tuned checkpoint. By default, adapted."),
    ] = None,
    checkpoint: Annotated[
        str,
        Option(metavar="NAME", help="The checkpoint to tune: a name on Hugging Face, or a folder."),
    ] = "google-bert/bert-base-uncased",
    normaliser: Annotated[
        Literal["none", "guir", "nlpr", "plain"], Option(help="Normalise the texts first.")
    ] = "none",
    epochs: Annotated[int, Option(metavar="N", help="Passes over the texts.")] = 1,
    max_texts: Annotated[int | None, Option(metavar="N", help="Draw this many at random.")] = None,
    learning_rate: Annotated[
        float, Option(metavar="RATE", help="The highest learning rate.")
    ] = 2e-5,
    batch_size: Annotated[int, Option(metavar="N", help="Texts in each step.")] = 32,
    max_tokens: Annotated[int, Option(metavar="N", help="Longer texts are cut.")] = 128,
    seed: Annotated[int, Option(metavar="N", help="The seed of all that is random.")] = 0,
    **reading: Any,
) -> None:
    """Continue a checkpoint's pretraining on tweets, for +Twd."""
    from affront.api.arguments import usual_options
    from affront.corpora.datasets import load_texts
    from affront.labels.options import read_options
    from affront.models.finetuning import adapt as adapting

    usual, options = usual_options(reading.pop("data")), read_options(**reading)
    output = Output(out, "adaptation", within=Path())
    texts = [text for file in files for text in load_texts(file, options, usual).texts]
    settings: dict[str, Any] = {
        "normaliser": normaliser,
        "epochs": epochs,
        "max_texts": max_texts,
        "seed": seed,
        "learning_rate": learning_rate,
        "batch_size": batch_size,
        "max_tokens": max_tokens,
    }
    with output.folder("adapted", files, len(texts), checkpoint, settings) as out:
        figures = adapting.adapt(texts, checkpoint, out, **settings)
    for name, value in figures.items():
        print(f"{name}: {round(value, 3)}")
    log.info("Wrote %s. Use it with: --member BERT+Twd --set adapted=%s", out, out)
