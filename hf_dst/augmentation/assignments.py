"""Let the application set values between turns, as `Conversation.set` does.

It sets a value that the slot holds already, or one that the next turn replaces. So the labelled
states stay as they are, and a model that does not read `assigned` is taught nothing false.
"""

from dataclasses import replace
from random import Random

from hf_dst.augmentation.swaps import held_values, new_value
from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.schema import Schema
from hf_dst.core.state import State

# The probabilities that a slot is set before a turn that changes it, fills it, or leaves it alone.
_CHANGED, _FILLED, _KEPT = 0.6, 0.1, 0.03


def with_assigned_values(
    labeled: LabeledDialogue, schema: Schema, random: Random
) -> LabeledDialogue:
    """Fill in the labels' `assigned`, mostly before the turns that correct a value."""
    held, labels = "\n".join(held_values(labeled)), []
    before: State = {}
    for number, label in enumerate(labeled.labels):
        updated = {span.slot for span in label.spans}
        # Setting a slot makes a tracker forget earlier turns, so this turn must say what changes.
        said = {one.slot for one in label.spans if one.evidence and one.evidence.turn == number}
        assigned = {}
        for slot in schema.slots:
            if slot.key in updated - said or "|" in before.get(slot.key, ""):
                continue
            if slot.key in before:
                if random.random() < (_CHANGED if slot.key in said else _KEPT):
                    assigned[slot.key] = before[slot.key]
            elif slot.key in said and not slot.multiple and random.random() < _FILLED:
                assigned |= {slot.key: value} if (value := new_value([slot], held, random)) else {}
        labels.append(replace(label, assigned=assigned | label.assigned))
        before = label.state
    return replace(labeled, labels=tuple(labels))
