"""Prepare an exchange for the streaming model, and turn its operations into changes of state."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hf_dst.core.dialogue import LabeledDialogue, Turn
from hf_dst.core.prediction import Attentions, Change, Evidence
from hf_dst.core.schema import Schema, Slot, as_words
from hf_dst.core.state import DONTCARE, updated
from hf_dst.models.processing import Backend, Example, Memory, Outcome, Step, TrackerProcessor
from hf_dst.models.streaming import codes, resuming
from hf_dst.models.streaming.codes import CLEAR, COPY, INDIFFERENT, KEEP, NEVER, OLD, PICK, SPAN
from hf_dst.models.streaming.cues import Cues
from hf_dst.models.streaming.exchange import Exchange, pad
from hf_dst.models.streaming.lexicon import Lexicon
from hf_dst.models.streaming.targets import Targets, choices
from hf_dst.models.tokens import Array, Arrays, by_length, most_tokens
from hf_dst.values.types import type_words, value_type

_PART_TOKENS = 64  # only this many tokens of a description or a value are embedded
_SAMPLED_VALUES = 16  # how many of its known values describe a slot
_GROUP_TOKENS, _GROUP_PADDING = 4096, 96  # tokens in one call of the model, and padding among them
_OLDER = np.array([*range(1, OLD + 1), OLD, NEVER])  # what each age becomes a turn later
_SURE_SPAN = 0.5  # a less probable span is not given as evidence; the whole utterance is
_RULED_OUT = 1e-4  # a source of a copy that is less probable stays so, whatever a slot points at

Result = tuple[str | None, Evidence | None, float]  # a value, its evidence and its probability


def _parts(slot: Slot, is_anonymous: bool) -> list[str]:
    """Return the texts that describe a slot, in the order of `codes.SLOT_PARTS`."""
    sample = slot.values[:: -(-len(slot.values) // _SAMPLED_VALUES) or 1]
    kind = type_words(slot.type)
    if is_anonymous:
        return ["", slot.words, "", kind, ""]
    return [as_words(slot.domain), slot.words, slot.description, kind, " ".join(sample)]


def _kind(slot: Slot) -> str:
    """Slots of one kind can copy each other's values. Names and locations are one kind."""
    return "" if value_type(slot.type).is_name_like else slot.type


