"""Users' labels, spelt as a tracker of their schema spells its values."""

import re
import unicodedata

from hf_dst.core.schema import Slot
from hf_dst.core.state import DONTCARE, alternatives
from hf_dst.values.numbers import parse_number
from hf_dst.values.times import parse_time
from hf_dst.values.typed import standard_value

_INDIFFERENT = re.compile(r"(?:don\W?t|do not)[ _]?care")
_BOOLEANS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0"), "yes"),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), "no"),
}


def typed_label(kind: str, text: str) -> str | None:
    """The standard form of a lower-case label that is plainly of a type."""
    if kind == "time":
        return parse_time(re.sub(r"(?<=\d:\d\d):00\b", "", text))
    if kind == "number":
        number = parse_number(re.sub(r"[.,]0$", "", text))
        return None if number is None or re.match(r"0\d", text) else str(number)
    if kind == "day":
        return standard_value(kind, text)
    return _BOOLEANS.get(text) if kind == "boolean" else None


def standard_label(slot: Slot, label: str) -> str:
    """`19:00` for `7:00:00 PM`, `yes` for `TRUE`, `large` for `Large`. It guesses nothing."""

    def standard(value: str) -> str:
        if known := slot.spellings.get(value.lower()):
            return known
        text = unicodedata.normalize("NFKC", value).lower().removesuffix(".")
        if _INDIFFERENT.fullmatch(text):
            return DONTCARE
        typed = None if text in slot.spellings else typed_label(slot.type, text)
        return slot.spellings.get(typed or text) or typed or value

    return "|".join(map(standard, alternatives(label)))
