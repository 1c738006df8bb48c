"""The base classes of processors, and the records that a tracking step takes and gives.

A processor is the half of a method that knows about text and schemas. It turns them into arrays
for the model, and the model's outputs into changes of the state. It needs no torch.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from tokenizers import Tokenizer

from hf_dst.core.dialogue import LabeledDialogue, Turn
from hf_dst.core.errors import DSTError
from hf_dst.core.prediction import Attentions, Change, Evidence, Item
from hf_dst.core.schema import Schema
from hf_dst.core.state import State
from hf_dst.models.tokens import Arrays, TextSplitter, Tokens, pack
from hf_dst.registry.methods import default_model

IGNORED = -100  # a target that adds no loss
PADDED_TOKENS = 16384  # in one backend call


@dataclass(frozen=True)
class Memory:
    """All that a conversation carries from one turn to the next."""

    turns: int = 0
    state: State = field(default_factory=dict)  # before any value normaliser
    normalized: State = field(default_factory=dict)  # after it, as the caller sees it
    history: tuple[Turn, ...] = ()  # the last `history_turns` exchanges, oldest first
    arrays: Arrays = field(default_factory=dict)
    evidence: Mapping[str, Evidence] = field(default_factory=dict)  # for the state's values
    offers: Mapping[str, Evidence] = field(default_factory=dict)  # the system's latest, by slot
    domains: frozenset[str] = frozenset()  # what the last turn was about, where that matters
    intent: str | None = None  # the key of the latest intent; an off-topic turn keeps it
    off_topic: bool = False  # whether the last turn had no intent
    items: Mapping[str, tuple[Item, ...]] = field(default_factory=dict)  # of the state's lists
    mentions: Mapping[str, tuple[Item, ...]] = field(default_factory=dict)  # named and not chosen


@dataclass(frozen=True)
class Step:
    """A new exchange in one conversation."""

    memory: Memory
    turn: Turn
    domains: frozenset[str] | None = None  # what the turn is about; None leaves it to the engine
    output_attentions: bool = False


@dataclass(frozen=True)
class Outcome:
    """A step's changes, and the parts of the next `Memory` that only the processor knows."""

    changes: list[Change]
    arrays: Arrays = field(default_factory=dict)
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    offers: Mapping[str, Evidence] = field(default_factory=dict)
    attentions: Attentions | None = None
    intent: str | None = None  # the key of this turn's intent
    requested: list[str] | None = None  # slot keys; None from a model without an intent head
    mentions: Mapping[str, tuple[Item, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Example:
    """One training item. A batch packs the texts and joins each target along its first axis."""

    texts: list[Tokens]
    targets: Arrays
    schema: int = 0  # which of a run's schemas its targets follow; a batch has one

    @property
    def size(self) -> tuple[int, int]:
        """The numbers of texts and of tokens. Examples of similar size share a batch."""
        return len(self.texts), sum(map(len, self.texts))


class Backend(Hashable, Protocol):
    """Runs a model's tensor methods by name, against a schema that it encoded once."""

    takes_batches: bool  # False where a result would depend on the rest of its batch

    def run(self, method: str, inputs: Arrays) -> Arrays: ...

    def can_run(self, method: str) -> bool:
        """Whether it has a method, which an export from before that method lacks."""

    @property
    def fingerprint(self) -> str:
        """Identifies the weights."""


class Processor(ABC):
    """Prepares one model's arrays for one schema."""

    mixes_schemas = False  # whether examples of different schemas can share a batch

    def __init__(self, config: Mapping[str, Any], tokenizer: Tokenizer, schema: Schema) -> None:
        self.config = config
        self.schema = schema
        self.split = TextSplitter(tokenizer, config["max_tokens"])
        self._tokenizer = tokenizer

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the arguments. Tables and caches are built again from those."""
        return type(self), (self.config, self._tokenizer, self.schema)

    def __copy__(self) -> "Processor":
        """Share the tables and caches, which `copy.copy` would build again through `__reduce__`."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def with_schema(self, schema: Schema) -> "Processor":
        """The same model's processor for another schema."""
        return type(self)(self.config, self._tokenizer, schema)

    def collate(self, examples: Sequence[Example]) -> Arrays:
        """A batch of examples as the arguments of the model's `forward`."""
        targets = {
            name: np.concatenate([example.targets[name] for example in examples])
            for name in examples[0].targets
        }
        return pack([text for example in examples for text in example.texts]) | targets

    @abstractmethod
    def schema_inputs(self) -> Arrays:
        """The arguments of the model's `encode_schema`."""

    @abstractmethod
    def training_examples(self, dialogues: Sequence[LabeledDialogue]) -> list[Example]:
        """Items whose targets are arguments of the model's `forward`."""


class TrackerProcessor(Processor):
    """The processor of a tracker. It holds no conversation, so one serves any number of them."""

    history_turns = 0
    history_characters: int | None = None  # how much of the end of an earlier utterance it reads
    reads_intents = False  # whether its outcomes have an intent and requested slots
    slots_interact = False  # whether a slot's value can depend on which others are tracked

    def __init__(self, config: Mapping[str, Any], tokenizer: Tokenizer, schema: Schema) -> None:
        if not schema.slots and not self.reads_intents:
            raise DSTError(
                f"the schema has no slots to fill, and a {config['model_type']} model reads no "
                f"intents; add a slot, or use the {default_model(has_schema=True)} model"
            )
        super().__init__(config, tokenizer, schema)

    def modulated_domains(self, step: Step) -> list[bool]:
        """For each domain of the schema, whether attention modulation applies at this step.

        It does if the turn is about that domain, and the model has not been trained on it.
        """
        new = set(step.domains or ()).difference(self.config["trained_domains"])
        return [domain in new for domain in self.schema.domains]

    def run(self, backend: Backend, inputs: Arrays, steps: Iterable[Step]) -> Arrays:
        """Call the model's `step`, asking for attention weights if any of `steps` wants them."""
        asked = any(step.output_attentions for step in steps)
        return backend.run(
            "step", inputs | ({"output_attentions": np.array(True)} if asked else {})
        )

    def attentions(self, tokens: Tokens, output: Arrays, row: int) -> Attentions | None:
        """The attention weights in one row of the model's output, if it has any."""
        if "attentions" not in output:
            return None
        weights = output["attentions"][row, :, : len(tokens)].tolist()
        return Attentions(
            self.split.names(tokens), dict(zip(self.schema.keys, weights, strict=True))
        )

    def confidence(self, probability: float) -> float:
        """Turn the model's probability for a change into a confidence, by the calibration curve."""
        if curve := self.config.get("calibration"):
            probability = float(np.interp(probability, *curve))
        return round(min(float(probability), 1.0), 3)

    def encoder_inputs(self, turn: Turn) -> Arrays | None:
        """The padded `input_ids`, `token_type_ids` and `attention_mask` that a step encodes.

        A method whose encoder reads the exchange alone returns them, and the benchmark then times
        the bare encoder beside the whole step. Any other method returns None.
        """
        return None

    def initial_arrays(self) -> Arrays:
        """What the model carries into a conversation's first turn."""
        return {}

    def assign(self, memory: Memory, key: str, value: str | None) -> Memory:
        """Update the memory after the application has set a slot, or cleared it with None.

        By default nothing changes, which suits a model that derives its state from the text alone.
        The application's value then stands until the model's own value for that slot changes.
        """
        return memory

    def carried_over(self, backend: Backend, memory: Memory) -> Memory:
        """Prepare a saved memory that other weights, or other slots, have made.

        It has what the caller saw, but no `state` of the model's own and only the initial arrays.
        By default the model is told each value as if the application had set it.
        """
        told = Memory(arrays=memory.arrays)
        for key, value in memory.normalized.items():
            told = self.assign(told, key, value)
        return replace(memory, state=told.state, arrays=told.arrays)

    @abstractmethod
    def step(self, backend: Backend, steps: Sequence[Step]) -> list[Outcome]:
        """Advance independent conversations by one turn, in as many backend calls as it takes."""

    @abstractmethod
    def examples(self, labeled: LabeledDialogue) -> list[Example]:
        """The training items of one dialogue."""

    def training_examples(self, dialogues: Sequence[LabeledDialogue]) -> list[Example]:
        return [example for labeled in dialogues for example in self.examples(labeled)]
