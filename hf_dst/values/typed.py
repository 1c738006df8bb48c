"""The standard spelling of a time, number or day that a tracker found in text."""

import re
from collections.abc import Container

from text_to_num import alpha2digit

from hf_dst.values.times import find_times

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_LONGEST = 80  # characters of anything that could be one such value
_RELATIVE = re.compile(r"\b(half|quarter|[1-5]?\d)(?: minutes)? (past|after|to) (.+)")
_AFTERNOON = re.compile(r" ?\b(?:(?:in the|this) (?:afternoon|evening)|at night|tonight)\b")
_MORNING = re.compile(r" ?\b(?:in the|this) morning\b")


def _in_digits(text: str) -> str:
    return alpha2digit(text.lower(), "en", threshold=0)


def _time(text: str, known: Container[str]) -> str | None:
    text = _MORNING.sub(" am", _AFTERNOON.sub(" pm", _in_digits(text)))
    text = re.sub(r"(?<![\d:.])(\d\d?) ([0-5]\d)\b", r"\1:\2", text)
    text = re.sub(r" ?o\W{0,2}clock", "", text)
    shift = 0
    if relative := _RELATIVE.search(text):
        amount, direction, text = relative.groups()
        shift = {"half": 30, "quarter": 15}.get(amount) or int(amount)
        shift *= -1 if direction == "to" else 1
    readings = next((readings for _, _, readings in find_times(f"at {text}")), [])
    if shift:
        minutes = ((int(time[:2]) * 60 + int(time[3:]) + shift) % 1440 for time in readings)
        readings = [f"{total // 60:02}:{total % 60:02}" for total in minutes]
    return next((time for time in readings if time in known), next(iter(readings), None))


def _number(text: str) -> str | None:
    numbers = re.findall(r"(?<!\w)-?\d+(?:[.,]\d+)*", _in_digits(text))
    return numbers[0] if len(numbers) == 1 else None


def _day(text: str) -> str | None:
    word = text.lower().strip(" .").removesuffix("s")
    return next((day for day in DAYS if len(word) >= 3 and day.startswith(word)), None)


def standard_value(kind: str, text: str, known: Container[str] = ()) -> str | None:
    """`17:30` for `5:30pm`, `2` for `two`, `saturday` for `Sat`; None if the type has no such form.

    A time with no am or pm is read literally, unless only its other reading is `known`.
    """
    if len(text) > _LONGEST:
        return None
    if kind == "time":
        return _time(text, known)
    if kind == "number":
        return text if text.isdecimal() and text.isascii() else _number(text)
    return _day(text) if kind == "day" else None
