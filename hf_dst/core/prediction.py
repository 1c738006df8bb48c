"""What a tracker says about one turn."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from hf_dst.core.state import State

Speaker = Literal["system", "user"]


@dataclass(frozen=True)
class Evidence:
    """Character offsets into an utterance as it was given."""

    turn: int
    speaker: Speaker
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Change:
    """A slot's new value, or its removal where `value` is None."""

    slot: str
    value: str | None
    confidence: float
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Prediction:
    """The state after user turn `turn`, counted from 0, and what that turn changed."""

    id: str
    turn: int
    state: State
    changes: list[Change]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Attentions:
    """For each slot, a weight a token. They are means over heads, and add up to 1."""

    tokens: list[str]
    weights: dict[str, list[float]]


@dataclass(frozen=True)
class AttendedPrediction(Prediction):
    attentions: Attentions
