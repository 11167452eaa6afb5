"""Tiny random models in the real formats, built offline. Each function returns where it wrote."""

import string
from pathlib import Path

CHARACTERS = string.ascii_lowercase + string.digits + string.punctuation
WORDS = ["you", "are", "the", "is", "so", "what", "idiot", "stupid", "fool", "nice", "good", "day"]

_ENCODER_SHAPE = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}


def tiny_bert(folder):
    """With masked-LM and next-sentence heads."""
    from transformers import BertConfig, BertForPreTraining, BertTokenizer

    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary = _numbered([*special, *CHARACTERS, *(f"##{c}" for c in CHARACTERS), *WORDS])
    config = BertConfig(vocab_size=len(vocabulary), max_position_embeddings=128, **_ENCODER_SHAPE)
    tokenizer = BertTokenizer(vocab=vocabulary, model_max_length=128)
    return _save(folder, BertForPreTraining, config, tokenizer)


def tiny_roberta(folder):
    """With a masked-LM head."""
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import RobertaConfig, RobertaForMaskedLM, RobertaTokenizer

    merges = _merges([["Ġ", *word] for word in WORDS])
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    vocabulary = _numbered([*special, *sorted(ByteLevel.alphabet()), *map("".join, merges)])
    config = RobertaConfig(
        vocab_size=len(vocabulary), max_position_embeddings=130, type_vocab_size=1, **_ENCODER_SHAPE
    )
    tokenizer = RobertaTokenizer(vocab=vocabulary, merges=merges, model_max_length=128)
    return _save(folder, RobertaForMaskedLM, config, tokenizer)


def tiny_gpt(folder):
    """The openai-gpt architecture. Like the real one, its tokenizer has only an unknown token."""
    from transformers import OpenAIGPTConfig, OpenAIGPTLMHeadModel, OpenAIGPTTokenizer

    merges = _merges([[*word[:-1], f"{word[-1]}</w>"] for word in WORDS])
    endings = [f"{c}</w>" for c in CHARACTERS]
    vocabulary = _numbered(["<unk>", *CHARACTERS, *endings, *map("".join, merges)])
    config = OpenAIGPTConfig(
        vocab_size=len(vocabulary), n_positions=128, n_embd=32, n_layer=2, n_head=2
    )
    tokenizer = OpenAIGPTTokenizer(vocab=vocabulary, merges=merges, model_max_length=128)
    return _save(folder, OpenAIGPTLMHeadModel, config, tokenizer)


def _numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def _merges(words):
    """Byte-pair merges that join each word's symbols from the left."""
    pairs = (("".join(word[:end]), word[end]) for word in words for end in range(1, len(word)))
    return list(dict.fromkeys(pairs))


def _save(folder, architecture, config, tokenizer):
    import torch

    from affront._base.hub import quiet_transformers

    quiet_transformers()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        architecture(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)
