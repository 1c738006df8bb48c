"""The network of the value normaliser, which finds the known value that a span means."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from hf_dst.models.base import SchemaModel, Tensors
from hf_dst.models.encoder import pool
from hf_dst.models.normalizer.configuration import NormalizerConfig


class NormalizerModel(SchemaModel):
    """Encodes spans and known values alike, each as the state of its first token."""

    config_class = NormalizerConfig

    def __init__(self, config: NormalizerConfig) -> None:
        super().__init__(config)
        self.post_init()

    def _vectors(
        self,
        input_ids: Tensor,
        token_type_ids: Tensor,
        piece_lengths: Tensor,
        text_lengths: Tensor,
        frozen_states: Tensor | None = None,
        **_: Tensor,
    ) -> Tensor:  # [texts, size]
        states = self.token_states(input_ids, token_type_ids, piece_lengths, frozen_states)
        return pool(states, piece_lengths, text_lengths, "cls").float()

    def encode_schema(self, **inputs: Tensor) -> Tensors:
        """The vectors of all known values. Training ignores these, and encodes values afresh."""
        values = self._vectors(**inputs)[inputs["value_texts"]]  # [values of all slots, size]
        return {"values": values, "value_starts": inputs["value_starts"]}

    def step(self, schema: Tensors, slots: Tensor, **texts: Tensor) -> Tensors:
        """For each span, its slot's value with the highest inner product, and their cosine."""
        spans = self._vectors(**texts)
        starts = schema["value_starts"]
        choices = torch.zeros_like(slots)
        for slot in slots.unique().tolist():
            values = schema["values"][starts[slot] : starts[slot + 1]]
            choices[slots == slot] = (spans[slots == slot] @ values.T).argmax(-1)
        cosines = F.cosine_similarity(spans, schema["values"][starts[slots] + choices])
        return {"choices": choices, "cosines": cosines.clamp(-1, 1)}

    def forward(
        self,
        schema: Tensors,
        labels: Tensor,  # [spans]
        counts: Tensor,  # [examples, 2]: how many spans, then how many values
        is_open: Tensor,  # [examples]
        **texts: Tensor,
    ) -> dict[str, Any]:
        """Return the `loss`, with a random share of each open slot's values left out."""
        parts = self._vectors(**texts).split(counts.flatten().tolist())
        golds = labels.split(counts[:, 0].tolist())
        losses = []
        for spans, values, gold, droppable in zip(
            parts[::2], parts[1::2], golds, is_open, strict=True
        ):
            draws = torch.rand(len(values), device=values.device)
            share = self.config.dropped_values if self.training and droppable else 0.0
            kept = (draws >= share) | (draws == draws.max())
            scaled = spans / self.config.loss_temperature  # which leaves the cosines as they are
            losses.append(match_loss(scaled, values, gold, kept))
        return {"loss": torch.cat(losses).mean()}


def match_loss(spans: Tensor, values: Tensor, labels: Tensor, kept: Tensor) -> Tensor:
    """The paper's equation 11 for each span, against the ontology of the `kept` values."""
    known = labels.clamp(min=0)
    is_listed = (labels >= 0) & kept[known]
    matches = (spans @ values.T).float().masked_fill(~kept, -1e9)
    cosines = (F.normalize(spans) @ F.normalize(values).T).float().masked_fill(~kept, -1)
    listed = F.cross_entropy(matches, known, reduction="none")
    return torch.where(is_listed, listed, cosines.amax(-1) + 1)
