"""The streaming model, which encodes only the new exchange and then updates each slot."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_dst.models.attention import modulation
from hf_dst.models.base import Tensors, TrackerModel
from hf_dst.models.encoder import embedding_size, encoder_inputs, unpack
from hf_dst.models.graphs import Graph
from hf_dst.models.processing import IGNORED
from hf_dst.models.streaming import codes, objective
from hf_dst.models.streaming.configuration import StreamingConfig
from hf_dst.models.streaming.exporting import graphs
from hf_dst.models.streaming.layers import MASKED, CueReader, Decider, Reader, Reading, choose
from hf_dst.models.tokens import SPECIAL

_ALWAYS_GIVEN = 2  # training never hides the first two texts of a slot: its domain and its name
_SLOTS_AT_ONCE = 64  # how many slots' words are embedded together, which bounds the memory used


class StreamingModel(TrackerModel):
    """A tracker whose step costs the same at every turn, however long the conversation is.

    The encoder reads each exchange once. Each slot carries a memory vector from turn to turn, and
    chooses one operation: it keeps its value, clears it, becomes `dontcare`, or takes a new value
    from a span, from its listed values, from another slot or from an offer of the system.

    Args:
        config: The model's settings. Use `from_encoder` or `from_pretrained` to get weights too.

    Example:
        >>> model = StreamingModel.from_encoder("sentence-transformers/all-MiniLM-L6-v2", schema)
        >>> chat = Tracker(StreamingModel.from_pretrained("runs/mine")).start()
    """

    config_class = StreamingConfig
    trains_on_many_schemas = True

    def __init__(self, config: StreamingConfig) -> None:
        super().__init__(config)
        hidden, size = self.encoder.config.hidden_size, config.head_size
        self.describe = nn.Linear(len(codes.SLOT_PARTS) * embedding_size(self.encoder), size)
        self.choice = nn.Linear(embedding_size(self.encoder), size)
        self.reader, self.decider = Reader(config, hidden), Decider(config)
        self.post_init()
        # On texts this short, eager attention is as fast, and on some CPUs it trains twice as fast.
        self.encoder.set_attn_implementation("eager")

    @torch.no_grad()
    def _start_from(self, weights: Tensors) -> None:
        super()._start_from(weights)
        for module in self.decider.children():
            if isinstance(module, nn.Embedding):
                module.weight.normal_(0, 0.2)
        self.reader.matches.weight[1:] += 0.5  # begin by looking at what fits the slot
        self.reader.point.weight.mul_(0.3)
        if self.reader.cues is not None:
            self.reader.cues.scores.weight.zero_()
        self.decider.outputs.weight.mul_(0.3)
        self.decider.outputs.bias[codes.KEEP] = 4.0

    @classmethod
    def to_train(cls, location: str, **options: Any) -> "StreamingModel":
        """Load a checkpoint to train further. Word cues that it gains begin with no effect."""
        wants_cues = options.get("word_cues") and options.pop("word_cues")
        model = cls.from_pretrained(location, dtype=torch.float32, **options)
        if wants_cues and model.reader.cues is None:
            model.config.word_cues = True
            model.reader.cues = CueReader(model.config)
            for weight in model.reader.cues.parameters():
                nn.init.zeros_(weight)
        return model

    def _embed(self, ids: Tensor) -> Tensor:
        """Embed each text [..., tokens] as its normalised mean word embedding, or zero if empty."""
        table = self.encoder.get_input_embeddings()
        groups = [ids] if torch.compiler.is_exporting() else ids.split(_SLOTS_AT_ONCE)
        sums = torch.cat([(table(g.clamp(min=0)) * (g >= 0)[..., None]).sum(-2) for g in groups])
        directions = F.normalize(sums.float(), dim=-1)  # in float16, a zero would become NaN
        return (directions * sums.shape[-1] ** 0.5).to(sums.dtype)

    def describe_slots(self, part_ids: Tensor, choice_ids: Tensor, relations: Tensor) -> Tensors:
        """Embed the slots and their listed values. Training hides some of their texts at random."""
        if self.training and (rate := self.config.schema_word_dropout):
            part_ids = part_ids.masked_fill(torch.rand_like(part_ids.float()) < rate, -1)
        parts = self._embed(part_ids)
        if self.training and (noise := self.config.schema_noise):
            words = torch.randint_like(part_ids[..., :2], self.encoder.config.vocab_size)
            is_noise = torch.rand(parts.shape[:2], device=parts.device) < noise
            is_noise &= (part_ids >= 0).any(-1)
            parts = torch.where(is_noise[..., None], self._embed(words), parts)
        if self.training:
            is_kept = torch.rand(parts.shape[:2], device=parts.device) >= self.config.schema_dropout
            is_kept[:, :_ALWAYS_GIVEN] = True
            parts = parts * is_kept[..., None]
        choices = self.choice(self._embed(choice_ids)).float() * self.config.head_size**-0.5
        return self.decider.relate(relations) | {
            "queries": self.describe(parts.flatten(1)).float(),
            "choices": choices.transpose(1, 2).contiguous(),
            "choice_biases": (choice_ids[..., 0] < 0) * MASKED,
        }

    def onnx_graphs(self) -> dict[str, Graph]:
        """Return the graphs `schema` and `step`, for `hf-dst export`."""
        return graphs(self)

    def thresholds_to_try(self) -> tuple[str, tuple[float, ...]] | None:
        """Let validation choose `offer_threshold`, unless the recipe has set it."""
        return None if self.config.offer_threshold else ("offer_threshold", (0.0, 0.6, 0.7, 0.8))

    def encode_schema(self, part_ids: Tensor, choice_ids: Tensor, relations: Tensor) -> Tensors:
        """Embed a schema. The inputs are kept, because training embeds them again at each step."""
        inputs = {"part_ids": part_ids, "choice_ids": choice_ids, "relations": relations}
        return inputs | self.describe_slots(**inputs)

    def step(
        self,
        schema: Tensors,
        input_ids: Tensor,  # [pieces, longest], as are the next two
        token_type_ids: Tensor,
        attention_mask: Tensor,
        positions: Tensor,  # [turns, tokens]: where in the pieces each token is
        segments: Tensor,  # [turns, tokens]
        matches: Tensor,  # [turns, tokens, slots]
        modulated: Tensor,  # [turns, slots]
        held: Tensor,  # [turns, slots]
        ages: Tensor,  # [turns, 2, slots]
        memory: Tensor,  # [turns, slots, size]
        output_attentions: bool = False,
        cues: Tensor | None = None,  # as `matches`
    ) -> Tensors:
        """Advance a batch of conversations by one exchange. The processor prepares the arguments.

        Returns:
            For each slot: its chosen operation, the `probabilities` of all operations, those of
            the arguments of SPAN (`pointers`), PICK (`picks`) and COPY (`copies`), and its
            `next_memory`.
        """
        inputs = encoder_inputs(self.encoder, input_ids, token_type_ids, attention_mask)
        states = F.embedding(positions, self.encoder(**inputs).last_hidden_state.flatten(0, 1))
        multipliers = None
        if (beta := self.config.modulation_beta) != 1:
            multipliers = modulation(segments == SPECIAL, modulated, beta)[:, None]
        tokens = self.reader.tokens(states, segments)
        slots, biases = self.reader.prepare(schema["queries"], matches, cues, segments)
        attentions: list[Tensor] | None = [] if output_attentions else None
        mask = None if len(segments) == 1 else segments != codes.PADDING
        reading = Reading(tokens, mask, biases, multipliers, attentions)
        memory = memory.to(states.dtype)
        slots, candidate, gate = self.reader.skim(slots.to(states.dtype), reading)
        slots, pointers = self.reader.read(slots, memory, reading)
        decision = self.decider(schema, slots, held, ages)
        probabilities = decision.operations.exp()
        return {
            "operations": choose(probabilities),
            "probabilities": probabilities,
            "pointers": pointers.exp(),
            "picks": decision.picks.exp(),
            "copies": decision.copies.exp(),
            "next_memory": memory + gate * (candidate - memory),
            **({"attentions": torch.cat(attentions, 1).mean(1)} if attentions else {}),
        }

    def forward(
        self,
        schema: Tensors,
        input_ids: Tensor,
        token_type_ids: Tensor,
        piece_lengths: Tensor,
        text_lengths: Tensor,
        turns: Tensor,  # [dialogues]
        segments: Tensor,  # [tokens]
        matches: Tensor,  # [tokens, slots]
        token_values: Tensor,  # [tokens]: the value that a span from this token gives
        frozen_states: Tensor | None = None,
        cues: Tensor | None = None,  # as `matches`
        **targets: Any,  # those of `objective.Labels`
    ) -> dict[str, Any]:
        """Compute the `loss` of a batch of whole dialogues.

        The texts come packed end to end. `objective.Labels` describes the targets, which
        `targets.Targets` derives from labelled dialogues.
        """
        schema = self.describe_slots(schema["part_ids"], schema["choice_ids"], schema["relations"])
        labels = objective.Labels(*(targets[name].long() for name in objective.Labels._fields))
        labels = labels._replace(is_spoken=targets["is_spoken"])
        states = self.token_states(input_ids, token_type_ids, piece_lengths, frozen_states)
        tokens, mask = unpack(self.reader.tokens(states, segments), text_lengths)
        matches, segments = unpack(matches, text_lengths)[0], unpack(segments, text_lengths)[0]
        cues = None if cues is None else unpack(cues, text_lengths)[0]
        is_own = torch.zeros_like(turns, dtype=torch.bool)
        if self.training:
            draws = torch.rand(2, len(turns), device=turns.device)
            is_own = draws[0] < self.config.own_state_rate
            is_shown = (draws[1] >= self.config.schema_dropout).repeat_interleave(turns)
            matches = matches * is_shown[:, None, None]
            if cues is not None:  # without the flags that come from mentions
                cues = torch.where(is_shown[:, None, None], cues, cues % codes.BACKED)

        slots, biases = self.reader.prepare(schema["queries"], matches, cues, segments)
        reading = Reading(tokens, mask, biases)
        slots, candidate, gate = self.reader.skim(slots, reading)
        memories = _memories(candidate, gate, labels.assigned == IGNORED, turns)
        slots, pointers = self.reader.read(slots, memories, reading)
        spoken = unpack(token_values.long(), text_lengths)[0].gather(
            1, pointers[:, :, 0].argmax(-1)
        )
        past = objective.replay(
            lambda rows, held, ages: self.decider(schema, slots[rows], held, ages),
            *(labels, spoken, turns, is_own),
        )
        torch.clear_autocast_cache()  # or the decider's weights would stay cast with no gradient
        decision = self.decider(schema, slots, past.values[:, 0].clamp(max=codes.FILLED), past.ages)
        return {"loss": objective.loss(decision, pointers, labels, past, self.config.trust_offers)}


def _memories(candidate: Tensor, gate: Tensor, is_kept: Tensor, turns: Tensor) -> Tensor:
    """Return the memory that each turn begins with, exactly as `step` would have left it.

    A slot's memory is erased before a turn where it is not kept, as setting its value does.
    """
    (candidate, mask), (gate, _) = unpack(candidate.float(), turns), unpack(gate.float(), turns)
    kept = unpack(is_kept[..., None].float(), turns)[0].unbind(1)
    memories = [torch.zeros_like(candidate[:, 0])]
    steps = zip(candidate.unbind(1)[:-1], gate.unbind(1)[:-1], kept[1:], strict=True)
    for new, part, keep in steps:
        memories.append(memories[-1].lerp(new, part) * keep)
    return torch.stack(memories, 1)[mask]  # [turns, slots, size]
