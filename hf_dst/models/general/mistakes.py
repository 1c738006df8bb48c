"""Put mistakes into the state that a training example sees, which its turn then corrects.

With teacher forcing a model only ever sees right states. It learns to leave a filled slot alone, so
at inference one wrong value would last for the rest of the conversation.
"""

import random
from collections.abc import Sequence

from hf_dst.core.dialogue import Support, TurnLabel
from hf_dst.core.prediction import Change
from hf_dst.core.state import DONTCARE, alternatives
from hf_dst.models.general.catalog import Catalog
from hf_dst.models.general.memory import remember
from hf_dst.models.general.window import Window
from hf_dst.models.processing import Memory

_READ_BACK_SLOTS = 2  # a system that names fewer may be making an offer


class MistakeMaker:
    """Makes the mistakes of one dialogue, from the values that its `labels` have."""

    def __init__(self, catalog: Catalog, labels: Sequence[TurnLabel], rng: random.Random) -> None:
        self._slots, self._rng = catalog.slots, rng
        self._given = [one for label in labels for one in (*label.spans, *label.offers)]

    def _is_single(self, support: Support) -> bool:
        entry = self._slots.get(support.slot)
        has_value = support.value not in (None, DONTCARE)
        return bool(entry and entry.slot.informable and not entry.slot.multiple and has_value)

    def _wrong_value(self, right: Support) -> str | None:
        """Another of the slot's known values, or the value of any open slot of its type."""
        entry = self._slots[right.slot]
        values = list(entry.slot.values)
        if not entry.is_closed:
            values += [
                alternatives(str(one.value))[0]
                for one in filter(self._is_single, self._given)
                for other in [self._slots[one.slot]]
                if not other.is_closed and other.slot.type == entry.slot.type
            ]
        wrong = [one for one in values if one.lower() not in alternatives(str(right.value).lower())]
        return self._rng.choice(wrong) if wrong else None

    def _read_back(self, window: Window, memory: Memory, label: TurnLabel) -> list[Support]:
        """The held values that the system repeats, if the turn leaves all that it named filled."""
        named = [
            one
            for one in filter(self._is_single, label.offers)
            if one.evidence and one.evidence.speaker == "system" and window.locate(one.evidence)
        ]
        slots = {one.slot for one in named}
        if len(slots) < _READ_BACK_SLOTS or not slots.issubset(label.state):
            return []
        return [
            one
            for one in named
            if memory.state.get(one.slot) == label.state[one.slot]
            and label.state[one.slot].lower() == str(one.value).lower()
        ]

    def __call__(
        self, window: Window, memory: Memory, label: TurnLabel, due: Sequence[Support]
    ) -> tuple[Memory, list[Support]]:
        """Return the memory with one mistake, and the window's updates with its correction.

        Either a slot that the window sets held a wrong value, or a value that the system reads
        back was wrong or missing. A window that allows neither gets no mistake.
        """
        rng = self._rng
        if window.has_user_text and (repeated := self._read_back(window, memory, label)):
            right = rng.choice(repeated)
            wrong, due = rng.choice([None, self._wrong_value(right)]), [*due, right]
        elif said := [one for one in due if self._is_single(one) and window.locate(one.evidence)]:
            right = rng.choice(said)
            wrong = self._wrong_value(right)
        else:
            return memory, list(due)
        return remember(memory, [Change(right.slot, wrong, 1.0)], {}, window.number), list(due)
