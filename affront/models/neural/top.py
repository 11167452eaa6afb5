"""The layers above a trunk, under a linear layer per task. They read states, not texts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from affront._base.state import State
from affront.encoders.kernels import fast_kernels
from affront.encoders.layers import keep_upper
from affront.encoders.tokenising import within
from affront.encoders.trunk_reader import TrunkRow
from affront.models.neural import bodies
from affront.models.neural.network import Network, Pooling


class Top(Network):
    """Of `body`, it keeps the `trained` layers above the `frozen` ones, or else all above them."""

    def __init__(
        self,
        body: Any,
        n_classes: Sequence[int],
        pooling: Pooling,
        frozen: int,
        trained: int | None,
    ) -> None:
        keep_upper(body, frozen, trained)
        super().__init__(body, n_classes, pooling)

    def get_state(self) -> State:
        return {"config": bodies.config_state(self.body), "weights": self.saved_weights()}

    def states(self, rows: Sequence[TrunkRow]) -> tuple[torch.Tensor, list[tuple[int, int]]]:
        device = self.body.device
        given = np.zeros((len(rows), max(map(len, rows)), self.body.config.hidden_size), np.float16)
        for place, row in zip(given, rows, strict=True):
            place[: len(row)] = row.arrays()[0]
        mask = within([(0, len(row)) for row in rows], given.shape[1], device)
        inputs = {
            "inputs_embeds": torch.from_numpy(given).to(device).float(),
            "attention_mask": mask.long(),
        }
        with fast_kernels(device):
            states = self.body(**inputs).last_hidden_state
        return states, [row.span for row in rows]
