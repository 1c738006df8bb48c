"""SAVN's processor, which builds a window of recent turns and reads values off its spans."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hf_dst.core.dialogue import LabeledDialogue, Support, Turn
from hf_dst.core.limits import MAX_TURN_TOKENS
from hf_dst.core.prediction import Change, Evidence, Speaker
from hf_dst.core.schema import Schema, as_words
from hf_dst.core.state import DONTCARE
from hf_dst.corpora.ontology import training_value
from hf_dst.models.processing import (
    IGNORED,
    PADDED_TOKENS,
    Backend,
    Example,
    Outcome,
    Step,
    TrackerProcessor,
)
from hf_dst.models.tokens import Arrays, Tokens, by_length, check_length, most_tokens, pack
from hf_dst.spans.keys import whole_value
from hf_dst.values.types import value_type

GATE_NONE, GATE_DONTCARE, GATE_SPAN = range(3)  # the gate's classes
_WINDOW_TOKENS = 4 * MAX_TURN_TOKENS


@dataclass(frozen=True)
class Window:
    """The fixed candidates, then the utterances newest first, each as a segment of `tokens`."""

    tokens: Tokens
    texts: list[str]
    sources: list[tuple[int, Speaker] | None]  # turn and speaker; None for a candidate

    def text(self, first: int, last: int) -> tuple[str, Evidence | None]:
        """The text from one token to another, and as evidence too unless it is a candidate."""
        segment = self.tokens.segments[first]
        start, end = int(self.tokens.offsets[first, 0]), int(self.tokens.offsets[last, 1])
        text, source = self.texts[segment], self.sources[segment]
        if source is None:
            return text, None
        turn, speaker = source
        return text[start:end], Evidence(turn, speaker, start, end, text[start:end])

    def word(self, token: int) -> tuple[int, int]:
        """The first and the last token of the word that a token is part of."""
        segment = int(self.tokens.segments[token])
        start, end = self.tokens.offsets[token]
        for match in re.finditer(r"\w+", self.texts[segment]):
            if match.start() < end and start < match.end():
                return self.tokens.locate(segment, *match.span()) or (token, token)
        return token, token

    def find(self, value: str) -> tuple[int, int] | None:
        """The tokens of the value's newest mention, or else of its candidate."""
        pattern = whole_value(value)
        for segment in sorted(range(len(self.texts)), key=lambda i: self.sources[i] is None):
            if match := pattern.search(self.texts[segment]):
                return self.tokens.locate(segment, *match.span())
        return None


