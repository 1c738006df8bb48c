"""Say the user's values less literally: by a synonym, or a time of day by its bare hour."""

import re
from collections.abc import Iterator
from random import Random

from hf_dst.augmentation.editing import Edit, edited
from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.prediction import Evidence, Speaker
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.vocabulary import corpus_vocabulary
from hf_dst.values.types import value_type

_EACH_VALUE = 0.5  # the probability that one value is reworded
_WHOLE_HOUR = re.compile(r"([01]\d|2[0-3]):00")
_BEFORE_AN_HOUR = re.compile(r"\b(?:at|by|after|before|around) $")
_BEFORE_A_PLACE = re.compile(r"\bin the $")


def _rewordings(slot: Slot, at: Evidence, text: str, random: Random) -> Iterator[Edit]:
    """The edits that reword one value, which `text` has word for word."""
    value, before = at.text.lower(), text[: at.start]
    if value_type(slot.type).is_clock:
        if (hour := _WHOLE_HOUR.fullmatch(value)) and _BEFORE_AN_HOUR.search(before):
            yield at.start, at.end, str(int(hour[1]) % 12 or 12)
        return
    own = [wording for wording, meant in slot.synonyms if meant.lower() == value]
    if synonyms := [*own, *corpus_vocabulary().synonyms.get(value, ())]:
        yield at.start, at.end, random.choice(synonyms)
        if (lead := _BEFORE_A_PLACE.search(before)) and random.random() < 0.5:
            yield *lead.span(), ""  # some synonyms of a place are adverbs


def with_reworded_values(
    labeled: LabeledDialogue, schema: Schema, random: Random
) -> LabeledDialogue:
    """Reword some of the values that the user says word for word. The labels stay as they are."""
    literal = {
        span.evidence: schema.slot(span.slot)
        for label in labeled.labels
        for span in label.spans
        if span.slot in schema.keys and span.evidence and span.evidence.speaker == "user"
        if span.evidence.text.lower() == (span.value or "").lower()
    }

    def edits(turn: int, speaker: Speaker, text: str) -> Iterator[Edit]:
        for at, slot in literal.items():
            if (at.turn, at.speaker) == (turn, speaker) and random.random() < _EACH_VALUE:
                yield from _rewordings(slot, at, text, random)

    return edited(labeled, edits)
