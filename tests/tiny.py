"""Tiny random models in the real formats, built offline. Each function returns where it wrote."""

import io
import json
import shutil
import string
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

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


def tiny_classifier(folder, labels=24, base=tiny_bert, **options):
    """With a head for so many labels."""
    import torch
    from transformers import AutoConfig, AutoModelForSequenceClassification

    config = AutoConfig.from_pretrained(base(folder), num_labels=labels, **options)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_config(config)
        for name, weights in model.named_parameters():
            if weights.ndim == 2 and "position" not in name:
                torch.nn.init.normal_(weights, std=0.02 if "query" in name else 0.1)
    model.save_pretrained(folder)
    return Path(folder)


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


def tiny_bertweet(folder):
    """Laid out as published: counts in bpe.codes, and the tokenizer named only in config.json."""
    from transformers import RobertaConfig, RobertaForMaskedLM

    words = [*WORDS, "@USER", "HTTPURL"]
    merges = _merges([[*word[:-1], f"{word[-1]}</w>"] for word in words])
    vocabulary = [*CHARACTERS, *(f"{c}@@" for c in CHARACTERS), *words]
    config = RobertaConfig(
        vocab_size=len(vocabulary) + 5,
        max_position_embeddings=130,
        type_vocab_size=1,
        tokenizer_class="BertweetTokenizer",
        **_ENCODER_SHAPE,
    )
    folder = _save(folder, RobertaForMaskedLM, config)
    (folder / "vocab.txt").write_text("".join(f"{token} 9\n" for token in vocabulary))
    (folder / "bpe.codes").write_text("".join(f"{left} {right} 9\n" for left, right in merges))
    return folder


def tiny_deberta(folder):
    """Laid out as DeBERTa-v3 is published, with no tokenizer but a SentencePiece model."""
    from sentencepiece import SentencePieceTrainer
    from transformers import DebertaV2Config, DebertaV2Model

    pieces = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(WORDS)] * 9 + [" ".join(CHARACTERS), "CLSEP"]),
        model_writer=pieces,
        vocab_size=100,
        hard_vocab_limit=False,
        character_coverage=1,
        minloglevel=2,
        num_threads=1,
        pad_id=0,
        bos_id=1,
        eos_id=2,
        unk_id=3,
        pad_piece="[PAD]",
        bos_piece="[CLS]",
        eos_piece="[SEP]",
        unk_piece="[UNK]",
    )
    config = DebertaV2Config(
        vocab_size=110,
        relative_attention=True,
        position_buckets=16,
        position_biased_input=False,
        pos_att_type="p2c|c2p",
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        **_ENCODER_SHAPE,
    )
    folder = _save(folder, DebertaV2Model, config)
    (folder / "spm.model").write_bytes(pieces.getvalue())
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    return folder


def tiny_xlm_roberta(folder):
    """Like the real one, it lists its special tokens as the likeliest of its pieces."""
    from transformers import XLMRobertaConfig, XLMRobertaModel, XLMRobertaTokenizer

    vocabulary = [(token, 0.0) for token in ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]]
    vocabulary += [(piece, -5.0) for piece in ["▁", *CHARACTERS, *(f"▁{word}" for word in WORDS)]]
    config = XLMRobertaConfig(vocab_size=len(vocabulary), **_ENCODER_SHAPE)
    return _save(folder, XLMRobertaModel, config, XLMRobertaTokenizer(vocab=vocabulary))


def tiny_encoder(folder, model_type, layers=4):
    """Any type of encoder, with BERT's tokenizer, and weights so large that each layer tells."""
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(tiny_bert(folder))
    shape = _ENCODER_SHAPE | {"num_hidden_layers": layers, "initializer_range": 0.2}
    ids = dict.fromkeys(["bos_token_id", "cls_token_id"], 2) | {"pad_token_id": 0}
    ids |= dict.fromkeys(["eos_token_id", "sep_token_id"], 3)
    own = {"modernbert": {"local_attention": 4}, "distilbert": {"hidden_dim": 64}}
    own["deberta-v2"] = {"relative_attention": True, "pos_att_type": "p2c|c2p"}
    config = AutoConfig.for_model(
        model_type, vocab_size=len(tokenizer), **shape, **ids, **own.get(model_type, {})
    )
    return _save(folder, AutoModel.from_config, config, tokenizer)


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