class SavnProcessor(TrackerProcessor):
    """Prepares the windows that `SavnModel` reads, and turns its gates and spans into changes."""

    def __init__(self, config: Mapping[str, Any], tokenizer: Tokenizer, schema: Schema) -> None:
        super().__init__(config, tokenizer, schema)
        self.history_turns = config["window"] - 1

    def schema_inputs(self) -> Arrays:
        slots = self.schema.slots
        texts = [self.split(f"{as_words(slot.domain)} {slot.words}") for slot in slots]
        domains = self.schema.domains
        return pack(texts) | {"domains": np.array([domains.index(s.domain) for s in slots])}

    def window(self, turns: Sequence[Turn], newest: int) -> Window:
        """The window over `turns`, of which the last is the dialogue's turn number `newest`.

        As in the paper, its oldest utterance is the user's, unless the system opened the dialogue.
        """
        texts = list(self.config["candidates"])
        sources: list[tuple[int, Speaker] | None] = [None] * len(texts)
        for age, turn in enumerate(reversed(turns)):
            texts.append(turn.user)
            sources.append((newest - age, "user"))
            if turn.system and (age < len(turns) - 1 or newest == age):
                texts.append(turn.system)
                sources.append((newest - age, "system"))
        parts = [(s[1] if s else "", text) for s, text in zip(sources, texts, strict=True)]
        return Window(self.split.marked(parts), texts, sources)

    def step(self, backend: Backend, steps: Sequence[Step]) -> list[Outcome]:
        most = min(MAX_TURN_TOKENS, _WINDOW_TOKENS // self.config["window"])
        for step in steps:  # a turn is limited, not a window, which its user could not shorten
            texts = step.turn.system, step.turn.user
            check_length(len(self.split(*texts)), most, max(texts, key=len))
        budget = min(PADDED_TOKENS, most_tokens(len(self.schema.slots)))
        windows = [self.window([*s.memory.history, s.turn], s.memory.turns) for s in steps]
        outcomes = {}
        for group in by_length([len(window.tokens) for window in windows], budget):
            inputs = pack([windows[i].tokens for i in group]) | {
                "segments": np.concatenate([windows[i].tokens.segments for i in group]),
                "modulated": np.array([self.modulated_domains(steps[i]) for i in group]),
            }
            output = self.run(backend, inputs, (steps[i] for i in group))
            for row, i in enumerate(group):
                found = {name: array[row].tolist() for name, array in output.items()}
                changes = self._changes(steps[i], windows[i], found)
                attentions = self.attentions(windows[i].tokens, output, row)
                outcomes[i] = Outcome(changes, attentions=attentions)
        return [outcomes[i] for i in range(len(steps))]

    def _changes(self, step: Step, window: Window, found: dict[str, list[Any]]) -> list[Change]:
        """The slots whose values differ from the state.

        Once some turns have left the window, a slot that it says nothing of keeps its value.
        """
        sees_all = step.memory.turns < self.config["window"]
        changes = []
        for column, key in enumerate(self.schema.keys):
            gate, first, last, attended = (
                found[name][column] for name in ("gates", "firsts", "lasts", "attended")
            )
            value, evidence = (DONTCARE if gate == GATE_DONTCARE else None), None
            if gate == GATE_SPAN and first >= 0:
                text, evidence = window.text(first, last)
                value = text.strip().lower() or None
            if value and not evidence and attended >= 0:
                evidence = window.text(*window.word(attended))[1]
            if (value or sees_all) and value != step.memory.state.get(key):
                confidence = self.confidence(found["confidences"][column])
                changes.append(Change(key, value, confidence, evidence if value else None))
        return changes

    def _mention(self, window: Window, update: Support) -> tuple[int, int] | None:
        """The tokens of an update's supporting span, or else of a literal mention of its value."""
        said = update.evidence
        if self.config["targets"] == "sp" and said and (said.turn, said.speaker) in window.sources:
            segment = window.sources.index((said.turn, said.speaker))
            return window.tokens.locate(segment, said.start, said.end)
        return window.find(training_value(update.value or ""))

    def _targets(self, window: Window, latest: Mapping[str, Support]) -> Arrays:
        """The targets of `forward` for one window, given each slot's latest update inside it."""
        gates = np.full(len(self.schema.slots), GATE_NONE)
        spans = np.full((len(gates), 2), IGNORED)
        mentions = np.zeros_like(spans)
        for column, slot in enumerate(self.schema.slots):
            if not ((update := latest.get(slot.key)) and update.value):
                continue
            span, value = self._mention(window, update), training_value(update.value)
            is_said = span and window.sources[window.tokens.segments[span[0]]]
            mentions[column] = span if is_said else IGNORED
            if value_type(slot.type).is_boolean and value in self.config["candidates"]:
                span = window.tokens.locate(self.config["candidates"].index(value), 0, len(value))
            gates[column] = GATE_DONTCARE if value == DONTCARE else GATE_SPAN
            if value != DONTCARE:
                spans[column] = span or IGNORED
        return {"gates": gates[None], "spans": spans[None], "mentions": mentions[None]}

    def examples(self, labeled: LabeledDialogue) -> list[Example]:
        """One example for each turn. A slot's label is its latest update inside the window."""
        examples = []
        for turn in range(len(labeled.labels)):
            inside = slice(max(0, turn - self.history_turns), turn + 1)
            window = self.window(labeled.dialogue.turns[inside], turn)
            latest = {span.slot: span for label in labeled.labels[inside] for span in label.spans}
            examples.append(Example([window.tokens], self._targets(window, latest)))
        return examples
