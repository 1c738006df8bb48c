"""Save a conversation in plain JSON types, and check and restore what was saved.

Format version 1 had every field, even when it was empty. Version 2 leaves empty fields out, and
adds the intent, the items of lists, the values that were mentioned, and the date and region.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, StrictBool, StrictStr, ValidationError

from hf_dst.core.dialogue import Turn
from hf_dst.core.errors import DSTError, first_line
from hf_dst.core.files import check_version
from hf_dst.core.limits import MAX_UTTERANCE_CHARACTERS
from hf_dst.core.prediction import Evidence, Item
from hf_dst.core.state import ITEM_SEPARATOR, State, check_unicode, parse_state, parse_value
from hf_dst.models.processing import Memory
from hf_dst.models.tokens import Array
from hf_dst.tracking.engine import Engine
from hf_dst.tracking.releases import is_new_default, is_upgrade
from hf_dst.values.context import Context, checked_context

FORMAT_VERSION = 2
_PLAUSIBLE_VERSIONS = [*range(100), "1", "2"]  # anything else was not written by any release
_REMEDY = "pass what `to_dict` returned, unchanged"
_WRITTEN_WHEN_EMPTY = ("format_version", "model", "schema", "id", "turns", "state")
_REQUIRED_BY_VERSION = {1: ("unnormalized", "history", "arrays"), 2: ("now",)}
_LARGEST_ACTIVATION = 1e6


def _packed_item(item: Item) -> list[Any]:
    """An item as `[value, turn, start, end, speaker, text]`, which is much smaller than an object.

    The list ends early where the rest is the usual: the text is the value, and the system said it.
    An item that has no evidence is only `[value]`.
    """
    if (span := item.evidence) is None:
        return [item.value]
    packed = [item.value, span.turn, span.start, span.end, span.speaker, span.text]
    if span.text != item.value:
        return packed
    return packed[:4] if span.speaker == "system" else packed[:5]


def _unpacked_item(given: Any) -> Any:
    """Undo `_packed_item`. An item may also be given as an object."""
    if not isinstance(given, list):
        return given
    if len(given) == 1:
        return {"value": given[0]}
    if not 4 <= len(given) <= 6:
        raise ValueError("an item is not a value and its evidence")
    value, *rest = given
    span = dict(zip(("turn", "start", "end", "speaker", "text"), rest, strict=False))
    return {"value": value, "evidence": {"speaker": "system", "text": value} | span}


_Items = dict[str, tuple[Annotated[Item, BeforeValidator(_unpacked_item)], ...]]


class _Saved(BaseModel):
    """The fields of a saved conversation, with the types that they must have."""

    model: StrictStr
    schema_: StrictStr = Field(alias="schema")
    normalizer: StrictStr | None = None
    layout: StrictStr | None = None
    id: Any
    turns: Annotated[int, Field(ge=0, lt=2**31)]
    state: dict[str, Any]
    unnormalized: dict[str, Any] | None = None
    history: tuple[Turn, ...] = ()
    arrays: dict[str, Any] = {}
    evidence: dict[str, Evidence] = {}
    offers: dict[str, Evidence] = {}
    domains: list[StrictStr] = []
    intent: StrictStr | None = None
    off_topic: StrictBool = False
    items: _Items = {}
    mentions: _Items = {}
    now: StrictStr | None = None
    zone: StrictStr | None = None
    day_first: StrictBool | None = None
    region: StrictStr | None = None


def write(engine: Engine, id: str, memory: Memory, context: Context) -> dict[str, Any]:
    """Return a conversation in plain JSON types, without the fields that are empty."""
    limit = engine.processor.history_characters
    read_part = slice(-limit if limit else None, None)  # of each earlier utterance
    fields = {
        "format_version": FORMAT_VERSION,
        **engine.identity,
        "id": id,
        "turns": memory.turns,
        "state": dict(memory.normalized),
        "history": [
            {"system": turn.system[read_part], "user": turn.user[read_part]}
            for turn in memory.history
        ],
        "layout": engine.layout if memory.arrays else None,
        "arrays": {name: array.tolist() for name, array in memory.arrays.items()},
        "evidence": {key: asdict(evidence) for key, evidence in memory.evidence.items()},
        "offers": {key: asdict(evidence) for key, evidence in memory.offers.items()},
        "domains": sorted(memory.domains),
        "intent": memory.intent,
        "off_topic": memory.off_topic,
        "items": {key: list(map(_packed_item, items)) for key, items in memory.items.items()},
        "mentions": {key: list(map(_packed_item, items)) for key, items in memory.mentions.items()},
        "now": context.now.isoformat(),
        "zone": getattr(context.now.tzinfo, "key", None),
        "region": context.region,
    }
    saved = {name: value for name, value in fields.items() if value or name in _WRITTEN_WHEN_EMPTY}
    if memory.state != memory.normalized:
        saved["unnormalized"] = dict(memory.state)
    if context.day_first is not None:
        saved["day_first"] = context.day_first
    return saved


def _checked_array(name: str, given: Any, initial: Array) -> Array:
    """Return saved numbers with the shape and type of `initial`, if a model could have made them.

    Integer arrays hold flags or counts of turns, which never exceed their largest initial value.
    """
    array = np.array(given)
    is_integer = initial.dtype.kind in "iub"
    largest = int(initial.max(initial=1)) if is_integer else _LARGEST_ACTIVATION
    if array.dtype.kind not in "iuf" or array.size != initial.size:
        raise ValueError(f"the array {name!r} is not {initial.size} numbers")
    in_range = (array <= largest) & (array >= (0 if is_integer else -largest))
    if not in_range.all() or (is_integer and (array % 1).any()):
        raise ValueError(f"the array {name!r} has an impossible value")
    return array.astype(initial.dtype).reshape(initial.shape)


def _parsed_state(given: Mapping[str, Any], items: Mapping[str, tuple[Item, ...]]) -> State:
    """Read a saved state. The limit on a value's length applies to each item of a list."""
    lists = {
        key: text
        for key, text in given.items()
        if items.get(key) and text == ITEM_SEPARATOR.join(item.value for item in items[key])
    }
    state = parse_state({key: "list" if key in lists else text for key, text in given.items()})
    return {key: lists.get(key, text) for key, text in state.items()}


