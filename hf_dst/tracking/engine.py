"""The one inference path: advance a batch of conversations by a turn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from hf_dst.core.prediction import Change, Prediction
from hf_dst.core.state import updated
from hf_dst.models.processing import Backend, Memory, Outcome, Step, TrackerProcessor

if TYPE_CHECKING:
    from hf_dst.tracking.normalizer import Normalizer


class Engine:
    def __init__(
        self, processor: TrackerProcessor, backend: Backend, normalizer: "Normalizer | None"
    ) -> None:
        self.processor = processor
        self.backend = backend
        self.normalizer = normalizer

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
            )
            results.append((Prediction(name, before.turns, dict(after.normalized), changes), after))
        return results
