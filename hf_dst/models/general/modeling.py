"""The general model: a cross-encoder that answers one question for each slot and intent.

Its lowest layers read the exchange and the questions apart. The middle ones read them together and
screen out most questions, and the top ones answer those that remain.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from hf_dst.core.errors import DSTError
from hf_dst.models.base import Tensors, TrackerModel
from hf_dst.models.encoder import layers
from hf_dst.models.general.configuration import GeneralConfig
from hf_dst.models.general.exporting import graphs
from hf_dst.models.general.layout import FEATURES, LONGEST_SPAN, Feature, Output, Tag
from hf_dst.models.general.objective import MASKED, answer_loss, screen_loss, to_read
from hf_dst.models.graphs import Graph
from hf_dst.models.processing import PADDED_TOKENS
from hf_dst.models.tokens import by_length

_SPAN_SIZE = 32
_WASTED_TOKENS = 64  # of padding, which cost about as much as one more call


def _run(stack: Iterable[nn.Module], hidden: Tensor, visible: Tensor) -> Tensor:
    """`visible` is [rows, 1 or positions, positions]: which positions attention may read."""
    mask = (~visible[:, None]).to(hidden.dtype) * MASKED
    for layer in stack:
        hidden = layer(hidden, attention_mask=mask)
    return hidden


def _run_rows(stack: Iterable[nn.Module], hidden: Tensor, visible: Tensor) -> Tensor:
    """Run padded rows in groups of similar length, so that a CPU spends little on padding."""
    if torch.compiler.is_exporting() or not hidden.is_cpu:
        return _run(stack, hidden, visible[:, None])
    lengths = visible.sum(1).tolist()
    groups = list(by_length(lengths, PADDED_TOKENS, max(_WASTED_TOKENS, sum(lengths) // 25)))
    outputs = []
    for group in groups:
        width = lengths[group[-1]]
        states = _run(stack, hidden[group, :width], visible[group, None, :width])
        outputs.append(nn.functional.pad(states, (0, 0, 0, hidden.shape[1] - width)))
    order = torch.tensor([row for group in groups for row in group])
    return torch.cat(outputs)[order.argsort()]


class Heads(nn.Module):
    """All that the general model adds to its encoder."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.features = nn.Linear(FEATURES, size)
        self.gate = nn.Linear(2 * size, 1)
        self.claims = nn.Linear(size, 1)
        self.rivals = nn.Linear(2, size)
        self.outputs = nn.Sequential(
            nn.Linear(2 * size, size), nn.GELU(), nn.Linear(size, len(Output))
        )
        self.tags = nn.Linear(size, len(Tag))
        self.spans = nn.Linear(size, 2 * _SPAN_SIZE + 1)
        self.lengths = nn.Embedding(LONGEST_SPAN, 1)


def _summary(hidden: Tensor, weights: Tensor) -> Tensor:  # [questions, 2 * hidden]
    """Concatenate the `[CLS]` state with a mean of all states, weighted by softmax(`weights`)."""
    return torch.cat([hidden[:, 0], (weights.softmax(-1)[..., None] * hidden).sum(1)], -1)


