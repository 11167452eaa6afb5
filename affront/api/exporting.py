"""Writing a run as a model that predicts without torch."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from affront._base.folders import check_replaceable, output_folder
from affront._base.progress import log
from affront.api.arguments import PathLike
from affront.api.model import as_model
from affront.api.runs import Run, run_source
from affront.data.dataset import Dataset
from affront.inference import exporting
from affront.inference.saving import load_model, save_model
from affront.training.saved_predictions import RunSource, load_predictions

_CHECKED_ROWS = 200
_NOTABLE_SHARE = 0.05


def export(run: Run | PathLike, out: PathLike, *, int8: bool = False) -> list[dict[str, Any]]:
    """Write a run's model with its `Head`, `MT` and `BERT` in ONNX, to predict without torch.

    Parameters
    ----------
    run : Run, str or Path
        A run, or its folder. Its other members must not be neural.
    out : str or Path
        The folder to write, for `affront.load` and `--model`.
    int8 : bool
        Round the weights to int8, which is smaller and faster, and moves the scores a little.

    Returns
    -------
    list of dict
        For each `task`, how the export differs from the run on some of its held-out `rows`: the
        count of `changed_labels`, and the `mean_difference` and `largest_difference` of a
        probability.

    Examples
    --------
    >>> import affront
    >>> affront.export("runs/best-olid", "small", int8=True)  # doctest: +SKIP
    >>> affront.load("small").predict("what a clown")  # doctest: +SKIP
    """
    source, folder = run_source(run), Path(out).expanduser()
    trained = as_model(run).trained
    exporting.check_exportable(trained)
    rows = _held_out_rows(source)
    check_replaceable(folder, "model")
    with output_folder(folder, "model") as draft:
        with TemporaryDirectory(dir=draft) as scratch:
            save_model(exporting.exported(trained, int8, Path(scratch)), draft / "model")
        found = exporting.differences(trained, load_model(draft), rows)
    if moved := [
        record["task"] for record in found if record["changed_labels"] > _NOTABLE_SHARE * len(rows)
    ]:
        log.warning(
            "The export changes more than one label in twenty on %s, so the run's scores do not "
            "hold for it. Score it anew, or export it in float32.",
            ", ".join(moved),
        )
    return found


def _held_out_rows(source: RunSource) -> Dataset:
    rows = load_predictions(source).predictions[0].rows
    rows = rows.take(np.random.default_rng(0).permutation(len(rows))[:_CHECKED_ROWS])
    # A run keeps no contexts. For members that read one, another row's text does as well here.
    return replace(rows, contexts=rows.texts[::-1])
