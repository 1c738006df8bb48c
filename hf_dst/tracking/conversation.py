"""One live conversation, and its saved form."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from hf_dst.core.dialogue import Turn
from hf_dst.core.errors import DSTError, first_line
from hf_dst.core.files import check_version
from hf_dst.core.prediction import Evidence, Prediction
from hf_dst.core.state import State, parse_state
from hf_dst.models.processing import Memory, Step
from hf_dst.tracking.engine import Engine

FORMAT_VERSION = 1
_EVIDENCE = TypeAdapter(dict[str, Evidence])
# Each earlier bundled model's fingerprint, and that of the one that now goes on from its states.
_SUCCESSORS = {
    "77b06e5d5fa518eefd14a949c2130d5ee6e728e7a0b98ebb72295120b31d368c": (
        "3443033ee74ab5de40dce93b6134d23e424a01e4ce48df1371ac73a35e3ef7e1"
    ),
}


class Conversation:
    """Made by `Tracker.start` or `Tracker.resume`."""

    def __init__(self, engine: Engine, id: str, memory: Memory) -> None:
        self.id = id
        self._engine = engine
        self._memory = memory

    @property
    def state(self) -> State:
        return dict(self._memory.normalized)

    def step(
        self,
        user: str,
        system: str = "",
        *,
        domains: Iterable[str] | None = None,
        output_attentions: bool = False,
    ) -> Prediction:
        """Track one exchange. `system` is what the system said before `user`.

        `domains` says what the turn is about, which only attention modulation reads; by default
        it is guessed from the schema. With `output_attentions`, the result also has `attentions`.
        """
        turn = Turn("" if system is None else system, user)
        step = Step(self._memory, turn, self._engine.checked_domains(domains), output_attentions)
        [(prediction, self._memory)] = self._engine.advance([self.id], [step])
        return prediction

    def set(self, slot: str, value: str | int | float | bool) -> None:
        """Give a slot a value that the application knows. The user can still change it."""
        self._memory = self._engine.assign(self._memory, slot, value)

    def clear(self, slot: str) -> None:
        """Empty a slot, until the conversation fills it again."""
        self._memory = self._engine.assign(self._memory, slot, None)

    def to_dict(self) -> dict[str, Any]:
        """The conversation in plain JSON types, for `Tracker.resume`."""
        return {
            "format_version": FORMAT_VERSION,
            **self._engine.identity,
            "id": self.id,
            "turns": self._memory.turns,
            "state": self.state,
            "unnormalized": dict(self._memory.state),
            "history": [asdict(turn) for turn in self._memory.history],
            "arrays": {name: array.tolist() for name, array in self._memory.arrays.items()},
            "evidence": {slot: asdict(at) for slot, at in self._memory.evidence.items()},
            "offers": {slot: asdict(at) for slot, at in self._memory.offers.items()},
            "domains": sorted(self._memory.domains),
        }


def _migrated(engine: Engine, saved: Mapping[str, Any]) -> Mapping[str, Any]:
    """An earlier bundled model's conversation as the present one's; it has no topic yet."""
    model, arrays = engine.identity["model"], saved.get("arrays")
    if _SUCCESSORS.get(str(saved.get("model"))) != model or not isinstance(arrays, Mapping):
        return saved
    topic = engine.begin().arrays.get("topic")
    return {**saved, "model": model, "arrays": {**arrays, "topic": topic}}


def restore(engine: Engine, saved: Mapping[str, Any]) -> Conversation:
    remedy = "pass what `to_dict` returned, unchanged"
    if not isinstance(saved, Mapping) or "format_version" not in saved:
        raise DSTError(f"this is not a saved conversation; {remedy}")
    check_version(saved, FORMAT_VERSION, "conversation")
    saved = _migrated(engine, saved)
    for part, fingerprint in engine.identity.items():
        if saved.get(part) != fingerprint:
            raise DSTError(
                f"the conversation was saved with another {part}; "
                "resume it with that one, or replay its turns in a new conversation"
            )
    try:
        arrays = {
            name: np.array(saved["arrays"][name], dtype=blank.dtype).reshape(blank.shape)
            for name, blank in engine.begin().arrays.items()
        }
        history = tuple(Turn(**turn) for turn in saved["history"])
        states = parse_state(saved["unnormalized"]), parse_state(saved["state"])
        evidence, offers = (
            _EVIDENCE.validate_python(saved.get(part, {})) for part in ("evidence", "offers")
        )
        if unknown := {*states[0], *states[1], *evidence, *offers} - {
            *engine.processor.schema.keys
        }:
            raise DSTError(f"the schema has no slot {min(unknown)!r}")
        domains = engine.checked_domains(saved.get("domains")) or frozenset()
        memory = Memory(int(saved["turns"]), *states, history, arrays, evidence, offers, domains)
        return Conversation(engine, str(saved["id"]), memory)
    except (KeyError, TypeError, ValueError) as error:
        raise DSTError(f"the conversation is damaged ({first_line(error)}); {remedy}") from None
