"""Make bare answers, such as "4", which mean something only beside the system's question."""

import re
from collections import defaultdict
from collections.abc import Iterator
from random import Random

from hf_dst.augmentation import phrases
from hf_dst.augmentation.additions import with_question
from hf_dst.augmentation.editing import Edit, edited
from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.prediction import Evidence, Speaker
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.state import DONTCARE
from hf_dst.values.types import value_type

_QUESTION = re.compile(r"[^.?!]*\?")
_MOST_QUESTIONS = 2


def _asks_for(system: str, slot: Slot) -> bool:
    asked = " ".join(_QUESTION.findall(system.lower()))
    words = [*phrases.slot_names(slot), *phrases.units(slot)]
    return any(re.search(rf"\b{re.escape(word)}\b", asked) for word in words)


def _answers(labeled: LabeledDialogue, schema: Schema) -> Iterator[Evidence]:
    """The values that answer a question, in turns where nothing else of the user's is labelled."""
    said: dict[int, set[Evidence]] = defaultdict(set)
    for span in (span for label in labeled.labels for span in label.spans):
        if span.evidence and span.evidence.speaker == "user":
            said[span.evidence.turn].add(span.evidence)
    for number, label in enumerate(labeled.labels):
        if len(label.spans) != 1 or label.requested or label.spans[0].slot not in schema.keys:
            continue
        [span], system = label.spans, labeled.dialogue.turns[number].system
        slot = schema.slot(span.slot)
        if span.value in (None, DONTCARE) or value_type(slot.type).is_boolean:
            continue
        alike = (one for one in schema.slots if (one.domain, one.type) == (slot.domain, slot.type))
        is_clear = [one for one in alike if _asks_for(system, one)] == [slot]
        keeps_domain = number and labeled.labels[number - 1].domains == (slot.domain,)
        if is_clear and keeps_domain and said[number] == {span.evidence}:
            yield from said[number]


def with_bare_answers(labeled: LabeledDialogue, schema: Schema, random: Random) -> LabeledDialogue:
    """Cut the user's answers down to their values, and add questions that get such answers."""
    answers = {at.turn: at for at in _answers(labeled, schema)}

    def edits(turn: int, speaker: Speaker, text: str) -> Iterator[Edit]:
        if speaker == "user" and (at := answers.get(turn)):
            yield from ((0, at.start, ""), (at.end, len(text), ""))

    labeled = edited(labeled, edits)
    for _ in range(random.randint(1, _MOST_QUESTIONS)):
        labeled = with_question(labeled, schema, random)
    return labeled
