"""The network of SUMBT, which matches a vector for each slot with those of its listed values."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_dst.models.adapters import fill_encoder
from hf_dst.models.attention import SlotAttention, attention_loss, modulation
from hf_dst.models.base import Tensors, TrackerModel
from hf_dst.models.encoder import build_encoder, encode, pool, unpack
from hf_dst.models.processing import IGNORED
from hf_dst.models.sumbt.configuration import SumbtConfig

_SHRINKAGE = 0.01  # of the mean variance: bounds how far whitening stretches an unused direction


class Whitening(nn.Module):
    """A fixed linear map, fitted once, under which label vectors are uncorrelated."""

    mean: Tensor
    matrix: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("matrix", torch.eye(size))

    def fit(self, vectors: Tensor) -> None:
        self.mean.copy_(vectors.mean(0))
        variances, axes = torch.linalg.eigh(vectors.double().T.cov())
        self.matrix.copy_(axes * (variances + _SHRINKAGE * variances.mean()).rsqrt() @ axes.T)

    def forward(self, vectors: Tensor) -> Tensor:
        return F.layer_norm((vectors - self.mean) @ self.matrix, self.mean.shape)


class SumbtModel(TrackerModel):
    """SUMBT (Lee et al., 2019), a tracker that picks each slot's value from the schema's list.

    Each slot attends to the tokens of the new exchange, and a GRU carries the result from turn to
    turn. The listed value whose vector is nearest to the GRU's output is the slot's value.

    Args:
        config: Its settings. Call `from_encoder` or `from_pretrained`, which also give the model
            its weights, tokenizer and schema.

    Example:
        >>> from hf_dst import SumbtModel, Tracker
        >>> model = SumbtModel.from_pretrained("runs/sumbt-cpu")
        >>> Tracker(model).start().step(user="Somewhere cheap, please.").state
    """

    config_class = SumbtConfig

    def __init__(self, config: SumbtConfig) -> None:
        super().__init__(config)
        size = self.encoder.config.hidden_size
        self.parts = 1 if config.variant == "original" else 3
        # Slots and values keep the pretrained encoder; if the main one stays so, they share it.
        shared = config.freeze_encoder and not config.encoder_layers
        self.label_encoder = None if shared else build_encoder(config.backbone)
        self.whitening = Whitening(size) if config.whiten_labels else None
        self.attentions = nn.ModuleList(
            SlotAttention(size, config.attention_heads)
            for _ in range(3 if config.variant == "triple-attention" else 1)
        )
        self.combine = nn.Linear(3 * size, size) if self.parts == 3 else None
        self.first_hidden = nn.Linear(size, config.gru_size)
        self.gru = nn.GRU(size, config.gru_size, batch_first=True)
        self.dropout = nn.Dropout(config.head_dropout)
        self.project = nn.Linear(config.gru_size, size)
        self.norm = nn.LayerNorm(size)
        self.post_init()

    @torch.no_grad()
    def _start_from(self, weights: Tensors) -> None:
        super()._start_from(weights)
        if self.label_encoder is not None:
            fill_encoder(self.label_encoder, weights)
        if self.whitening is not None:
            self.whitening.fit(self._pool(**self.tensors(self.processor().schema_inputs())))
        _, update_gate, _ = self.gru.get_parameter("bias_hh_l0").chunk(3)
        update_gate.add_(1)  # begin by carrying the state on

    def freeze(self) -> None:
        super().freeze()
        if self.label_encoder is not None:
            self.label_encoder.requires_grad_(False)

    def _pool(
        self,
        input_ids: Tensor,
        token_type_ids: Tensor,
        piece_lengths: Tensor,
        text_lengths: Tensor,
        **_: Tensor,
    ) -> Tensor:  # [texts, size]
        """Encode the names of slots and values with the frozen encoder, as one vector each."""
        states = encode(
            self.label_encoder or self.encoder, input_ids, token_type_ids, piece_lengths
        )
        return pool(states, piece_lengths, text_lengths, self.config.label_pooling)

    def encode_schema(self, **inputs: Tensor) -> Tensors:
        """The vectors of all values and of the slots' queries, which never change in training."""
        vectors = self._pool(**inputs)
        if self.whitening is not None:
            vectors = self.whitening(vectors)
        values = vectors[inputs["value_texts"]]
        schema = {
            "values": values,  # [values of all slots, size]
            "value_norms": values.float().square().sum(-1),  # squared
            "value_counts": inputs["value_counts"],  # [slots]
            "query_domains": inputs["query_domains"],  # [queries of part 0]
        }
        for part in range(self.parts):
            schema[f"queries_{part}"] = vectors[inputs[f"query_texts_{part}"]]  # [queries, size]
            schema[f"query_of_slot_{part}"] = inputs[f"query_of_slot_{part}"]  # [slots]
        return schema

    def _read(
        self, schema: Tensors, states: Tensor, mask: Tensor, multipliers: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """What each slot finds in each turn, [turns, slots, size], and where each query attends."""
        found, weights = [], []
        # One layer over three joined vectors is a sum of three, each computed once a query.
        blocks = () if self.combine is None else self.combine.weight.chunk(3, dim=1)
        for part in range(self.parts):
            attention = self.attentions[part % len(self.attentions)]
            queries, of_slot = schema[f"queries_{part}"], schema[f"query_of_slot_{part}"]
            output, attended = attention(queries, states, mask, multipliers if part == 0 else None)
            if blocks:
                output = F.linear(output, blocks[part])
            found.append(output.index_select(1, of_slot))
            weights.append(attended.mean(2).index_select(1, of_slot))
        if self.combine is None:
            return found[0], weights
        return (found[0] + found[1] + found[2] + self.combine.bias).relu(), weights

    def _logits(self, schema: Tensors, hidden: Tensor) -> list[Tensor]:
        """For each slot, minus the distance to each of its values: [turns, values]."""
        predicted = self.norm(self.project(self.dropout(hidden))).float()
        values, counts = schema["values"].float(), schema["value_counts"]
        sizes = counts.tolist()
        # `cdist` for each slot would copy its values and predictions to append their norms.
        with torch.autocast(hidden.device.type, enabled=False):
            pairs = zip(predicted.unbind(1), values.split(sizes), strict=True)
            products = torch.cat([F.linear(vectors, listed) for vectors, listed in pairs], dim=1)
        norms = predicted.square().sum(-1).repeat_interleave(counts, dim=1)
        squares = norms - 2 * products + schema["value_norms"]
        return list((-squares.clamp_min(1e-12).sqrt()).split(sizes, dim=1))

    def step(
        self,
        schema: Tensors,
        input_ids: Tensor,
        token_type_ids: Tensor,
        special_mask: Tensor,
        piece_lengths: Tensor,
        text_lengths: Tensor,
        hidden: Tensor,  # [conversations, slots, gru_size]
        is_first: Tensor,  # [conversations]
        modulated: Tensor,  # [conversations, domains]
        output_attentions: bool = False,
    ) -> Tensors:
        """Advance each conversation's GRU by one exchange, and choose each slot's nearest value.

        `attentions` are those of the query that attention modulation applies to.
        """
        states = self.token_states(input_ids, token_type_ids, piece_lengths)
        multipliers = modulation(
            unpack(special_mask, text_lengths)[0],
            modulated[:, schema["query_domains"]],
            self.config.modulation_beta,
        )
        found, weights = self._read(schema, *unpack(states, text_lengths), multipliers)
        first = self.first_hidden(found).relu()
        before = torch.where(is_first[:, None, None], first, hidden.to(first.dtype))
        after = self.gru(found.flatten(0, 1)[:, None], before.flatten(0, 1)[None])[1].view_as(
            before
        )
        best = [logits.softmax(-1).max(-1) for logits in self._logits(schema, after)]
        return {
            "choices": torch.stack([pick.indices for pick in best], dim=1),
            "confidences": torch.stack([pick.values for pick in best], dim=1),
            "hidden": after,
            **({"attentions": weights[0]} if output_attentions else {}),
        }

    def forward(
        self,
        schema: Tensors,
        input_ids: Tensor,
        token_type_ids: Tensor,
        piece_lengths: Tensor,
        text_lengths: Tensor,  # [turns of all dialogues]
        turn_counts: Tensor,  # [dialogues]
        labels: Tensor,  # [turns, slots]
        spans: Tensor,  # [turns, slots, 2]: first and last token
        frozen_states: Tensor | None = None,
        **_: Any,
    ) -> dict[str, Any]:
        """The loss, summed over slots and averaged over turns, and each slot's `logits`."""
        states = self.token_states(input_ids, token_type_ids, piece_lengths, frozen_states)
        found, weights = self._read(schema, *unpack(states, text_lengths))
        turns, is_real = unpack(found, turn_counts)
        series = turns.transpose(1, 2).flatten(0, 1)  # [dialogues * slots, turns, size]
        hidden = self.gru(series, self.first_hidden(series[:, 0]).relu()[None])[0]
        hidden = hidden.unflatten(0, (len(turn_counts), -1)).transpose(1, 2)[is_real]
        logits = self._logits(schema, hidden)
        losses = [
            F.cross_entropy(scores, gold, ignore_index=IGNORED, reduction="sum")
            for scores, gold in zip(logits, labels.unbind(1), strict=True)
        ]
        if self.config.span_loss_weight:
            of_name = weights[min(1, self.parts - 1)]
            losses.append(self.config.span_loss_weight * attention_loss(of_name, spans))
        return {"loss": torch.stack(losses).sum() / len(labels), "logits": logits}
