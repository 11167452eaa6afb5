"""Where a fit stands, and the one safetensors file from which it resumes."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from affront._base.files import whole_file
from affront._base.progress import log

Weights = dict[str, torch.Tensor]


@dataclass
class Standing:
    """All that the loop remembers beside the network and the optimiser."""

    step: int = 0
    recent_losses: list[float] = field(default_factory=list)
    checks_in_loss_range: int = 0
    epochs_without_gain: int = 0
    score_at_last_epoch: float = -math.inf
    best_score: float = -math.inf
    best_step: int = 0
    best_weights: Weights = field(default_factory=dict)


def changing_weights(network: torch.nn.Module) -> Weights:
    """The tensors that training can change, sharing their memory. Tied ones come once."""
    trained = {name: p.detach() for name, p in network.named_parameters() if p.requires_grad}
    persistent = network.state_dict().keys()
    return trained | {name: b for name, b in network.named_buffers() if name in persistent}


def overwrite(weights: Weights, values: Weights) -> None:
    for name, value in values.items():
        weights[name].copy_(value)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """`fingerprint` names the fit, so that another fit's file is never continued."""

    path: Path
    fingerprint: str
    weights: Weights
    optimiser: torch.optim.Optimizer

    def save(self, standing: Standing) -> None:
        figures = vars(standing).copy()
        groups = {"current": self.weights, "best": figures.pop("best_weights")}
        groups |= {str(i): state for i, state in self.optimiser.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": tensor.cpu().contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        metadata = {"fit": self.fingerprint, "standing": json.dumps(figures)}
        try:
            with whole_file(self.path) as draft:
                save_file(tensors, draft, metadata)
        except (OSError, SafetensorError) as error:
            # The disk is full, or another run finished this fit and cleared the folder.
            log.warning("Could not save %s (%s); training goes on.", self.path, error)

    def resume(self) -> Standing:
        """Restore the network and the optimiser if this fit has been saved before."""
        if not self.path.exists():
            return Standing()
        groups: dict[str, Weights] = {}
        try:
            with safe_open(self.path, framework="pt") as file:
                metadata = file.metadata() or {}
                if metadata.get("fit") != self.fingerprint:
                    log.warning("%s belongs to other settings or rows; starting afresh.", self.path)
                    return Standing()
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    group, name = key.split("/", 1)
                    # A copy, since a mapped file cannot be replaced on every system.
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except SafetensorError:
            log.warning("%s is damaged; starting afresh.", self.path)
            return Standing()
        overwrite(self.weights, groups.pop("current"))
        standing = Standing(**json.loads(metadata["standing"]), best_weights=groups.pop("best", {}))
        moments = {int(position): state for position, state in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        return standing
