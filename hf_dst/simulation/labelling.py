"""Turn a conversation with inline marks into a labelled dialogue, with a state for each turn."""

from collections.abc import Iterator, Mapping

from hf_dst.core.dialogue import Dialogue, LabeledDialogue, SpanKind, Support, Turn, TurnLabel
from hf_dst.core.prediction import Evidence, Speaker
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.state import DONTCARE, ITEM_SEPARATOR, State, domain_of
from hf_dst.simulation.markup import Line, Note, Part, Script

ItemsBySlot = dict[str, list[str]]  # a filled slot has one item, unless it holds a list


def apply(held: ItemsBySlot, slot: Slot, note: Note) -> bool:
    """Update `held` as a note says, and return whether that changed anything."""
    before = held.pop(slot.key, [])
    value = note.value or ""
    others = [item for item in before if item.lower() != value.lower()]
    after = before
    if note.role == "empty":
        after = []
    elif note.role == "remove":
        after = others
    elif note.role == "set" and others == before:
        is_added = slot.multiple and DONTCARE not in (value, *before)
        after = [*before, value] if is_added else [value]
    if after:
        held[slot.key] = after
    return after != before


def _state(held: ItemsBySlot) -> State:
    return {key: ITEM_SEPARATOR.join(items) for key, items in sorted(held.items())}


def _spans(parts: tuple[Part, ...], turn: int, speaker: Speaker) -> Iterator[tuple[Note, Support]]:
    """Yield each note of a line, with its supporting span."""
    start = 0
    for part in parts:
        for note in part.notes:
            evidence = Evidence(turn, speaker, start, start + len(part.text), part.text)
            is_exact = part.text.lower() == (note.value or "").lower()
            kind: SpanKind = "exact" if is_exact else "varied"
            yield note, Support(note.slot, note.value, kind, evidence, note.role == "remove")
        start += len(part.text)


def _updates(held: ItemsBySlot, slots: Mapping[str, Slot], line: Line, turn: int) -> list[Support]:
    """Apply a user's line to `held`, and return the spans of its updates.

    A slot with a single value gets at most one update, and a slot that ends as it began gets none.
    """
    before, spans = dict(held), list[Support]()
    for note, support in _spans(line.parts, turn, "user"):
        if note.slot in slots and apply(held, slots[note.slot], note):
            if not slots[note.slot].multiple:
                spans = [span for span in spans if span.slot != note.slot]
            spans.append(support)
    return [span for span in spans if held.get(span.slot) != before.get(span.slot)]


def labelled(schema: Schema, script: Script, id: str) -> LabeledDialogue:
    """Label a conversation by applying its marks turn by turn.

    Args:
        schema: The schema that the marks were resolved against.
        script: The lines that `resolve` gave. A system line after the last user line is unused.
        id: The dialogue's id.

    Returns:
        The dialogue with its states, updates, offers, intents, requests and assigned values.

    Example:
        `labelled(schema, resolve(schema, lines)[0], "bikes-0").labels[-1].state`
    """
    slots = {slot.key: slot for slot in schema.slots}
    held: ItemsBySlot = {}
    assigned: ItemsBySlot = {}
    system: tuple[Part, ...] = ()
    turns: list[Turn] = []
    labels = []
    for line in script:
        notes = [note for part in line.parts for note in part.notes]
        if line.speaker == "S":
            system = (*system, Part(" "), *line.parts) if system else line.parts
        elif line.speaker == "SET":
            for note in notes:
                apply(assigned, slots[note.slot], note)
            held |= assigned
        else:
            turn = len(turns)
            spans = _updates(held, slots, line, turn)
            named = (*_spans(system, turn, "system"), *_spans(line.parts, turn, "user"))
            offers = [offer for note, offer in named if note.role == "mention"]
            requested = [note.slot for note in notes if note.role == "request"]
            about = [line.intent, *(span.slot for span in spans), *requested]
            label = TurnLabel(
                _state(held),
                domains=tuple(dict.fromkeys(domain_of(key) for key in about if key)),
                spans=tuple(spans),
                offers=tuple(offers),
                marks_offers=True,
                intent=line.intent,
                requested=tuple(dict.fromkeys(requested)),
                assigned=_state(assigned),
            )
            labels.append(label)
            turns.append(Turn("".join(part.text for part in system), line.text))
            system, assigned = (), {}
    return LabeledDialogue(Dialogue(id, tuple(turns)), tuple(labels))
