"""Apply each kind of augmentation to a dialogue, at a rate that follows from the recipe's."""

from collections.abc import Callable, Sequence
from random import Random

from hf_dst.augmentation.additions import with_added_slot
from hf_dst.augmentation.answers import with_bare_answers
from hf_dst.augmentation.asides import with_asides
from hf_dst.augmentation.assignments import with_assigned_values
from hf_dst.augmentation.delays import with_late_reply
from hf_dst.augmentation.invented import invent
from hf_dst.augmentation.names import renamed
from hf_dst.augmentation.rewording import with_reworded_values
from hf_dst.augmentation.spelling import respelt
from hf_dst.augmentation.swaps import with_swapped_values
from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.schema import Schema, Slot
from hf_dst.values.types import value_type

Rewrite = Callable[[LabeledDialogue, Schema, Random], LabeledDialogue]

# The rewrites that suit any corpus and have a recipe setting of their own, in their order.
OPTIONAL_REWRITES: dict[str, Rewrite] = {
    "add_slots": with_added_slot,
    "bare_answers": with_bare_answers,
    "swap_values": with_swapped_values,
    "reword_values": with_reworded_values,
    "late_replies": with_late_reply,
}

# The probabilities that a dialogue gets asides and new names, as shares of the recipe's rate.
_ASIDES, _NAMES = 0.6, 0.5
# In a dialogue that gets new names, the probabilities that one name or one location is replaced.
_EACH_NAME, _EACH_LOCATION = 0.9, 0.5


def augment(
    labeled: LabeledDialogue,
    schema: Schema,
    rate: float,
    seed: str,
    rewrites: Sequence[tuple[float, Rewrite]] = (),
    assign_rate: float = 0,
) -> LabeledDialogue:
    """Rewrite a dialogue at random, and keep its labels and supporting spans true.

    Args:
        labeled: A dialogue with supporting spans.
        schema: The schema of its labels.
        rate: The probability that it is respelt. Asides and new names are less likely.
        seed: The result depends on this and on the dialogue alone.
        rewrites: Further rewrites, each after its probability. They are applied first.
        assign_rate: The probability that the application sets some of its values.

    Returns:
        The new dialogue, or the same one if no rewrite was drawn.
    """
    random = Random(f"{seed} {labeled.id}")

    def rename(slot: Slot, old: str) -> str | None:
        probability = _EACH_NAME if value_type(slot.type).is_entity else _EACH_LOCATION
        return invent(slot, old, random) if random.random() < probability else None

    for probability, rewrite in rewrites:
        if random.random() < probability:
            labeled = rewrite(labeled, schema, random)
    if random.random() < rate * _ASIDES:
        labeled = with_asides(labeled, schema, random)
    if random.random() < rate * _NAMES:
        labeled = renamed(labeled, schema, rename)
    if random.random() < rate:
        labeled = respelt(labeled, random)
    if random.random() < assign_rate:
        labeled = with_assigned_values(labeled, schema, random)
    return labeled
