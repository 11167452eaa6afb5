"""Cutting an encoder's stack of layers, so that its lower and upper parts run apart."""

from typing import Any

from affront._base.errors import AffrontError

# By model type, where the list of layers is. Each layer of these reads only the one below it.
_STACKS = {
    "bert": "encoder.layer",
    "camembert": "encoder.layer",
    "deberta-v2": "encoder.layer",
    "distilbert": "transformer.layer",
    "electra": "encoder.layer",
    "modernbert": "layers",
    "mpnet": "encoder.layer",
    "roberta": "encoder.layer",
    "xlm-roberta": "encoder.layer",
}
# Keys of a configuration under which a model of such a type is no plain stack after all.
_ODDITIES = {"is_decoder": "as a decoder", "conv_kernel_size": "with a convolution"}


def require_stack(name: str, config: Any, layers: int) -> None:
    """Refuse a checkpoint that cannot be cut after so many layers."""
    oddities = [words for key, words in _ODDITIES.items() if getattr(config, key, None)]
    if config.model_type not in _STACKS or oddities:
        kind = " ".join([config.model_type, *oddities])
        raise AffrontError(
            f"Head, frozen_layers and trained_layers need an encoder with a plain stack of layers, "
            f"and {name} is of the type {kind}. Name a checkpoint of one of these types: "
            f"{', '.join(_STACKS)}."
        )
    if layers > config.num_hidden_layers:
        raise AffrontError(
            f"{name} has {config.num_hidden_layers} layers, and this member needs {layers}. Lower "
            "layers, frozen_layers or trained_layers."
        )


def layers_of(body: Any) -> Any:
    return body.get_submodule(_STACKS[body.config.model_type])


def keep_lower(body: Any, count: int) -> None:
    """Drop all above layer `count`, so that the output is just what the next layer would get."""
    from torch import nn

    del layers_of(body)[count:]
    if hasattr(body, "pooler"):
        body.pooler = None
    if hasattr(body, "final_norm"):
        body.final_norm = nn.Identity()


def keep_upper(body: Any, frozen: int, trained: int | None) -> None:
    """Drop the `frozen` layers, so that `body` takes their output as `inputs_embeds`.

    Layers above the `trained` ones are dropped too.
    """
    from torch import nn

    class Given(nn.Module):
        def forward(self, input_ids: Any, inputs_embeds: Any, *_: Any, **__: Any) -> Any:
            return inputs_embeds

    layers = layers_of(body)
    del layers[frozen + (trained or len(layers)) :]
    if frozen:
        del layers[:frozen]
        body.embeddings = Given()
        if hasattr(body, "embeddings_project"):
            body.embeddings_project = nn.Identity()