class GeneralModel(TrackerModel):
    """Asks one question for each slot and intent, so it needs no training on the schema.

    A step calls `encode` for its new texts, `screen` for all questions, and `read` for those that
    pass.
    """

    config_class = GeneralConfig
    trains_on_many_schemas = True

    def __init__(self, config: GeneralConfig) -> None:
        super().__init__(config)
        backbone = self.encoder.config
        if getattr(backbone, "embedding_size", backbone.hidden_size) != backbone.hidden_size:
            raise DSTError("this encoder's embeddings are narrower than its layers; use another")
        self.heads = Heads(backbone.hidden_size)
        self.post_init()
        # Rows are short, and on a CPU the fused kernel's backward pass is slow in bfloat16.
        self.encoder.set_attn_implementation("eager")

    @torch.no_grad()
    def _start_from(self, weights: Tensors) -> None:
        """What is added to the encoder's states starts small, so as not to disturb it."""
        super()._start_from(weights)
        heads = self.heads
        for added in (heads.features, heads.rivals):
            added.weight.normal_(std=0.02)
        last = heads.outputs[-1]
        assert isinstance(last, nn.Linear)
        for head in (heads.gate, heads.claims, heads.tags, heads.spans, last):
            head.weight.mul_(0.2)
        heads.claims.bias.fill_(-3)
        heads.tags.bias[Tag.ADD :] = -4

    def onnx_graphs(self) -> dict[str, Graph]:
        return graphs(self)

    def thresholds_to_try(self) -> tuple[str, tuple[float, ...]]:
        return "change_threshold", (0.6, 0.5, 0.4, 0.3)

    def encode_schema(self) -> Tensors:
        """A step encodes only the questions that it asks, so nothing is encoded in advance."""
        return {}

    def frozen_states(  # type: ignore[override]
        self,
        input_ids: Tensor,  # [lines, width], several texts a line
        position_ids: Tensor,
        token_type_ids: Tensor,
        text_numbers: Tensor,
        **_: Tensor,
    ) -> Tensor:  # [lines * width, hidden]
        """Each text through the lowest layers, with no view of the others."""
        embeddings = self.encoder.embeddings
        # RoBERTa counts positions from after its padding token.
        inputs = {"position_ids": position_ids + getattr(embeddings, "padding_idx", -1) + 1}
        if hasattr(embeddings, "token_type_embeddings"):
            most = self.encoder.config.type_vocab_size - 1
            inputs["token_type_ids"] = token_type_ids.clamp(max=most)
        visible = text_numbers[:, :, None] == text_numbers[:, None]
        lowest = layers(self.encoder)[: self.config.frozen_layers]
        return _run(lowest, embeddings(input_ids=input_ids, **inputs), visible).flatten(0, 1)

    def encode(self, schema: Tensors, **texts: Tensor) -> Tensors:
        """`frozen_states` as a call of its own, so that a tracker can keep those of a schema."""
        return {"frozen_states": self.frozen_states(**texts)}

    def screen(
        self,
        schema: Tensors,
        option_tokens: Tensor,  # [options, tokens], indices of the texts' tokens, or -1
        rows: Tensor,  # [questions, positions], indices of those tokens and then options, or -1
        features: Tensor,  # [questions, positions, FEATURES]
        windows: Tensor,  # [questions]
        frozen_states: Tensor | None = None,
        **texts: Tensor,
    ) -> Tensors:
        """Read each question with its window, far enough to tell whether it has an answer.

        Each slot also claims the words that may be its value, and learns what its rivals claim.
        """
        tokens = self.frozen_states(**texts) if frozen_states is None else frozen_states
        real = (option_tokens >= 0)[..., None].to(tokens.dtype)
        options = (tokens[option_tokens.clamp(min=0)] * real).sum(1) / real.sum(1)
        marks, visible = features.to(tokens.dtype), rows >= 0
        hidden = torch.cat([tokens, options])[rows.clamp(min=0)] + self.heads.features(marks)
        start = self.config.frozen_layers
        stack = layers(self.encoder)[start : start + self.config.screen_layers]
        hidden = _run_rows(stack, hidden, visible)

        claims = self.heads.claims(hidden)[..., 0]
        said = marks[..., Feature.SYSTEM] + marks[..., Feature.USER]
        own = claims.detach().sigmoid() * said * (1 - marks[..., Feature.INTENT])
        total = (windows[:, None] == windows).to(own.dtype) @ own
        rivalry = torch.stack([own, (total - own).clamp(0, 1) * said], -1)
        summary = _summary(hidden, claims.masked_fill(~visible, MASKED))
        return {
            "hidden": hidden + self.heads.rivals(rivalry),
            "gate": self.heads.gate(summary)[:, 0],
            "claims": claims,
        }

    def read(self, schema: Tensors, hidden: Tensor, visible: Tensor) -> Tensors:
        """Answer screened questions.

        Returns `outputs` [questions, Output], `tags` [questions, positions, Tag], and `ends`
        [questions, positions, positions], which scores each end of a span given its start.
        """
        start = self.config.frozen_layers + self.config.screen_layers
        hidden = _run_rows(layers(self.encoder)[start:], hidden, visible)
        tags = self.heads.tags(hidden)
        summary = _summary(hidden, tags[..., Tag.START].masked_fill(~visible, MASKED))
        starts, ends, alone = self.heads.spans(hidden).split([_SPAN_SIZE, _SPAN_SIZE, 1], -1)
        positions = torch.arange(hidden.shape[1], device=hidden.device)
        lengths = positions - positions[:, None]
        scores = (starts @ ends.mT) * _SPAN_SIZE**-0.5 + alone.mT
        scores = scores + self.heads.lengths(lengths.clamp(0, LONGEST_SPAN - 1))[..., 0]
        return {
            "outputs": self.heads.outputs(summary),
            "tags": tags,
            "ends": scores.masked_fill((lengths < 0) | (lengths >= LONGEST_SPAN), MASKED),
        }

    def forward(self, schema: Tensors, **batch: Any) -> Tensors:
        """The loss of a batch from the processor's `collate`."""
        screened = self.screen(schema, **batch)
        chosen = to_read(screened["gate"].detach(), batch)
        answers = self.read(schema, screened["hidden"][chosen], batch["rows"][chosen] >= 0)
        loss = screen_loss(screened, batch) + answer_loss(answers, batch, chosen)
        return {"loss": loss / (batch["windows"][-1] + 1)}
