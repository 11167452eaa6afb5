"""How strongly a word goes with a class."""

from typing import Any

import numpy as np


def log_odds(present: Any, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's log odds ratio for the rows `inside`, and the same in standard errors.

    `present` is a sparse rows × words matrix of ones.
    """
    in_own = present.T @ inside.astype(np.float64)
    in_others = present.T @ (~inside).astype(np.float64)
    # The 2 × 2 table of word by class, with Haldane's half added to each cell.
    table = 0.5 + np.array([in_own, inside.sum() - in_own, in_others, (~inside).sum() - in_others])
    ratios = np.log(table[0] * table[3] / (table[1] * table[2]))
    return ratios, ratios / np.sqrt((1 / table).sum(0))
