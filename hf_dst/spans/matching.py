"""Find where one utterance says one value: exactly, in other words, misspelt or shortened."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from hf_dst.core.schema import Slot
from hf_dst.core.state import DONTCARE
from hf_dst.core.vocabulary import corpus_vocabulary
from hf_dst.spans.keys import squash, whole_value
from hf_dst.spans.wordings import INDIFFERENCE, other_wordings, shortened, unit_words
from hf_dst.values.numbers import parse_number
from hf_dst.values.times import find_times
from hf_dst.values.types import ValueType, value_type
from hf_dst.values.types.base import fold

Offsets = tuple[int, int]

# A time or a decimal is one word with its marks, so that 1.5 is not found for 15.
_WORD = re.compile(r"\d+(?:[:.]\d+)+|\d+|[^\W\d_]+|&")
_LONGEST_PHRASE = 10
_LARGEST_COUNT = 20
_NOT_A_COUNT = {"the", "that", "this", "which", "any", "either", "another", "first", "find"}
_ALL_UNITS = {"am", "pm", "minutes"}.union(*corpus_vocabulary().units.values())
# Words that are within an edit or two of a common value, and mean something else.
_NEVER_A_TYPO = {
    *("tuesday", "thursday", "sunday", "monday", "there", "three", "entire"),
    *corpus_vocabulary().synonyms,
}


class Utterance:
    """One utterance, indexed by its phrases. Each `find` method returns offsets or None."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _words(self) -> list[re.Match[str]]:
        return list(_WORD.finditer(fold(self.text)))

    @cached_property
    def _phrases(self) -> dict[str, Offsets]:
        """Map each squashed run of words to its last mention."""
        phrases = {}
        for index, first in enumerate(self._words):
            phrase = ""
            for word in self._words[index : index + _LONGEST_PHRASE]:
                phrase += word[0]
                phrases[phrase] = (first.start(), word.end())
        return phrases

    def _first_of(self, wordings: Iterable[str]) -> Offsets | None:
        return next(
            filter(None, (self._phrases.get(squash(text, _WORD)) for text in wordings)), None
        )

    def _verbatim(self, value: str) -> Offsets | None:
        """Find a value that no phrase spans: a long one, or one with a symbol at an end, as $20."""
        words = list(_WORD.finditer(value))
        if 0 < len(words) <= _LONGEST_PHRASE and (words[0].start(), words[-1].end()) == (
            0,
            len(value),
        ):
            return None
        return max((match.span() for match in whole_value(value).finditer(self.text)), default=None)

    def _counts(self, slot: Slot, number: int) -> Iterator[tuple[bool, Offsets]]:
        """Yield each mention of a number, after whether the slot's own unit follows it.

        A mention is skipped if it has another slot's unit, is part of a code, or is a pronoun.
        """
        own = set(unit_words(slot))
        others = _ALL_UNITS - own if own else set()
        words = ["", *(word[0] for word in self._words), ""]
        for match, before, after in zip(self._words, words, words[2:], strict=False):
            start, end = match.span()
            if end - start > 20 or parse_number(match[0]) != number:
                continue
            in_a_code = self.text[start - 1 : start].isalpha() or self.text[end : end + 1].isalpha()
            is_pronoun = number == 1 and (before in _NOT_A_COUNT or after in ("that", "in", "with"))
            if after in own or not (after in others or in_a_code or is_pronoun):
                yield after in own, (start, end)

    def _read_by_type(self, kind: ValueType, value: str) -> Offsets | None:
        """Find the last text that the value's type reads as `value`, such as "half six"."""
        for start, end in reversed(list(kind.find(self.text))):
            if parse_number(self.text[start:end]) is not None and re.fullmatch(r"[\d:]+", value):
                continue  # a bare number is a count or a time only beside the right words
            if any(kind.same(one, value) for one in kind.readings(self.text, start, end)):
                return start, end
        return None

    def find(self, slot: Slot, value: str) -> Offsets | None:
        """Find a lower-case value, either as it is written or in another wording."""
        if value == DONTCARE:
            return self._first_of(INDIFFERENCE)
        kind = value_type(slot.type)
        if kind.is_boolean:
            return self._first_of(other_wordings(slot, value))
        if kind.is_clock and re.fullmatch(r"\d\d:\d\d", value):
            times = [(start, end) for start, end, means in find_times(self.text) if value in means]
            return times[-1] if times else self._read_by_type(kind, value)
        if kind.is_numeric and (number := parse_number(value)) is not None:
            best = max(self._counts(slot, number), default=None)
            found = best[1] if best else self._first_of(other_wordings(slot, value))
            # "The first" and "a second" are not counts.
            return found or (self._read_by_type(kind, value) if number > _LARGEST_COUNT else None)
        if not (kind.corrects_spelling or kind.is_clock) and (
            found := self._read_by_type(kind, value)
        ):
            return found
        if found := self._verbatim(value) or self._first_of([value, *other_wordings(slot, value)]):
            return found
        unspaced = not squash(value, _WORD).isascii()  # scripts that put no spaces between words
        match = re.search(re.escape(value), self.text, re.IGNORECASE) if unspaced else None
        return match.span() if match else None

    def find_shortened(self, slot: Slot, value: str) -> Offsets | None:
        """Find a part of a name that still identifies it."""
        return self._first_of(shortened(value)) if value_type(slot.type).is_name_like else None

    def find_misspelt(self, slot: Slot, value: str) -> Offsets | None:
        """Find the phrase nearest to the value, within about one edit in five letters."""
        target, kind = squash(value, _WORD), value_type(slot.type)
        is_exact = kind.is_boolean or not (kind.corrects_spelling or kind.is_name_like)
        if is_exact or value == DONTCARE or len(target) < 4:
            return None
        candidates = [p for p in self._phrases if p[0] == target[0] and p not in _NEVER_A_TYPO]
        edits = max(1, len(target) // 5)
        best = process.extractOne(target, candidates, scorer=OSA.distance, score_cutoff=edits)
        if best is None or (len(target) == 4 and sorted(best[0]) != sorted(target)):
            return None  # one edit turns `east` into `easy`; only swapped letters count there
        return self._phrases[best[0]]
