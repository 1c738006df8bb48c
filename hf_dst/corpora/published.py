"""The dialogues of SGD, MultiWOZ 2.2 and WOZ 2.0, turned into our own form."""

from collections.abc import Iterator, Mapping
from typing import Any

from hf_dst.core.errors import DSTError

_SGD_BOOLEANS = {"True": "yes", "False": "no"}
_HEARD_CHARACTERS = 10_000


def _wordings(values: list[str], heard: str) -> list[str]:
    """The one said first comes first, so that training sees no change when another joins it."""
    ordered = sorted(values, key=lambda value: heard.find(value.lower()) % (len(heard) + 1))
    return [_SGD_BOOLEANS.get(value, value) for value in ordered]


def _sgd_turns(row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A service keeps its last state through the turns that have no frame for it."""
    services: dict[str, dict[str, list[str]]] = {}
    said: list[str] = []
    heard = ""
    for turn in row["turns"]:
        heard = f"{heard[-_HEARD_CHARACTERS:]}\n{turn['utterance']}".lower()
        if turn["speaker"].upper() != "USER":
            said.append(turn["utterance"])
            continue
        frames = [frame for frame in turn.get("frames", []) if "state" in frame]
        for frame in frames:
            name = frame["service"]
            services[name] = {
                f"{name}-{slot.removeprefix(f'{name}-')}": _wordings(values, heard)
                for slot, values in frame["state"]["slot_values"].items()
            }
        state = {slot: values for own in services.values() for slot, values in own.items()}
        label = state if services else None
        yield {"system": "\n".join(said), "user": turn["utterance"], "state": label}
        said = []


def _woz_turns(row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The state is the sum of the turns' labels. What the user requests is no part of it."""
    state: dict[str, str] = {}
    for turn in row["dialogue"]:
        told = ((slot.replace(" ", ""), value) for slot, value in turn["turn_label"])
        state = state | {f"restaurant-{slot}": value for slot, value in told if slot != "request"}
        yield {"system": turn["system_transcript"], "user": turn["transcript"], "state": state}


def _first_has(entries: Any, key: str) -> bool:
    first = entries[0] if isinstance(entries, list) and entries else None
    return isinstance(first, Mapping) and key in first


def from_published(row: Any) -> Any:
    """Any other row stays as it is."""
    if not isinstance(row, Mapping):
        return row
    try:
        if _first_has(row.get("turns"), "speaker"):
            return {"id": row.get("dialogue_id", row.get("id")), "turns": list(_sgd_turns(row))}
        if _first_has(row.get("dialogue"), "transcript"):
            return {"id": row.get("dialogue_idx"), "turns": list(_woz_turns(row))}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"lacks {error}" if isinstance(error, KeyError) else "has a field of another type"
        raise DSTError(
            f"looks like a dialogue of SGD or WOZ, but {cause}; "
            "restore it, or give each turn a 'system' and a 'user'"
        ) from None
    return row
