"""ELMo's network (Peters et al., 2018), for inference, over weights in their published layout."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import h5py
import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from affront._base.errors import AffrontError
from affront._base.progress import progress
from affront.encoders.passes import batches_by_length

# Characters are UTF-8 bytes, and these five follow them.
_SENTENCE_START, _SENTENCE_END, _WORD_START, _WORD_END, _PADDING = range(256, 261)
_WORDS_PER_BATCH = 256
_TOKENS_PER_BATCH = 2048


class BiLM:
    """A character CNN, then a stack of projected LSTMs in each direction."""

    def __init__(self, options: Path, weights: Path, device: torch.device) -> None:
        self._device = device
        try:
            settings = json.loads(options.read_bytes())
            with h5py.File(weights, "r") as file:
                self._load_characters(settings["char_cnn"], file)
                self._load_lstms(settings["lstm"], file)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise AffrontError(
                f"Cannot read ELMo from {weights} and {options.name}: {error}\n"
                "Both must be complete, and belong to the same model."
            ) from error

    def _read(self, group: h5py.Group, *names: str) -> list[torch.Tensor]:
        return [
            torch.from_numpy(group[name][...]).to(self._device, torch.float32) for name in names
        ]

    def _load_characters(self, settings: dict, file: h5py.File) -> None:
        self._word_length = settings["max_characters_per_token"]
        self._activation = {"relu": torch.relu, "tanh": torch.tanh}[settings["activation"]]
        [self._characters] = self._read(file, "char_embed")
        self._filters = [
            self._read(file["CNN"], f"W_cnn_{index}", f"b_cnn_{index}")
            for index in range(len(settings["filters"]))
        ]
        if [[w.shape[1], w.shape[3]] for w, _ in self._filters] != settings["filters"]:
            raise ValueError("their filters differ")
        self._highways = [
            self._read(
                file[f"CNN_high_{index}"], "W_carry", "b_carry", "W_transform", "b_transform"
            )
            for index in range(settings["n_highway"])
        ]
        self._projection = self._read(file["CNN_proj"], "W_proj", "b_proj")

    def _load_lstms(self, settings: dict, file: h5py.File) -> None:
        self._cell_clip = settings.get("cell_clip") or torch.inf
        self._output_clip = settings.get("proj_clip") or torch.inf
        self._skip_connections = settings["use_skip_connections"]
        cell = "RNN_{}/RNN/MultiRNNCell/Cell{}/LSTMCell"
        self._forward, self._backward = (
            [
                self._read(file[cell.format(direction, layer)], "W_0", "B", "W_P_0")
                for layer in range(settings["n_layers"])
            ]
            for direction in (0, 1)
        )

    def embed(self, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[int, np.ndarray]]:
        """Each sentence's position and its (words, layers, width) array, in no fixed order.

        Every sentence starts from a zero state, so its neighbours make no difference to it.
        """
        rows: dict[str, int] = {}
        ids = [[rows.setdefault(word, len(rows)) for word in sentence] for sentence in sentences]
        start, end = len(rows), len(rows) + 1
        spellings = [list(word.encode(errors="ignore")) for word in rows]
        table = self._encode_words([*spellings, [_SENTENCE_START], [_SENTENCE_END]])

        for batch in batches_by_length([len(row) for row in ids], _TOKENS_PER_BATCH):
            forward = self._run(self._forward, table, [[start, *ids[i]] for i in batch])
            backward = self._run(self._backward, table, [[end, *ids[i][::-1]] for i in batch])
            for column, position in enumerate(batch):
                words = slice(1, len(ids[position]) + 1)
                halves = forward[words, column], backward[words, column][::-1]
                yield position, np.concatenate(halves, axis=-1)

    def _encode_words(self, spellings: list[list[int]]) -> torch.Tensor:
        characters = np.full((len(spellings), self._word_length), _PADDING)
        for row, spelling in zip(characters, spellings, strict=True):
            marked = [_WORD_START, *spelling[: self._word_length - 2], _WORD_END]
            row[: len(marked)] = marked
        encoded = []
        with progress("Reading words with ELMo", len(spellings)) as advance:
            for batch in torch.from_numpy(characters).split(_WORDS_PER_BATCH):
                encoded.append(self._encode_characters(batch.to(self._device)))
                advance(len(batch))
        return torch.cat(encoded)

    def _encode_characters(self, characters: torch.Tensor) -> torch.Tensor:
        embedded = self._characters[characters]
        peaks = []
        for weight, bias in self._filters:
            # A product of windows, because cuDNN would convolve in less than float32.
            windows = embedded.unfold(1, weight.shape[1], 1).transpose(2, 3).flatten(2)
            peaks.append((windows @ weight.flatten(0, 2)).amax(dim=1) + bias)
        features = self._activation(torch.cat(peaks, dim=1))
        for gate_weight, gate_bias, weight, bias in self._highways:
            # Despite the name "carry", the gate's share goes to the transformed features.
            gate = torch.sigmoid(features @ gate_weight + gate_bias)
            features = torch.lerp(features, torch.relu(features @ weight + bias), gate)
        weight, bias = self._projection
        return features @ weight + bias

    def _run(
        self, stack: list[list[torch.Tensor]], table: torch.Tensor, ids: list[list[int]]
    ) -> np.ndarray:
        """(steps, sentences, layers, width) in one direction. Padding comes last, so is inert."""
        layers = [table[pad_sequence([torch.tensor(row) for row in ids]).to(self._device)]]
        for depth, weights in enumerate(stack):
            output = self._lstm(layers[-1], *weights)
            layers.append(output + layers[-1] if depth and self._skip_connections else output)
        return torch.stack(layers, dim=2).cpu().numpy()

    def _lstm(
        self,
        inputs: torch.Tensor,
        weight: torch.Tensor,
        bias: torch.Tensor,
        projection: torch.Tensor,
    ) -> torch.Tensor:
        """TensorFlow's projected and clipped cell, which torch.nn.LSTM cannot express."""
        _, sentences, width = inputs.shape
        cell = inputs.new_zeros(sentences, projection.shape[0])
        output = inputs.new_zeros(sentences, projection.shape[1])
        outputs = []
        for from_input in torch.nn.functional.linear(inputs, weight[:width].T, bias):
            gates = from_input.addmm_(output, weight[width:])
            admit, candidate, retain, emit = gates.chunk(4, dim=1)
            # TensorFlow adds the forget gate's bias of one at run time, so the file lacks it.
            cell = torch.sigmoid(retain + 1) * cell + torch.sigmoid(admit) * torch.tanh(candidate)
            cell = cell.clamp(-self._cell_clip, self._cell_clip)
            output = (torch.sigmoid(emit) * torch.tanh(cell)) @ projection
            output = output.clamp(-self._output_clip, self._output_clip)
            outputs.append(output)
        return torch.stack(outputs)
