"""Add turns that corpora lack: corrections, withdrawals and small talk.

An aside that changes the state is followed by one that changes it back, so that the rest of the
dialogue stays true. Their labels are automatically derived.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from hf_dst.augmentation import phrases
from hf_dst.augmentation.editing import with_turns
from hf_dst.core.dialogue import Dialogue, LabeledDialogue, Support, Turn, TurnLabel
from hf_dst.core.prediction import Evidence
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.state import DONTCARE, domain_of, updated
from hf_dst.core.vocabulary import corpus_vocabulary
from hf_dst.values.types import value_type


class Aside(NamedTuple):
    """An added user turn, and the changes that it makes to the state."""

    text: str
    changes: dict[str, str | None]
    support: str = ""  # the words in `text` that say so


def _set(slot: Slot, value: str, is_clear: bool, random: Random) -> Aside:
    """Write a turn that gives a slot a value.

    `is_clear` says that the value alone shows which slot is meant, so the slot need not be named.
    """
    names, kind = phrases.slot_names(slot), value_type(slot.type)
    if kind.is_boolean and (meant := kind.label(value)):
        forms = phrases.WANTED if meant == "yes" else phrases.UNWANTED
        subject = random.choice(names)
        return Aside(random.choice(forms).format(subject), {slot.key: value}, subject)
    text = random.choice(phrases.NAMED_CORRECTIONS).format(name=random.choice(names), value=value)
    templates = corpus_vocabulary().value_phrases.get(slot.words, []) + ["{}"] * 2 * is_clear
    if templates and random.random() < 0.75:
        text = random.choice(phrases.CORRECTIONS).format(random.choice(templates).format(value))
    return Aside(text, {slot.key: value}, value)


def _there_and_back(slot: Slot, value: str, is_clear: bool, random: Random) -> list[Aside]:
    """Write a turn that changes or withdraws a value, and one that restores it."""
    others = [other.lower() for other in slot.values if other.lower() != value]
    name, draw = random.choice(phrases.slot_names(slot)), random.random()
    if draw < 0.6 and others:
        away = _set(slot, random.choice(others), is_clear, random)
    elif draw < 0.72:
        away = Aside(random.choice(phrases.INDIFFERENCE).format(name), {slot.key: DONTCARE}, name)
    else:
        away = Aside(random.choice(phrases.WITHDRAWALS).format(name), {slot.key: None}, name)
    return [away, _set(slot, value, away.changes[slot.key] in others, random)]


def _asides(label: TurnLabel, schema: Schema, random: Random) -> list[Aside]:
    """Choose what follows a turn: small talk, a cancelled domain, or a change and its undoing."""
    draw = random.random()
    fresh = {span.slot for span in label.spans if span.value}
    filled = [
        slot
        for slot in schema.slots
        if slot.domain in label.domains[:1]
        and label.state.get(slot.key, DONTCARE) != DONTCARE
        and "|" not in label.state[slot.key]
    ]
    if draw < 0.25 or not filled or len(label.domains) > 1:
        return [Aside(random.choice(phrases.SMALL_TALK), {})]
    slot = random.choice(filled)
    if draw < 0.35:
        name = slot.domain
        dropped = dict.fromkeys(key for key in label.state if domain_of(key) == name)
        return [Aside(random.choice(phrases.CANCELLATIONS).format(name), dropped, name)]
    rivals = {other.key for other in filled if other.type == slot.type and other != slot}
    is_clear = not rivals or (slot.key in fresh and not rivals & fresh)
    return _there_and_back(slot, label.state[slot.key].lower(), is_clear, random)


def _labeled(asides: list[Aside], before: TurnLabel, first: int) -> Iterator[TurnLabel]:
    state = before.state
    for turn, (text, changes, words) in enumerate(asides, first):
        start = text.rfind(words)
        at = Evidence(turn, "user", start, start + len(words), words)
        state = updated(state, changes)
        spans = tuple(Support(slot, value, "varied", at) for slot, value in changes.items())
        yield TurnLabel(state, before.domains, spans)


def with_asides(labeled: LabeledDialogue, schema: Schema, random: Random) -> LabeledDialogue:
    """Insert one aside or a pair after a random turn. Cancelling a domain ends the dialogue."""
    turns, labels = labeled.dialogue.turns, labeled.labels
    if not turns:
        return labeled
    cut = random.choice([i + 1 for i, label in enumerate(labels) if label.spans] or [len(turns)])
    asides = _asides(labels[cut - 1], schema, random)
    replies = [*phrases.REPLIES, *(turn.system for turn in turns[cut : cut + 1] * 12)]
    systems = [random.choice(replies), random.choice(phrases.REPLIES)]
    new_turns = [Turn(system, aside.text) for system, aside in zip(systems, asides, strict=False)]
    new_labels = list(_labeled(asides, labels[cut - 1], cut))
    if new_labels[-1].state != labels[cut - 1].state:
        labeled = LabeledDialogue(Dialogue(labeled.id, turns[:cut]), labels[:cut])
    return with_turns(labeled, cut, new_turns, new_labels)