def tiny_vectors(folder, words=WORDS, width=16):
    """A .vec file with a random vector for each word."""
    rows = np.random.default_rng(0).normal(size=(len(words), width))
    lines = [f"{len(words)} {width}"]
    for word, row in zip(words, rows, strict=True):
        lines.append(" ".join([word, *(f"{value:.4f}" for value in row)]))
    path = Path(folder, "tiny.vec")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def tiny_elmo(folder, width=16, cell=32, filters=((1, 8), (2, 16), (3, 32)), character_width=8):
    """A folder with ELMo's two files. Its layers are twice `width` wide."""
    import h5py

    features = sum(count for _, count in filters)
    shapes = {
        "char_embed": (261, character_width),
        "CNN_proj/W_proj": (features, width),
        "CNN_proj/b_proj": (width,),
    }
    for index, (size, count) in enumerate(filters):
        shapes[f"CNN/W_cnn_{index}"] = (1, size, character_width, count)
        shapes[f"CNN/b_cnn_{index}"] = (count,)
    for layer in (0, 1):
        for part in ("carry", "transform"):
            shapes[f"CNN_high_{layer}/W_{part}"] = (features, features)
            shapes[f"CNN_high_{layer}/b_{part}"] = (features,)
        for direction in (0, 1):
            lstm = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
            shapes[f"{lstm}/W_0"] = (2 * width, 4 * cell)
            shapes[f"{lstm}/B"] = (4 * cell,)
            shapes[f"{lstm}/W_P_0"] = (cell, width)

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    with h5py.File(folder / "weights.hdf5", "w") as file:
        for name, shape in shapes.items():
            inputs = 1 if name == "char_embed" else shape[-2] if len(shape) > 1 else 100
            file[name] = random.normal(0, inputs**-0.5, shape).astype(np.float32)
    options = {
        "char_cnn": {
            "activation": "relu",
            "embedding": {"dim": character_width},
            "filters": filters,
            "max_characters_per_token": 50,
            "n_characters": 262,
            "n_highway": 2,
        },
        "lstm": {
            "cell_clip": 3,
            "dim": cell,
            "n_layers": 2,
            "proj_clip": 3,
            "projection_dim": width,
            "use_skip_connections": True,
        },
    }
    (folder / "options.json").write_text(json.dumps(options))
    return folder


def tiny_use(folder):
    """A SavedModel with USE's signature: strings in, unit vectors (32 wide) out."""
    return Path(shutil.copytree(_built_use().name, folder, dirs_exist_ok=True))


@cache
def _built_use():
    """Once, since TensorFlow takes long to start."""
    built = TemporaryDirectory()
    # Like the product, the tests keep TensorFlow out of the process that uses torch.
    subprocess.run([sys.executable, "-c", _BUILD_USE, built.name], check=True, capture_output=True)
    return built


_BUILD_USE = """
import sys
import tensorflow as tf

class Encoder(tf.Module):
    def __init__(self):
        self.table = tf.Variable(tf.random.stateless_normal([1000, 32], seed=[0, 0]))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="inputs")])
    def __call__(self, inputs):
        words = tf.strings.split("<s> " + inputs)
        vectors = tf.gather(self.table, tf.strings.to_hash_bucket_fast(words, 1000))
        return tf.math.l2_normalize(tf.reduce_sum(vectors, axis=1), axis=1)

tf.saved_model.save(Encoder(), sys.argv[1])
"""


def _numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def _merges(words):
    """Byte-pair merges that join each word's symbols from the left."""
    pairs = (("".join(word[:end]), word[end]) for word in words for end in range(1, len(word)))
    return list(dict.fromkeys(pairs))


def _save(folder, architecture, config, tokenizer=None):
    import torch

    from affront.encoders.hub import quiet_transformers

    quiet_transformers()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        architecture(config).save_pretrained(folder)
    if tokenizer is not None:
        tokenizer.save_pretrained(folder)
    return Path(folder)


def outputs(trunk, rows):
    """For each row of ids, the trunk's array for each of its outputs."""
    with trunk.loaded() as run:
        found = dict(run(rows))
    return [found[position] for position in range(len(rows))]
