"""A schema's known values: where text mentions them, and which one a span means. No torch."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from rapidfuzz import fuzz, process

from hf_dst.core.limits import MAX_VALUE_CHARACTERS
from hf_dst.core.schema import Schema, Slot
from hf_dst.models.tokens import Array
from hf_dst.spans.wordings import other_wordings, shortened
from hf_dst.values.numbers import NUMBER_WORDS
from hf_dst.values.times import find_times
from hf_dst.values.typed import DAYS, standard_value

Mention = tuple[int, int, Array]  # offsets, and the slots that the words fit

_WORD = re.compile(r"[^\W_]+|&")
_TYPED_WORDS = {
    "number": (*NUMBER_WORDS, *map(str, range(100))),
    "day": (*DAYS, *(day[:3] for day in DAYS), "tues", "weds", "thur", "thurs"),
}
_LONGEST_PHRASE = 12
_SHORTEST_GUESS = 5  # letters; below it, one edit gives another word


def _key(text: str) -> str:
    """Letters and digits, so that `The King's Arms` and `kings arms` are one phrase."""
    words = _WORD.findall(text.lower())
    return "".join(words[words[:1] == ["the"] and len(words) > 1 :])


def _wordings(slot: Slot) -> dict[str, str]:
    """The value that each phrase means. A value's own spelling comes before any other's wording."""
    table: dict[str, str] = {}
    for value in slot.values:
        table.setdefault(_key(value), value)
    if slot.type != "boolean":
        for value in slot.values:
            for wording in other_wordings(slot, value.lower()):
                table.setdefault(_key(wording), value)
    table.pop("", None)
    return table


def _short_names(slot: Slot) -> dict[str, str]:
    """Parts of names that belong to only one of them."""
    owners = defaultdict(set)
    for value in slot.values if slot.type in ("name", "location") else ():
        for part in shortened(value.lower()):
            owners[_key(part)].add(value)
    return {key: values.pop() for key, values in owners.items() if len(values) == 1}


class Lexicon:
    def __init__(self, schema: Schema, threshold: float) -> None:
        self._slots, self._cutoff = schema.slots, 100 * threshold
        self._tables = [{} if slot.type == "time" else _wordings(slot) for slot in self._slots]
        self._keys = [list(table) for table in self._tables]
        self._short = list(map(_short_names, self._slots))
        fits = defaultdict(list)
        for column, slot in enumerate(self._slots):
            phrases = [*self._tables[column], *_TYPED_WORDS.get(slot.type, ())]
            if slot.type == "boolean":
                phrases = list(map(_key, other_wordings(slot, "")))
            for phrase in dict.fromkeys(phrases):
                fits[phrase].append(column)
        groups = {columns: np.array(columns) for columns in set(map(tuple, fits.values()))}
        self._phrases = [*sorted(fits), "\U0010ffff"]
        self._fits = {phrase: groups[tuple(columns)] for phrase, columns in fits.items()}
        self._times = np.flatnonzero([slot.type == "time" for slot in self._slots])

    def mentions(self, text: str) -> Iterator[Mention]:
        """Known values in any wording, and anything that has the form of a slot's type."""
        words = list(_WORD.finditer(text))
        phrases = self._phrases
        for index, first in enumerate(words):
            phrase = ""
            for word in words[index : index + _LONGEST_PHRASE]:
                phrase += word[0].lower()
                nearest = phrases[bisect_left(phrases, phrase)]
                if not nearest.startswith(phrase):
                    break
                if nearest == phrase:
                    yield first.start(), word.end(), self._fits[phrase]
        if len(self._times):
            for start, end, _ in find_times(text):
                yield start, end, self._times

    def known(self, column: int, text: str) -> str | None:
        """The known value that a text is, in any wording but with no guessing."""
        exact = self._slots[column].spellings
        return exact.get(text.lower()) or self._tables[column].get(_key(text))

    def resolve(self, column: int, text: str) -> str | None:
        """The value for a span: by type, then by the known values, then as typed.

        None where the slot is closed, or is a number, and the span is no such value.
        """
        slot = self._slots[column]
        exact = slot.spellings
        if text.lower() in exact:
            return exact[text.lower()]
        if standard := standard_value(slot.type, text, exact):
            return exact.get(standard) or (None if slot.closed else standard)
        key = _key(text)
        if value := self._tables[column].get(key) or self._short[column].get(key):
            return value
        if len(key) >= _SHORTEST_GUESS:
            keys = self._keys[column]
            close = process.extractOne(key, keys, scorer=fuzz.ratio, score_cutoff=self._cutoff)
            if close and re.findall(r"\d+", close[0]) == re.findall(r"\d+", key):
                return self._tables[column][close[0]]
        is_free = not slot.closed and slot.type not in ("number", "boolean")
        return text.strip() if is_free and key and len(text) <= MAX_VALUE_CHARACTERS else None
