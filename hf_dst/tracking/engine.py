"""Advance a batch of conversations by one turn.

Live steps, batches, validation and evaluation all go through `Engine.advance`, so they agree.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from hf_dst.core.dialogue import Dialogue
from hf_dst.core.errors import DSTError, located, suggest
from hf_dst.core.prediction import AttendedPrediction, Change, Item, ListChange, Prediction
from hf_dst.core.schema import Slot
from hf_dst.core.state import DONTCARE, ITEM_SEPARATOR, parse_value, updated
from hf_dst.data.labels import standard_label
from hf_dst.models.domain_detector import DomainDetector
from hf_dst.models.processing import Backend, Memory, Outcome, Step, TrackerProcessor
from hf_dst.tracking.whole_values import with_time, with_whole_value
from hf_dst.values import moments
from hf_dst.values.conversions import as_text

if TYPE_CHECKING:
    from hf_dst.tracking.normalizer import Normalizer

# A dialogue to replay, and the domains that each of its turns is about, if those are known.
Script = tuple[Dialogue, Sequence[frozenset[str]] | None]
Tracked = list[tuple[Prediction, Memory]]


def _given_items(slot: Slot, given: object) -> list[str]:
    """Check what the application gives for a slot, and return it as texts, if it has any."""
    if isinstance(given, str) and slot.multiple and given.lower() not in slot.spellings:
        given = given.split(ITEM_SEPARATOR)
    if isinstance(given, set | frozenset):
        given = sorted(given, key=str)
    if isinstance(given, list | tuple) and not slot.multiple:
        raise DSTError("holds one value, and this is a list; give one, or make the slot 'multiple'")
    texts = [as_text(one, slot) for one in (given if isinstance(given, list | tuple) else [given])]
    values = list(dict.fromkeys(standard_label(slot, text) for text in texts if text))
    for value in values:
        if slot.closed and value not in (DONTCARE, *slot.values):
            raise DSTError(f"{value!r} is not one of its values; {suggest(value, slot.values)}")
    if DONTCARE in values and len(values) > 1:
        raise DSTError("dontcare is among other items; give it alone")
    return values


def _with_items(
    items: Mapping[str, tuple[Item, ...]], changes: Iterable[Change]
) -> dict[str, tuple[Item, ...]]:
    """Return the items of a state's list values after some changes."""
    changed = {c.slot: c.items if isinstance(c, ListChange) and c.value else () for c in changes}
    return {key: listed for key, listed in {**items, **changed}.items() if listed}


def _is_single_value(change: Change) -> bool:
    """Whether a change sets a value that is not a list."""
    return bool(change.value) and not isinstance(change, ListChange)


