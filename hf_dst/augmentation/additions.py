"""Give a value to a slot that a dialogue never fills, which makes new combinations of slots.

The value is added to one of the user's turns, or is the bare answer to an added question. The new
labels are automatically derived.
"""

from dataclasses import replace
from random import Random
from typing import NamedTuple

from hf_dst.augmentation import phrases
from hf_dst.augmentation.editing import with_turns
from hf_dst.augmentation.swaps import held_values, new_value
from hf_dst.core.dialogue import Dialogue, LabeledDialogue, Support, Turn, TurnLabel
from hf_dst.core.prediction import Evidence
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.state import domain_of
from hf_dst.core.vocabulary import corpus_vocabulary
from hf_dst.values.types import value_type


class _Addition(NamedTuple):
    turn: int  # one that sets another slot of the same domain
    slot: Slot
    value: str

    def support(self, turn: int, text: str) -> Support:
        """The update, supported by the value's last occurrence in the user's `text`."""
        start = text.rindex(self.value)
        at = Evidence(turn, "user", start, start + len(self.value), self.value)
        return Support(self.slot.key, self.value, "exact", at)


def _draw(labeled: LabeledDialogue, schema: Schema, random: Random) -> _Addition | None:
    """Choose a turn, an unused slot and its value.

    A slot that the user names is not unused, whatever the labels say. Nor is a name drawn, which
    the system's later words would contradict, or a boolean, whose value is not said.
    """
    said = " ".join(turn.user.lower() for turn in labeled.dialogue.turns)
    filled = {key for label in labeled.labels for key in label.state}
    unused = [
        slot
        for slot in schema.slots
        for kind in [value_type(slot.type)]
        if not (slot.key in filled or slot.multiple or kind.is_entity or kind.is_boolean)
        and not any(f" {name} " in said for name in phrases.slot_names(slot))
    ]
    places = [
        (turn, slot)
        for turn, label in enumerate(labeled.labels)
        for slot in unused
        if {domain_of(span.slot) for span in label.spans if span.value} == {slot.domain}
    ]
    if not places:
        return None
    turn, slot = random.choice(places)
    value = new_value([slot], "\n".join(held_values(labeled)), random)
    return _Addition(turn, slot, value) if value else None


def _kept_from(labeled: LabeledDialogue, turn: int, update: Support) -> LabeledDialogue:
    """Label the update at a turn, and hold its value until the dialogue ends."""
    added = {update.slot: str(update.value)}
    first, *rest = (replace(label, state=label.state | added) for label in labeled.labels[turn:])
    first = replace(first, spans=(*first.spans, update))
    return replace(labeled, labels=(*labeled.labels[:turn], first, *rest))


def with_added_slot(labeled: LabeledDialogue, schema: Schema, random: Random) -> LabeledDialogue:
    """End one of the user's turns with a sentence that fills an unused slot."""
    if not (addition := _draw(labeled, schema, random)):
        return labeled
    turn, slot, value = addition
    name = random.choice(phrases.slot_names(slot))
    sentence = random.choice(phrases.NAMED_ADDITIONS).format(name=name, value=value)
    wordings = corpus_vocabulary().value_phrases.get(slot.words)
    if wordings and random.random() < 0.7:
        sentence = random.choice(phrases.ADDITIONS).format(random.choice(wordings).format(value))
    turns = list(labeled.dialogue.turns)
    stop = " ." if turns[turn].user[-1:].isalnum() else ""
    turns[turn] = replace(turns[turn], user=f"{turns[turn].user}{stop} {sentence}")
    longer = replace(labeled, dialogue=Dialogue(labeled.id, tuple(turns)))
    return _kept_from(longer, turn, addition.support(turn, turns[turn].user))


def with_question(labeled: LabeledDialogue, schema: Schema, random: Random) -> LabeledDialogue:
    """Insert an exchange in which the system asks for an unused slot, and gets a bare answer."""
    if not (addition := _draw(labeled, schema, random)):
        return labeled
    turn, before = addition.turn + 1, labeled.labels[addition.turn]
    question = random.choice(phrases.QUESTIONS).format(
        random.choice(phrases.slot_names(addition.slot))
    )
    if (units := phrases.units(addition.slot)) and random.random() < 0.7:
        question = random.choice(phrases.COUNT_QUESTIONS).format(random.choice(units))
    answer = addition.value + random.choice(phrases.ANSWER_ENDINGS)
    label = TurnLabel(before.state, (addition.slot.domain,))
    longer = with_turns(labeled, turn, [Turn(question, answer)], [label])
    return _kept_from(longer, turn, addition.support(turn, answer))
