"""The one inference path: advance a batch of conversations by a turn."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from hf_dst.core.dialogue import Dialogue
from hf_dst.core.domains import DomainDetector
from hf_dst.core.errors import DSTError, located, suggest
from hf_dst.core.prediction import AttendedPrediction, Change, Prediction
from hf_dst.core.state import DONTCARE, parse_value, updated
from hf_dst.corpora.labels import standard_label
from hf_dst.models.processing import Backend, Memory, Outcome, Step, TrackerProcessor

if TYPE_CHECKING:
    from hf_dst.tracking.normalizer import Normalizer

Script = tuple[Dialogue, Sequence[frozenset[str]] | None]  # and each turn's domains, if known


class Engine:
    def __init__(
        self, processor: TrackerProcessor, backend: Backend, normalizer: "Normalizer | None"
    ) -> None:
        self.processor = processor
        self.backend = backend
        self.normalizer = normalizer
        self._detector = None
        config, schema = processor.config, processor.schema
        if config["modulation_beta"] != 1 and set(schema.domains) - set(config["trained_domains"]):
            self._detector = DomainDetector(schema)

    @cached_property
    def identity(self) -> dict[str, str | None]:
        """What a saved conversation depends on."""
        return {
            "model": self.backend.fingerprint,
            "schema": self.processor.schema.fingerprint,
            "normalizer": self.normalizer.fingerprint if self.normalizer else None,
        }

    def begin(self) -> Memory:
        return Memory(arrays=self.processor.initial_arrays())

    def checked_domains(self, domains: Iterable[str] | None) -> frozenset[str] | None:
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
            text = parse_value(given)
            value = standard_label(slot, text) if text else None
            if slot.closed and value not in (None, DONTCARE, *slot.values):
                raise DSTError(f"{text!r} is not one of its values; {suggest(text, slot.values)}")
        memory = self.processor.assign(memory, slot.key, value)
        return replace(memory, normalized=updated(memory.normalized, {slot.key: value}))

    def _with_domains(self, step: Step) -> Step:
        if self._detector is None or step.domains is not None:
            return step
        return replace(step, domains=self._detector(step.turn, step.memory.domains))

    def _changes(self, steps: Sequence[Step], outcomes: list[Outcome]) -> Iterator[list[Change]]:
        """What each outcome changes, once all of their values are normalised in one batch."""
        pairs = [(c.slot, c.value) for outcome in outcomes for c in outcome.changes if c.value]
        values = iter(self.normalizer.many(pairs) if self.normalizer else [v for _, v in pairs])
        for step, outcome in zip(steps, outcomes, strict=True):
            proposed = [replace(c, value=next(values)) if c.value else c for c in outcome.changes]
            yield [c for c in proposed if c.value != step.memory.normalized.get(c.slot)]

    def advance(self, ids: Sequence[str], steps: Sequence[Step]) -> list[tuple[Prediction, Memory]]:
        results = []
        kept = self.processor.history_turns
        steps = list(map(self._with_domains, steps))
        outcomes = self.processor.step(self.backend, steps)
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
            )
            told = name, before.turns, dict(after.normalized), changes
            shown = outcome.attentions if step.output_attentions else None
            results.append(
                (AttendedPrediction(*told, shown) if shown else Prediction(*told), after)
            )
        return results

    def replay(self, scripts: Iterable[Script], batch_size: int) -> Iterator[list[Prediction]]:
        """Advance whole dialogues, `batch_size` at a time."""
        if batch_size < 1:
            raise DSTError(f"the batch size is {batch_size}; make it 1 or more")
        waiting = iter(scripts)
        while batch := list(islice(waiting, batch_size)):
            yield from self._replay(batch)

    def _replay(self, batch: list[Script]) -> list[list[Prediction]]:
        memories = [self.begin() for _ in batch]
        predictions: list[list[Prediction]] = [[] for _ in batch]
        for turn in range(max(len(dialogue.turns) for dialogue, _ in batch)):
            live = {i: script for i, script in enumerate(batch) if turn < len(script[0].turns)}
            steps = [
                Step(memories[i], dialogue.turns[turn], domains[turn] if domains else None)
                for i, (dialogue, domains) in live.items()
            ]
            results = self.advance([dialogue.id for dialogue, _ in live.values()], steps)
            for i, (prediction, memory) in zip(live, results, strict=True):
                predictions[i].append(prediction)
                memories[i] = memory
        return predictions