class Engine:
    """Joins a processor, a backend and an optional value normaliser into a tracker.

    It holds no conversation: each one is a `Memory` that is passed in, and a new one is returned.
    """

    def __init__(
        self, processor: TrackerProcessor, backend: Backend, normalizer: "Normalizer | None"
    ) -> None:
        self.processor = processor
        self.backend = backend
        self.normalizer = normalizer
        self._detector = None
        config, schema = processor.config, processor.schema
        self.intents = {intent.key: intent for intent in schema.intents}
        self._slots = {slot.key: slot for slot in schema.slots}
        if config["modulation_beta"] != 1 and set(schema.domains) - set(config["trained_domains"]):
            self._detector = DomainDetector(schema)

    @cached_property
    def identity(self) -> dict[str, str | None]:
        """The fingerprints of the weights and the schema, which a saved conversation records."""
        return {
            "model": self.backend.fingerprint,
            "schema": self.processor.schema.fingerprint,
            "normalizer": self.normalizer.fingerprint if self.normalizer else None,
        }

    @cached_property
    def layout(self) -> str:
        """A fingerprint of the slots and their order, which a conversation's arrays depend on."""
        schema = self.processor.schema
        return hashlib.sha256(json.dumps([schema.keys, schema.domains]).encode()).hexdigest()[:16]

    def intent_name(self, key: str | None) -> str | None:
        """Return the name by which callers know the intent that has this key."""
        return None if key is None else self.processor.schema.intent_name(self.intents[key])

    def begin(self) -> Memory:
        """Return the memory of a conversation that has had no turn."""
        return Memory(arrays=self.processor.initial_arrays())

    def checked_domains(self, domains: Iterable[str] | None) -> frozenset[str] | None:
        """Return the domains that a caller names, and refuse any that the schema lacks."""
        if domains is None:
            return None
        about = frozenset([domains] if isinstance(domains, str) else domains)
        for domain in about:
            if domain not in (known := self.processor.schema.domains):
                raise DSTError(f"unknown domain {domain!r}; {suggest(str(domain), known)}")
        return about

    def assign(self, memory: Memory, name: str, given: object) -> Memory:
        """Set a slot as the application says, or clear it where the value is empty."""
        slot = self.processor.schema.slot(name)
        with located(f"slot {slot.key!r}"):
            texts = _given_items(slot, given)
            value = parse_value(ITEM_SEPARATOR.join(texts)) or None
        items = tuple(map(Item, texts)) if slot.multiple and value != DONTCARE else ()
        return replace(
            self.processor.assign(memory, slot.key, value),
            normalized=updated(memory.normalized, {slot.key: value}),
            items=_with_items(memory.items, [ListChange(slot.key, value, 1.0, items=items)]),
        )

    def _with_whole_values(self, step: Step, outcome: Outcome) -> Outcome:
        """Widen each span of this turn that cuts a value in two, such as "1" in "$1,200"."""
        changes, evidence = [], dict(outcome.evidence)
        for change in outcome.changes:
            at, slot = change.evidence, self._slots[change.slot]
            if at and at.turn == step.memory.turns and _is_single_value(change):
                text = getattr(step.turn, at.speaker)
                if not self.processor.history_turns:  # re-reading earlier turns would undo it
                    change = with_whole_value(change, slot, text)
                if slot.format == moments.FORMAT:
                    change = with_time(change, text)
                if change.evidence and change.evidence != at:
                    evidence[change.slot] = change.evidence
            changes.append(change)
        return replace(outcome, changes=changes, evidence=evidence)

    def _with_domains(self, step: Step) -> Step:
        """Guess what a turn is about, if attention modulation needs that and nobody has said."""
        if self._detector is None or step.domains is not None:
            return step
        return replace(step, domains=self._detector(step.turn, step.memory.domains))

    def _changes(self, steps: Sequence[Step], outcomes: list[Outcome]) -> Iterator[list[Change]]:
        """Normalise all new values in one batch, and yield what each outcome then still changes."""
        pairs = [
            (c.slot, c.value or "")
            for outcome in outcomes
            for c in outcome.changes
            if _is_single_value(c)
        ]
        values = iter(self.normalizer.many(pairs) if self.normalizer else [v for _, v in pairs])
        for step, outcome in zip(steps, outcomes, strict=True):
            proposed = [
                replace(c, value=next(values)) if _is_single_value(c) else c
                for c in outcome.changes
            ]
            yield [c for c in proposed if c.value != step.memory.normalized.get(c.slot)]

    def advance(self, ids: Sequence[str], steps: Sequence[Step]) -> list[tuple[Prediction, Memory]]:
        """Track one exchange of each conversation, and return its prediction and next memory."""
        results: list[tuple[Prediction, Memory]] = []
        kept = self.processor.history_turns
        steps = list(map(self._with_domains, steps))
        outcomes = self.processor.step(self.backend, steps)
        outcomes = list(map(self._with_whole_values, steps, outcomes))
        changed = self._changes(steps, outcomes)
        for name, step, outcome, changes in zip(ids, steps, outcomes, changed, strict=True):
            before = step.memory
            after = Memory(
                turns=before.turns + 1,
                state=updated(before.state, {c.slot: c.value for c in outcome.changes}),
                normalized=updated(before.normalized, {c.slot: c.value for c in changes}),
                history=(*before.history, step.turn)[-kept:] if kept else (),
                arrays=outcome.arrays,
                evidence=outcome.evidence,
                offers=outcome.offers,
                domains=step.domains or frozenset(),
                intent=outcome.intent or before.intent,
                off_topic=self.processor.reads_intents and outcome.intent is None,
                items=_with_items(before.items, changes),
                mentions=outcome.mentions,
            )
            fields = name, before.turns, dict(after.normalized), changes
            acts: dict[str, Any] = {}
            if self.processor.reads_intents:
                acts["intent"] = self.intent_name(outcome.intent)
                acts["requested"] = list(outcome.requested or ())
            if step.output_attentions and outcome.attentions:
                results.append((AttendedPrediction(*fields, outcome.attentions, **acts), after))
            else:
                results.append((Prediction(*fields, **acts), after))
        return results

    def replay(self, scripts: Iterable[Script], batch_size: int) -> Iterator[list[Prediction]]:
        """Track whole dialogues, `batch_size` at a time, and yield the predictions of each."""
        for turns in self.replay_with_memories(scripts, batch_size):
            yield [prediction for prediction, _ in turns]

    def replay_with_memories(self, scripts: Iterable[Script], batch_size: int) -> Iterator[Tracked]:
        """Like `replay`, but each prediction comes with the memory after its turn."""
        if batch_size < 1:
            raise DSTError(f"the batch size is {batch_size}; make it 1 or more")
        waiting = iter(scripts)
        while batch := list(islice(waiting, batch_size)):
            yield from self._replay(batch)

    def _replay(self, batch: list[Script]) -> list[Tracked]:
        memories = [self.begin() for _ in batch]
        tracked: list[Tracked] = [[] for _ in batch]
        for turn in range(max(len(dialogue.turns) for dialogue, _ in batch)):
            live = {i: script for i, script in enumerate(batch) if turn < len(script[0].turns)}
            steps = [
                Step(memories[i], dialogue.turns[turn], domains[turn] if domains else None)
                for i, (dialogue, domains) in live.items()
            ]
            results = self.advance([dialogue.id for dialogue, _ in live.values()], steps)
            for i, (prediction, memory) in zip(live, results, strict=True):
                tracked[i].append((prediction, memory))
                memories[i] = memory
        return tracked
