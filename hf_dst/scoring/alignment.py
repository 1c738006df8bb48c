"""Pair each labelled turn with exactly one prediction."""

from collections.abc import Iterable, Mapping
from typing import Any

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.errors import DSTError, located
from hf_dst.core.parsing import fields, parse_labeled
from hf_dst.core.prediction import Prediction
from hf_dst.core.state import State, parse_state, parse_value

States = dict[tuple[str, int], State]  # by dialogue id and turn
Pairs = list[tuple[State, State]]  # one dialogue's predicted and labelled states


def _turns(row: Any, position: int) -> list[tuple[str, int, State]]:
    if isinstance(row, Prediction):
        return [(row.id, row.turn, row.state)]
    if not isinstance(row, LabeledDialogue):
        entry = fields(row, "a prediction")
        if "turns" not in entry and "messages" not in entry:
            for key in ("id", "turn", "state"):
                if entry.get(key) is None:
                    raise DSTError(f"has no {key!r}; each turn needs 'id', 'turn' and 'state'")
            turn = parse_value(entry["turn"])
            if not turn.isdecimal():
                raise DSTError(f"'turn' is {turn!r}; count user turns from 0")
            return [(parse_value(entry["id"]), int(turn), parse_state(entry["state"]))]
        row = parse_labeled(row, str(position))
    return [(row.id, turn, label.state) for turn, label in enumerate(row.labels)]


def _lower(state: Mapping[str, str]) -> State:
    lowered = {slot.lower(): value.lower() for slot, value in state.items()}
    if len(lowered) < len(state):
        raise DSTError("two slots differ only in letter case; keep one")
    return lowered


def collect(rows: Iterable[tuple[str, Any]]) -> States:
    """Lower-case states from placed rows, each of one turn or of a whole labelled dialogue."""
    states: States = {}
    for position, (place, row) in enumerate(rows):
        with located(place):
            for name, turn, state in _turns(row, position):
                if (name, turn) in states:
                    raise DSTError(f"turn {turn} of {name!r} is repeated; give each turn once")
                states[name, turn] = _lower(state)
    return states


def align(predicted: States, gold: States) -> list[Pairs]:
    """Dialogues in order of id, so that scores do not depend on the order of rows."""
    if not gold:
        raise DSTError("the labels have no turns; give at least one labelled dialogue")
    if unknown := [key for key in predicted if key not in gold]:
        raise DSTError(
            f"turn {unknown[0][1]} of {unknown[0][0]!r} is not in the labels ({len(unknown):,} "
            "such turns); check the split, count turns from 0, and give ids without '.json'"
        )
    if missing := [key for key in gold if key not in predicted]:
        raise DSTError(
            f"turn {missing[0][1]} of {missing[0][0]!r} has no prediction ({len(missing):,} such "
            "turns); predict every turn, with {} for an empty state"
        )
    dialogues: dict[str, Pairs] = {}
    for key in sorted(gold):
        # Many trackers spell an empty slot out. Where the label is that very word, it is a value.
        state = {
            slot: value
            for slot, value in predicted[key].items()
            if value not in ("none", "not mentioned") or gold[key].get(slot) == value
        }
        dialogues.setdefault(key[0], []).append((state, gold[key]))
    return list(dialogues.values())