class StreamingProcessor(TrackerProcessor):
    """The processor of `StreamingModel`. A slot's column is its index in the schema."""

    slots_interact = True

    def __init__(self, config: Mapping[str, Any], tokenizer: Tokenizer, schema: Schema) -> None:
        super().__init__(config, tokenizer, schema)
        self.lexicon = Lexicon(schema, config["match_threshold"])
        self._keys, self._domains = schema.keys, schema.domains
        self._columns = {key: column for column, key in enumerate(self._keys)}
        self._types = [value_type(slot.type) for slot in schema.slots]
        # The domain of each source of a copy: first the slots' values, then their offers.
        self._source_domains = np.tile([as_words(slot.domain).lower() for slot in schema.slots], 2)
        self._targets = Targets(schema, self.lexicon, config.get("trust_offers", False))
        self._cues = Cues(schema) if config.get("word_cues") else None  # an export may lack the key

    def _bags(self, rows: Sequence[Sequence[str]]) -> Array:  # [rows, texts, tokens]
        """Return the token ids of rows of texts, padded with -1."""
        words = [[self.split.words(text.lower(), 0)[:_PART_TOKENS] for text in row] for row in rows]
        ids = [[[token for token, *_ in text] for text in row] for row in words]
        longest = max((len(bag) for row in ids for bag in row), default=0)
        bags = np.full((len(rows), max(1, *map(len, rows)), max(1, longest)), -1, np.int64)
        for row, texts in enumerate(ids):
            for column, bag in enumerate(texts):
                bags[row, column, : len(bag)] = bag
        return bags

    def schema_inputs(self) -> Arrays:
        slots = self.schema.slots
        domains = np.array([slot.domain for slot in slots])
        kinds = np.array(list(map(_kind, slots)))
        part_ids = self._bags([_parts(s, self.config.get("anonymous_slots", False)) for s in slots])
        return {
            "part_ids": part_ids,
            "choice_ids": self._bags(list(map(choices, slots))),
            "relations": np.int64(codes.SAME_DOMAIN) * (domains[:, None] == domains)
            + np.int64(codes.SAME_KIND) * (kinds[:, None] == kinds),
        }

    def initial_arrays(self) -> Arrays:
        return {
            "slots": np.zeros((len(self._keys), self.config["head_size"]), np.float32),
            "ages": np.full((2, len(self._keys)), NEVER),  # of the value, and of the offer
            **({"topic": np.zeros(len(self.schema.domains), np.int64)} if self._cues else {}),
        }

    def assign(self, memory: Memory, key: str, value: str | None) -> Memory:
        """Set a slot and erase its memory, so that no earlier turn brings the old value back."""
        slots, ages = memory.arrays["slots"].copy(), memory.arrays["ages"].copy()
        column = self._columns[key]
        slots[column], ages[:, column] = 0, (0, NEVER)
        return replace(
            memory,
            state=updated(memory.state, {key: value}),
            arrays=memory.arrays | {"slots": slots, "ages": ages},
            evidence={slot: at for slot, at in memory.evidence.items() if slot != key},
            offers={slot: at for slot, at in memory.offers.items() if slot != key},
        )

    def carried_over(self, backend: Backend, memory: Memory) -> Memory:
        """Rebuild the arrays by reading the conversation's evidence and offers again."""
        arrays = memory.arrays
        for turn in resuming.retold(memory):
            [outcome] = self.step(backend, [Step(Memory(arrays=arrays), turn)])
            arrays = outcome.arrays
        memory = replace(memory, state=memory.normalized)
        return replace(memory, arrays=arrays | {"ages": resuming.ages(memory, self._keys)})

    def exchange(self, turn: Turn, before: frozenset[str] = frozenset()) -> Exchange:
        """Tokenise a turn and mark its mentions and cues. `before` is the last turn's topic."""
        exchange = Exchange(turn, self.split, self.lexicon, len(self._keys))
        if self._cues:
            exchange.topic = self._cues.detector(turn, before)
            exchange.cues = self._cues(exchange)
        return exchange

    def encoder_inputs(self, turn: Turn) -> Arrays:
        return pad([self.exchange(turn)])

    def _topic(self, memory: Memory) -> frozenset[str]:
        if "topic" not in memory.arrays:
            return frozenset()
        return frozenset(compress(self._domains, memory.arrays["topic"].tolist()))

    def examples(self, labeled: LabeledDialogue) -> list[Example]:
        """Return the whole dialogue as one example, since its turns share a memory."""
        exchanges: list[Exchange] = []
        for turn in labeled.dialogue.turns:
            exchanges.append(self.exchange(turn, exchanges[-1].topic if exchanges else frozenset()))
        if not exchanges:
            return []
        return [Example([e.tokens for e in exchanges], self._targets(labeled, exchanges))]

    def inputs(self, steps: Sequence[Step], exchanges: Sequence[Exchange]) -> Arrays:
        """Return the arguments of `StreamingModel.step` for a batch."""
        held = np.zeros((len(steps), len(self._keys)), np.int64)
        modulated = np.zeros(held.shape, bool)
        for row, step in enumerate(steps):
            for key, value in step.memory.state.items():
                held[row, self._columns[key]] = codes.ANY if value == DONTCARE else codes.FILLED
            if step.domains:
                new = dict(zip(self.schema.domains, self.modulated_domains(step), strict=True))
                modulated[row] = [new[slot.domain] for slot in self.schema.slots]
        return pad(exchanges) | {
            "modulated": modulated,
            "held": held,
            "ages": np.array([step.memory.arrays["ages"] for step in steps], np.int64),
            "memory": np.array([step.memory.arrays["slots"] for step in steps]),
        }

    def step(self, backend: Backend, steps: Sequence[Step]) -> list[Outcome]:
        exchanges = [self.exchange(step.turn, self._topic(step.memory)) for step in steps]
        slots = len(self._keys)
        budget = min(_GROUP_TOKENS, most_tokens(slots)) if backend.takes_batches else 0
        costs = [len(e.tokens) + slots // 2 for e in exchanges]  # slots attend to each other too
        outcomes = {}
        for group in by_length(costs, budget, _GROUP_PADDING):
            inputs = self.inputs([steps[i] for i in group], [exchanges[i] for i in group])
            output = self.run(backend, inputs, (steps[i] for i in group))
            for row, i in enumerate(group):
                found = {name: array[row] for name, array in output.items()}
                attentions = self.attentions(exchanges[i].tokens, output, row)
                outcomes[i] = self._outcome(steps[i].memory, exchanges[i], found, attentions)
        return [outcomes[i] for i in range(len(steps))]

    def _steered(self, copies: Array, column: int, span: Evidence | None, trust: float) -> Array:
        """Favour the sources in the domain that a slot points at, as in "a taxi from the hotel".

        `trust` is the span's probability. Training teaches such pointers, as `Targets` explains.
        """
        if span is None or trust <= _SURE_SPAN:
            return copies
        is_named = self._source_domains == span.text.lower()
        if is_named[column] or copies[is_named].sum() < _RULED_OUT:
            return copies
        weighted = copies * np.where(is_named, trust, 1 - trust)
        return weighted / weighted.sum()

    def _copied(self, memory: Memory, column: int, probabilities: Array) -> Result:
        """Return the likeliest value to copy. Sources that give the same value are summed."""
        totals: dict[str, tuple[Evidence | None, float]] = {}
        for source in np.argsort(-probabilities)[:4].tolist():
            is_offer, key = source >= len(self._keys), self._keys[source % len(self._keys)]
            evidence = (memory.offers if is_offer else memory.evidence).get(key)
            text = memory.state.get(key)
            if is_offer:
                text = self.lexicon.resolve(self._columns[key], evidence.text) if evidence else None
            if text and text != DONTCARE and (value := self.lexicon.resolve(column, text)):
                evidence, total = totals.get(value, (evidence, 0.0))
                totals[value] = evidence, total + float(probabilities[source])
        best = max(totals, key=lambda value: totals[value][1], default=None)
        return (best, *totals[best]) if best else (None, None, 0.0)

    def _result(self, memory: Memory, exchange: Exchange, found: Arrays, column: int) -> Result:
        """Decode the new value of a slot that does not KEEP its old one.

        A span, a pick and a copy can each propose a value. Where they agree, their probabilities
        are summed, and the value with the largest sum wins.
        """
        probabilities = found["probabilities"][column].tolist()
        pointers = found["pointers"][column]
        span, span_probability = exchange.best_span(memory.turns, pointers[0], pointers[1])
        words = span if span_probability > _SURE_SPAN else exchange.utterance(memory.turns)
        if (operation := found["operations"].item(column)) in (CLEAR, INDIFFERENT):
            return (DONTCARE if operation == INDIFFERENT else None), words, probabilities[operation]
        slot = self.schema.slots[column]
        spoken = self.lexicon.resolve(column, span.text) if span else None
        proposals: list[Result] = []
        if spoken and not self._types[column].is_boolean:
            proposals.append((spoken, span, probabilities[SPAN] * span_probability))
        if listed := choices(slot):
            pick = int(found["picks"][column, : len(listed)].argmax())
            probability = probabilities[PICK] + (0 if proposals else probabilities[SPAN])
            proposals.append(
                (listed[pick], words, probability * float(found["picks"][column, pick]))
            )
        if probabilities[COPY] > 0.01:
            copies = self._steered(found["copies"][column], column, span, span_probability)
            value, evidence, probability = self._copied(memory, column, copies)
            proposals += (
                [(value, evidence or words, probabilities[COPY] * probability)] if value else []
            )
        proposals.sort(key=lambda one: -one[2])
        totals = [(v, at, sum(p for own, _, p in proposals if own == v)) for v, at, _ in proposals]
        return max(totals, key=lambda one: one[2], default=(memory.state.get(slot.key), None, 0))

    def _outcome(
        self, memory: Memory, exchange: Exchange, found: Arrays, attentions: Attentions | None
    ) -> Outcome:
        """Decode the model's output for one conversation: its changes, then its new offers."""
        ages = _OLDER.take(memory.arrays["ages"])
        changes, evidence, offers = [], dict(memory.evidence), dict(memory.offers)
        for column, operation in enumerate(found["operations"].tolist()):
            if operation == KEEP:
                continue
            key = self._keys[column]
            value, at, probability = self._result(memory, exchange, found, column)
            is_offer = value and at and at.speaker == "system"
            is_name = self._types[column].is_entity
            if is_offer and is_name and probability < self.config["offer_threshold"]:
                continue
            if (value or "").lower() != memory.state.get(key, "").lower():
                changes.append(Change(key, value, self.confidence(probability), at))
                ages[0, column] = 0
                evidence.pop(key, None)
                evidence.update({key: at} if value and at else {})
        pointers = found["pointers"]
        for column, no_offer in enumerate(pointers[:, 2, 0].tolist()):
            if no_offer >= codes.NO_OFFER:
                continue
            offer, _ = exchange.best_span(memory.turns, pointers[column, 2], pointers[column, 3])
            if offer and offer.speaker == "system":
                offers[self._keys[column]], ages[1, column] = offer, 0
        arrays = {"slots": found["next_memory"], "ages": ages}
        if self._cues:
            arrays["topic"] = np.array([name in exchange.topic for name in self._domains], np.int64)
        return Outcome(changes, arrays, evidence, offers, attentions)
