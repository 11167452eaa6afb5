"""The script that runs TensorFlow for `use.py`. It prints the size of each batch it finishes."""

import json
import os
import sys
from pathlib import Path

import numpy as np

_TEXTS_PER_BATCH = 256


def main(model_folder: str, texts_file: str, vectors_file: str) -> None:
    # Otherwise it claims the whole GPU, where the parent process may hold a model.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    import tensorflow as tf
    import tensorflow_hub

    tf.config.experimental.enable_tensor_float_32_execution(False)
    model = tensorflow_hub.load(model_folder)
    texts = [text.encode(errors="replace") for text in json.loads(Path(texts_file).read_bytes())]
    order = np.argsort([len(text) for text in texts], kind="stable")
    batches = []
    for start in range(0, len(texts), _TEXTS_PER_BATCH):
        batch = [texts[position] for position in order[start : start + _TEXTS_PER_BATCH]]
        vectors = np.asarray(model(tf.constant(batch)), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(batch):
            raise ValueError(f"it gave the shape {vectors.shape} for {len(batch)} texts")
        batches.append(vectors)
        print(len(batch), flush=True)
    np.save(vectors_file, np.concatenate(batches)[np.argsort(order)])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        # The parent reports the last line, and TensorFlow's messages run to many.
        sys.exit(f"{type(error).__name__}: {error}".strip().splitlines()[0])