def _check_consistent(saved: _Saved, state: State) -> None:
    """Raise a `ValueError` if the fields contradict each other."""
    items = [item for some in (*saved.items.values(), *saved.mentions.values()) for item in some]
    spans = [*saved.evidence.values(), *saved.offers.values(), *(item.evidence for item in items)]
    for span in filter(None, spans):
        is_in_text = 0 <= span.start <= span.end <= MAX_UTTERANCE_CHARACTERS
        if not (0 <= span.turn < saved.turns and is_in_text):
            raise ValueError("evidence lies outside its turns")
        check_unicode(span.text)
    if len(saved.history) > saved.turns:
        raise ValueError("its history is longer than its turns")
    if not all(parse_value(item.value) for item in items):
        raise ValueError("an item is empty")
    for key, listed in saved.items.items():
        if ITEM_SEPARATOR.join(item.value for item in listed).split() != state.get(key, "").split():
            raise ValueError(f"the items of {key!r} are not its value")


def _restored_context(saved: _Saved) -> Context:
    now = datetime.fromisoformat(saved.now) if saved.now else None
    if now and saved.zone:
        try:
            now = now.astimezone(ZoneInfo(saved.zone))
        except ZoneInfoNotFoundError:
            raise ValueError(f"the time zone {saved.zone!r} is unknown") from None
    return checked_context(now, saved.day_first, saved.region)


