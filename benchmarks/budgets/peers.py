"""Train one peer, and write its probabilities. It runs in the peers' environment, without affront.

    python peers.py ROWS.json OUT.npy KIND CHECKPOINT AMOUNT

`AMOUNT` counts epochs for `Trainer`, and steps for SetFit. For model2vec, the checkpoint is a
folder that `python peers.py --distil CHECKPOINT FOLDER` has made, which stands for a download.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

HAS_BF16 = torch.cpu._is_avx512_bf16_supported()
MAX_TOKENS = 128


def trainer(rows: dict, checkpoint: str, epochs: int, scratch: str) -> np.ndarray:
    """With what an expert would set: batches by length, bf16, and frozen word embeddings."""
    import transformers

    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(checkpoint)
    model.get_input_embeddings().requires_grad_(False)
    taught, asked = (
        tokenizer(rows[key], truncation=True, max_length=MAX_TOKENS)["input_ids"]
        for key in ("texts", "asked")
    )
    arguments = transformers.TrainingArguments(
        scratch,
        per_device_train_batch_size=16,
        per_device_eval_batch_size=32,
        num_train_epochs=epochs,
        learning_rate=1e-4 if model.config.hidden_size < 768 else 3e-5,
        weight_decay=0.01,
        warmup_steps=0.1,
        train_sampling_strategy="group_by_length",
        bf16=HAS_BF16,
        use_cpu=True,
        save_strategy="no",
    )
    labelled = [
        {"input_ids": ids, "label": y} for ids, y in zip(taught, rows["labels"], strict=True)
    ]
    transformers.Trainer(
        model, arguments, train_dataset=labelled, processing_class=tokenizer
    ).train()
    found = np.empty((len(asked), 2))
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=HAS_BF16):
        for batch in np.array_split(np.argsort([*map(len, asked)]), len(asked) // 32 + 1):
            inputs = tokenizer.pad({"input_ids": [asked[at] for at in batch]}, return_tensors="pt")
            found[batch] = model.eval()(**inputs).logits.float().softmax(1).numpy()
    return found


def setfit(rows: dict, checkpoint: str, steps: int, scratch: str) -> np.ndarray:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(checkpoint)
    # Without num_iterations, it would first list every pair of rows.
    arguments = TrainingArguments(
        scratch, max_steps=steps, num_iterations=1, max_length=MAX_TOKENS, save_strategy="no"
    )
    taught = Dataset.from_dict({"text": rows["texts"], "label": rows["labels"]})
    Trainer(model, arguments, train_dataset=taught).train()
    return model.predict_proba(rows["asked"], as_numpy=True)


def model2vec(rows: dict, folder: str, _: int, scratch: str) -> np.ndarray:
    from model2vec.train import StaticModelForClassification

    model = StaticModelForClassification.from_pretrained(folder)
    model.fit(rows["texts"], [*map(str, rows["labels"])])
    return model.predict_proba(rows["asked"])


def main() -> None:
    if sys.argv[1] == "--distil":
        from model2vec.distill import distill

        distill(sys.argv[2], pca_dims=256).save_pretrained(sys.argv[3])
        return
    rows, out, kind, checkpoint, amount = sys.argv[1:]
    train = {"Trainer": trainer, "SetFit": setfit, "model2vec": model2vec}[kind]
    with TemporaryDirectory() as scratch:
        np.save(out, train(json.loads(Path(rows).read_bytes()), checkpoint, int(amount), scratch))


if __name__ == "__main__":
    main()
