"""Replace the names and locations in a dialogue, both in its text and in its labels."""

import re
from collections.abc import Callable, Iterator

from hf_dst.augmentation.editing import Edit, edited, relabelled
from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.prediction import Speaker
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.state import DONTCARE, alternatives
from hf_dst.values.types import value_type

_SHORTEST_NAME = 4


def _bare(name: str) -> str:
    return name.lower().removeprefix("the ")


def _pattern(name: str) -> re.Pattern[str]:
    """Match a name however its words are split, as in `king s`, `king's` and `king -s`."""
    letters = map(re.escape, filter(str.isalnum, name))
    return re.compile(r"(?<!\w)" + "[ '-]{0,2}".join(letters) + r"(?!\w)", re.IGNORECASE)


def renamed(
    labeled: LabeledDialogue, schema: Schema, rename: Callable[[Slot, str], str | None]
) -> LabeledDialogue:
    """Replace the values of a dialogue's `name` and `location` slots.

    `rename` takes a slot and its lower-case value, and returns a new name or None to keep it.

    A value is renamed only if some text supports it. Its shortened and misspelt mentions become
    the whole new name where they are supporting spans, and otherwise stay.
    """
    slots = {slot.key: slot for slot in schema.slots if value_type(slot.type).is_name_like}
    spans = [s for label in labeled.labels for s in label.spans if s.slot in slots]
    names: dict[str, str] = {}
    asked = {DONTCARE}
    for span in sorted(spans, key=lambda span: not value_type(slots[span.slot].type).is_entity):
        old = _bare(span.value or "")
        if span.evidence and old not in asked and "|" not in old and len(old) >= _SHORTEST_NAME:
            asked.add(old)
            if (new := rename(slots[span.slot], old)) and new not in names.values():
                names[old] = new
    if not names:
        return labeled
    patterns = [(_pattern(old), names[old]) for old in sorted(names, key=len, reverse=True)]

    def edits(turn: int, speaker: Speaker, text: str) -> Iterator[Edit]:
        for pattern, new in patterns:
            yield from ((*match.span(), new) for match in pattern.finditer(text))
        for span in spans:
            at, name = span.evidence, names.get(_bare(span.value or ""))
            if at and name and (at.turn, at.speaker) == (turn, speaker):
                yield at.start, at.end, name

    def value(slot: str, label: str) -> str:
        options = (names.get(_bare(option), option).lower() for option in alternatives(label))
        return "|".join(options) if slot in slots else label

    return relabelled(edited(labeled, edits), value)
