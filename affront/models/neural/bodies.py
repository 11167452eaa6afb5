"""Hugging Face models and tokenizers: from a checkpoint, into a member's state, and back."""

import json
from typing import Any

import numpy as np
from transformers import AutoConfig, AutoModel
from transformers.initialization import no_init_weights

from affront._base.errors import AffrontError
from affront._base.state import State
from affront.encoders import hub
from affront.encoders.tokenizer_files import TokenizerFiles, inert, require_same_ids, tokenizer_from

# What a model of BERT-base's size can train on in one pass with about 2 GB of activations.
TOKENS_AT_ONCE = 2048

# On texts as short as tweets the fused kernels gain nothing, and with dropout a CPU has none.
_ATTENTION = {"attn_implementation": "eager"}


def load_eager_network(name: str, auto_class: Any = AutoModel) -> tuple[Any, set[str]]:
    model, missing = hub.load_network(name, auto_class, **_ATTENTION)
    if model.config.is_encoder_decoder:
        raise AffrontError(f"{name} is an encoder-decoder. Name a model like BERT or GPT.")
    return model, missing


def load_body(name: str) -> Any:
    """Load a checkpoint that must have all its weights, but for a pooler's, which we do not use."""
    body, missing = load_eager_network(name)
    hub.require_weights(name, {key for key in missing if not key.startswith("pooler")})
    return body


def config_state(model: Any) -> State:
    return json.loads(model.config.to_json_string(use_diff=False)) | {"_name_or_path": ""}


def empty_model(config: State) -> Any:
    """The architecture that `config_state` described, with its weights yet to be filled in."""
    hub.quiet_transformers()
    with no_init_weights():
        return AutoModel.from_config(
            AutoConfig.for_model(**inert(config)), **hub.MODEL_OPTIONS, **_ATTENTION
        )


def tokenizer_state(tokenizer: Any, files: TokenizerFiles) -> State:
    """`files` are those that `tokenizer` was loaded from."""
    require_same_ids(tokenizer, tokenizer_from(files))
    return {name: np.frombuffer(content, np.uint8) for name, content in files.items()}


def tokenizer_files(state: State) -> TokenizerFiles:
    return {name: content.tobytes() for name, content in state.items()}
