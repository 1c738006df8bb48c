"""Label a dialogue of SGD with supporting spans and offers, from its spans and dialogue acts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hf_dst.core.dialogue import Dialogue, LabeledDialogue, Support, Turn, TurnLabel
from hf_dst.core.prediction import Speaker
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.state import DONTCARE, State, domain_of, updated
from hf_dst.corpora.published import SGD_BOOLEANS
from hf_dst.corpora.sgd import current_domains, exchanges, user_frames, with_frames
from hf_dst.sources.labels import likeliest, mentions, support
from hf_dst.spans.matching import Utterance
from hf_dst.values.types import value_type

_ACTS_WITH_VALUES = ("INFORM", "OFFER", "CONFIRM")


def _said(
    turn: Mapping[str, Any], number: int, speaker: Speaker, slots: Mapping[str, Slot]
) -> Iterator[Support]:
    """Yield every value that a turn gives. SGD marks no categorical ones, so they are searched."""
    text, frames = turn["utterance"], turn["frames"]
    taken = []
    for frame in frames:
        for span in frame["slots"]:
            taken.append(at := (span["start"], span["exclusive_end"]))
            key, value = f"{frame['service']}-{span['slot']}", text[at[0] : at[1]]
            yield support(key, value, number, speaker, text, at)
    for frame, act in ((one, act) for one in frames for act in one["actions"]):
        slot = slots.get(f"{frame['service']}-{act['slot']}")
        for given in act["values"] if slot and act["act"] in _ACTS_WITH_VALUES else ():
            assert slot is not None
            value = SGD_BOOLEANS.get(given, given)
            if value == DONTCARE:
                found = Utterance(text).find(slot, DONTCARE)
            elif slot.closed:
                found = likeliest(text, slot, mentions(text, slot, value, taken))
            else:
                continue
            if found is None:
                yield Support(slot.key, value)
            else:
                yield support(slot.key, value, number, speaker, text, found)


def _origin(slot: Slot, values: Sequence[str], said: Sequence[Support]) -> Support | None:
    """Find the latest mention of a new value, as this slot's or else as one that it copies."""
    spellings = {value.lower(): value for value in values}
    matching = [one for one in reversed(said) if (one.value or "").lower() in spellings]
    own = [one for one in matching if one.slot == slot.key]
    if slot.closed or values[0] == DONTCARE:
        others = [one for one in matching if domain_of(one.slot) != slot.domain]
        own = own or (others if value_type(slot.type).is_number else [])
        return replace(own[0], slot=slot.key) if own else Support(slot.key, values[0])
    return next((replace(one, slot=slot.key) for one in own or matching), None)


def _updates(
    frame: Mapping[str, Any], state: State, said: Sequence[Support], slots: Mapping[str, Slot]
) -> Iterator[Support | None]:
    """Yield the updates of one frame, with None for a value that nobody said.

    Another wording of a value that the state already holds is no update.
    """
    service = frame["service"]
    given = {f"{service}-{name}": values for name, values in frame["state"]["slot_values"].items()}
    for key, listed in given.items():
        values = [SGD_BOOLEANS.get(value, value) for value in listed]
        if state.get(key, "").lower() not in map(str.lower, values):
            yield _origin(slots[key], values, said)
    yield from (
        Support(key, None) for key in state if domain_of(key) == service and key not in given
    )


def label_dialogue(row: Mapping[str, Any], schema: Schema) -> LabeledDialogue:
    """Label a dialogue with one wording of each value, and cut it before any unsaid value."""
    slots = {slot.key: slot for slot in schema.requestable}
    state: State = {}
    said: list[Support] = []
    turns: list[Turn] = []
    labels: list[TurnLabel] = []
    for number, (system, user) in enumerate(exchanges(row)):
        offered = list(_said(system, number, "system", slots))
        said += [*offered, *_said(user, number, "user", slots)]
        found = [one for frame in user["frames"] for one in _updates(frame, state, said, slots)]
        if None in found:
            break
        spans = tuple(filter(None, found))
        state = updated(state, {span.slot: span.value for span in spans})
        offers = tuple(one for one in offered if one.evidence)
        label = TurnLabel(state, spans=spans, offers=offers, marks_offers=True)
        labels.append(with_frames(label, user_frames(user), current_domains(labels)))
        turns.append(Turn(system["utterance"], user["utterance"]))
    return LabeledDialogue(Dialogue(row["dialogue_id"], tuple(turns)), tuple(labels))
