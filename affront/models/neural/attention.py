"""NLPR's networks: an LSTM or a Transformer over token vectors, pooled by multi-head attention."""

import torch
from torch import Tensor, nn


class LSTMEncoder(nn.Module):
    def __init__(self, input_width: int, units: int) -> None:
        super().__init__()
        self.width = units
        self.lstm = nn.LSTM(input_width, units, batch_first=True)

    def forward(self, tokens: Tensor, padding: Tensor) -> Tensor:
        # Padding comes last, so it cannot reach a real token's state.
        return self.lstm(tokens)[0]


class TransformerEncoder(nn.Module):
    def __init__(self, input_width: int, width: int, layers: int, heads: int) -> None:
        super().__init__()
        self.width = width
        self.project = nn.Linear(input_width, width)
        # Dropout acts around the encoder: inside it, it would take a third of a CPU's time.
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, heads, 2 * width, dropout=0, batch_first=True, norm_first=True
            )
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)
        # Starts small, so that on little data the words are not drowned by their places.
        self.position_weight = nn.Parameter(torch.tensor(0.1))

    def forward(self, tokens: Tensor, padding: Tensor) -> Tensor:
        positions = _sinusoids(tokens.shape[1], self.width).to(tokens.device)
        states = self.project(tokens) + self.position_weight * positions
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=padding)
        return self.norm(states)


class AttentionPooling(nn.Module):
    """Each head scores the tokens through `size` hidden units, and takes their weighted mean."""

    def __init__(self, width: int, heads: int, size: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, heads * size)
        self.queries = nn.Parameter(torch.randn(heads, size))

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        hidden = self.hidden(states).tanh().unflatten(-1, self.queries.shape)
        scores = (hidden * self.queries).sum(-1).masked_fill(padding[..., None], -torch.inf)
        return (scores.softmax(dim=1).transpose(1, 2) @ states).flatten(1)


class AttentionNetwork(nn.Module):
    """Takes (texts, tokens, layers, width) vectors, and what is joined after pooling."""

    def __init__(
        self,
        encoder: LSTMEncoder | TransformerEncoder,
        *,
        embedding_layers: int,
        joined_width: int,
        heads: int,
        attention_size: int,
        dense_size: int,
        dropout: float,
        n_classes: int,
    ) -> None:
        super().__init__()
        self.layer_mix = nn.Parameter(torch.zeros(embedding_layers))
        self.dropout = nn.Dropout(dropout)
        self.encoder = encoder
        self.pooling = AttentionPooling(encoder.width, heads, attention_size)
        self.head = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(heads * encoder.width + joined_width, dense_size),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(dense_size, n_classes),
        )

    def forward(self, tokens: Tensor, padding: Tensor, joined: Tensor) -> Tensor:
        # Embeddings, and ELMo's layers, come at very different scales.
        tokens = nn.functional.layer_norm(tokens, tokens.shape[-1:])
        if len(self.layer_mix) > 1:
            tokens = tokens * self.layer_mix.softmax(0)[:, None]
        mixed = tokens.sum(2)
        # One mask for all of a text's tokens is far cheaper to draw than one for each.
        mixed = mixed * self.dropout(torch.ones_like(mixed[:, :1]))
        pooled = self.pooling(self.encoder(mixed, padding), padding)
        return self.head(torch.cat([pooled, joined], dim=1))


def _sinusoids(length: int, width: int) -> Tensor:
    angles = torch.arange(length)[:, None] * 1e-4 ** (torch.arange(0, width, 2) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=1)[:, :width]
