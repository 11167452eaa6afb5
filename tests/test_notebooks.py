from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("1-submission", "ensemble"),
        ("2-regimes", "cannot tell"),
        ("3-ablation", "without SVM"),
        ("4-your-own-members", "without File"),
    ],
)
def test_runs_on_the_sample(name, shown, tmp_path):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert shown in str(outputs)
    assert "Error:" not in str(outputs)