def _restored_memory(engine: Engine, saved: _Saved, state: State, is_same_model: bool) -> Memory:
    """Rebuild a conversation's memory, leaving out what this engine's schema no longer has."""
    schema, initial = engine.processor.schema, engine.begin()
    keys, intents = set(schema.keys), {intent.key for intent in schema.intents}
    raw_state = state
    if saved.unnormalized is not None:
        raw_state = _parsed_state(saved.unnormalized, saved.items)
    is_same_schema = saved.schema_ == engine.identity["schema"]
    if is_same_schema:
        unknown = {*state, *raw_state, *saved.evidence, *saved.offers, *saved.mentions} - keys
        unknown |= set(saved.domains) - set(schema.domains)
        unknown |= {saved.intent} - intents if saved.intent else set()
        if unknown:
            raise ValueError(f"the schema has no {min(unknown)!r}")

    def of_known_slots(by_slot: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in by_slot.items() if key in keys}

    history_turns = engine.processor.history_turns
    memory = replace(
        initial,
        turns=saved.turns,
        normalized=state,
        history=saved.history[-history_turns:] if history_turns else (),
        evidence=of_known_slots(saved.evidence),
        offers=of_known_slots(saved.offers),
        domains=frozenset(saved.domains).intersection(schema.domains),
        intent=saved.intent if saved.intent in intents else None,
        off_topic=saved.off_topic,
        items={key: items for key, items in saved.items.items() if items},
        mentions=of_known_slots(saved.mentions),
    )
    if is_same_model and (is_same_schema or saved.layout == engine.layout or not initial.arrays):
        arrays = {
            name: _checked_array(name, saved.arrays[name], array)
            for name, array in initial.arrays.items()
        }
        return replace(memory, state=of_known_slots(raw_state), arrays=arrays)
    return engine.processor.carried_over(engine.backend, memory)


def _damaged(error: Exception) -> DSTError:
    """Word a failed check as the error that the caller sees."""
    cause = f"it has no {error}" if isinstance(error, KeyError) else first_line(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))!r}: {first['msg'].lower()}"
    return DSTError(f"the conversation is damaged ({cause[:200]}); {_REMEDY}")


def _is_same_model(engine: Engine, saved: _Saved, version: int, any_model: bool) -> bool:
    """Whether the engine has the weights that saved a conversation, or may go on without them.

    Raises:
        DSTError: If it has other weights, and the caller did not allow that.
    """
    used = {"model": saved.model, "normalizer": saved.normalizer}
    different = [part for part in used if used[part] != engine.identity[part]]
    is_replaced = is_new_default(saved.model, version, engine.processor.reads_intents)
    is_newer = different == ["model"] and is_upgrade(saved.model, engine.identity["model"])
    if different and not (any_model or is_replaced or is_newer):
        raise DSTError(
            f"the conversation was saved with another {different[0]}; "
            "resume it with that one, or pass any_model=True to go on from its state"
        )
    return not different


def read(engine: Engine, given: Mapping[str, Any], any_model: bool) -> tuple[str, Memory, Context]:
    """Check what `write` returned, and give the id, memory and context to continue it with.

    Raises:
        DSTError: If it is damaged, or does not fit the engine's weights or schema.
    """
    if not isinstance(given, Mapping) or given.get("format_version") not in _PLAUSIBLE_VERSIONS:
        raise DSTError(f"this is not a saved conversation; {_REMEDY}")
    check_version(given, FORMAT_VERSION, "conversation")
    version = int(given["format_version"])
    try:
        if absent := [name for name in _REQUIRED_BY_VERSION[version] if name not in given]:
            raise KeyError(absent[0])
        saved = _Saved.model_validate(dict(given))
        name = check_unicode(str(saved.id))
        state, context = _parsed_state(saved.state, saved.items), _restored_context(saved)
        _check_consistent(saved, state)
    except (KeyError, TypeError, ValueError, OverflowError, OSError, RecursionError) as error:
        raise _damaged(error) from None

    is_same_model = _is_same_model(engine, saved, version, any_model)
    lost = state.keys() - set(engine.processor.schema.keys)
    if lost and saved.schema_ != engine.identity["schema"]:
        raise DSTError(
            f"the conversation was saved with another schema, and has a value for {min(lost)!r}; "
            "add that slot to this schema, or resume it with that one"
        )
    try:
        return name, _restored_memory(engine, saved, state, is_same_model), context
    except (KeyError, TypeError, ValueError) as error:
        raise _damaged(error) from None
