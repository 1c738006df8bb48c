"""Swap a dialogue's values for other known ones, both in its text and in its labels.

A corpus repeats a few values in a few combinations, which a model can learn in place of reading.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from hf_dst.augmentation.editing import Edit, edited, relabelled
from hf_dst.core.dialogue import LabeledDialogue, Support
from hf_dst.core.prediction import Speaker
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.state import DONTCARE
from hf_dst.spans.keys import whole_value
from hf_dst.values.types import value_type

_EACH_VALUE = 0.7  # the probability that one value of the dialogue is swapped
_TRIED_VALUES = 8
_TIMES = {f"{hour:02}:{minute:02}" for hour in range(24) for minute in range(0, 60, 5)}
_ALSO_A_PRONOUN = "1"  # as in "that 1", where a corpus writes numbers in digits


def new_value(slots: Sequence[Slot], avoided: str, random: Random) -> str | None:
    """Draw a value that fits all the slots, and that does not occur in the text `avoided`."""
    if all(value_type(slot.type).is_clock and not slot.closed for slot in slots):
        fitting = _TIMES
    else:
        fitting = set.intersection(*({value.lower() for value in slot.values} for slot in slots))
    tried = random.sample(sorted(fitting), min(len(fitting), _TRIED_VALUES))
    return next((value for value in tried if not whole_value(value).search(avoided)), None)


def held_values(labeled: LabeledDialogue) -> set[str]:
    return {value.lower() for label in labeled.labels for value in label.state.values()}


def _is_literal(value: str, supports: Sequence[Support], slots: Sequence[Slot]) -> bool:
    """Whether the value's own words are all that says it, and they mean nothing else."""
    return (
        value not in (DONTCARE, _ALSO_A_PRONOUN, *(slot.domain for slot in slots))
        and not any(slot.multiple or value_type(slot.type).is_boolean for slot in slots)
        and all(one.evidence and one.evidence.text.lower() == value for one in supports)
    )


def with_swapped_values(
    labeled: LabeledDialogue, schema: Schema, random: Random
) -> LabeledDialogue:
    """Swap values wherever they occur. Slots that share a value go on sharing the new one."""
    supports: dict[str, list[Support]] = defaultdict(list)
    for label in labeled.labels:
        for span in label.spans:
            if span.value and span.slot in schema.keys:
                supports[span.value.lower()].append(span)
    held = held_values(labeled)
    swaps: dict[str, str] = {}
    for old, own in supports.items():
        slots = [schema.slot(span.slot) for span in own]
        is_part_of_another = whole_value(old).search("\n".join(held - {old}))
        if _is_literal(old, own, slots) and not is_part_of_another:
            new = new_value(slots, "\n".join([*held, *swaps.values()]), random)
            if new and random.random() < _EACH_VALUE:
                swaps[old] = new

    def edits(turn: int, speaker: Speaker, text: str) -> Iterator[Edit]:
        for old, new in swaps.items():  # the supporting spans come first, to win any overlap
            for span in supports[old]:
                if (at := span.evidence) and (at.turn, at.speaker) == (turn, speaker):
                    yield at.start, at.end, new
        for old, new in swaps.items():
            yield from ((*match.span(), new) for match in whole_value(old).finditer(text))

    return relabelled(edited(labeled, edits), lambda _, value: swaps.get(value.lower(), value))
