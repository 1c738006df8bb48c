"""The grammar of clock times, and the rules by which nearby words choose between am and pm.

A time is a number of minutes after midnight here. Every text has been through `fold`, so it is in
lower case and has ASCII digits.
"""

import re
from collections.abc import Iterator

from hf_dst.values.numerals import TEEN, UNIT, in_digits

WHOLE_DAY = 24 * 60
NOON = 12 * 60

_HOUR = rf"(?:2[0-4]|[01]?\d|twenty(?:[ -](?:one|two|three))?\b|{TEEN}|{UNIT})"
_MINUTES = rf"(?:(?:twenty|thirty|forty|fifty)\b(?:[ -]{UNIT})?|{TEEN})"
_DAYTIME = "(?:morning|afternoon|evening|night)"
_PART = rf"(?:in the (?:early |late )?{_DAYTIME}|at night)"
_WHEN = rf"(?:(?:this )?{_DAYTIME}|tonight|today|tomorrow)\b"
_CLOCK = (
    rf"(?:(?:(?:12|twelve) )?(?P<named>noon|midday|midnight)"
    rf"|(?P<zero>oh |zero )?(?P<hour>{_HOUR})"
    rf"(?:(?P<mark>[:.;h]| ?: ?)?(?P<minute>[0-5]\d)(?::[0-5]\d)?"
    rf"| (?P<apart>[0-5]\d)(?= ?[ap]\.?m\b| {_PART}| {_WHEN}| ?$)"
    rf"|[ -](?P<words>{_MINUTES}|(?:oh|o|zero)[ -]{UNIT})(?! ?min| people)"
    rf"| (?P<hundred>hundred)(?: hours)?)?(?P<military>h| ?hrs)?)"
    rf"(?P<oclock> ?o\W{{0,2}}clock)?(?P<ish>[ -]?ish)?"
    rf"(?: ?(?P<half>[ap])(?: ?\. ?m\b\.?| ?m)|(?<=\d)(?P<letter>[ap]))?(?: (?P<part>{_PART}))?"
)
# The words before the hour in "quarter to six", "ten past six" and "half six".
_OFFSET = (
    rf"(?P<amount>half|(?:a )?quarter|[1-5]?\d|{_MINUTES}|{UNIT})(?P<unit> min(?:ute)?s?)?"
    r"[ -](?P<way>past|after|to|before|till?|of)[ -]|(?P<british>half) "
)
_START, _END = r"(?<![\w$€£])(?<!\d[:.,/])(?=\w)", r"(?!\w|[:.,/]\d)"
TIME = re.compile(rf"{_START}(?:{_OFFSET})?{_CLOCK}{_END}")
_WITHOUT_OFFSET = re.compile(rf"{_START}{_CLOCK}{_END}")
_RANGE_LINK = re.compile(r" ?(?:-|to|and|or|until|till?|through) ?")
_PART_OF_DAY = re.compile(
    r"(?<!good )\b(morning|breakfast|sunrise|dawn|afternoon|lunch(?:time)?|brunch"
    r"|evening|dinner|supper|tonight|tonite|(?<!per )(?<!\ba )(?<!one )(?<!1 )night)s?\b"
)
# Each part of the day stands for twelve hours, which start at this hour.
_FROM_HOUR = {"morning": 0, "breakfast": 0, "sunrise": 0, "dawn": 0, "brunch": 7}
_FROM_HOUR |= {"lunch": 7, "lunchtime": 7, "afternoon": 12, "evening": 13, "dinner": 12}
_FROM_HOUR |= {"supper": 12, "tonight": 16, "tonite": 16, "night": 17}
_SENTENCE_END = re.compile(r"(?<![ap]\.m)[.!?;](?: |$)|\n")


def is_range(match: re.Match[str]) -> bool:
    """Whether the words are two times, as "nine to five" and "14 to 16" are."""
    digits = in_digits(match["amount"] or "")
    if not digits or not digits.isdigit() or match["unit"] or match["way"] == "past":
        return False
    first, second = int(digits), int(in_digits(match["hour"] or "12") or 0)
    return first % 5 > 0 if first <= 12 else first < second


def _is_offset(match: re.Match[str]) -> bool:
    """Whether "ten to six" is 5:50, and neither a range nor a number beside a time."""
    amount, way = match["amount"], match["way"]
    if amount.endswith(("half", "quarter")) or match["unit"] or way == "past":
        return True
    before = match.string[max(0, match.start() - 10) : match.start()]
    if way == "of" or match["minute"] or re.search(r"\b(?:from|between|for|of) $", before):
        return False
    if amount in ("5", "10"):
        return bool(re.search(r"\b(?:at|by|about|around) $", before))
    return not is_range(match)


def find_clocks(text: str) -> Iterator[re.Match[str]]:
    """Find every time in a text, including a bare number that could be an hour."""
    position = 0
    while match := TIME.search(text, position):
        position = match.end()
        if match["amount"] and not _is_offset(match):
            position = match.end("amount")
            match = _WITHOUT_OFFSET.fullmatch(text, match.start(), position)
        if match:
            yield match


def _within(options: list[int], part: str) -> list[int]:
    """Keep the times that fall within a part of the day."""
    start = _FROM_HOUR[part] * 60
    return [time for time in options if (time - start) % WHOLE_DAY < NOON]


def own_readings(match: re.Match[str]) -> list[int]:
    """Return the times that a match can mean without its context, the literal reading first."""
    parts = match.groupdict()
    if parts["named"]:
        options = [0 if parts["named"] == "midnight" else NOON]
    else:
        hour = int(in_digits(parts["hour"]) or 0)
        said = parts["minute"] or parts["apart"] or parts["words"] or "0"
        time = hour * 60 + int(in_digits(re.sub(r"^o[ -]", "oh ", said)) or 0)
        is_exact = parts["zero"] or parts["hundred"] or parts["military"] or parts["mark"] == "h"
        if (half := parts["half"] or parts["letter"]) and hour <= 12:
            options = [time % NOON + NOON * (half == "p")]
        elif (
            hour > 12 or hour == 0 or (not parts["part"] and (is_exact or parts["hour"][0] == "0"))
        ):
            options = [time]
        else:
            options = [time, (time + NOON) % WHOLE_DAY]
            if parts["part"]:
                options = _within(options, parts["part"].split()[-1])
    if amount := parts.get("amount") or parts.get("british"):
        shift = int(
            {"half": "30", "quarter": "15"}.get(amount.split()[-1]) or in_digits(amount) or 0
        )
        shift *= 1 if parts["way"] in (None, "past", "after") else -1
        return [(time + shift) % WHOLE_DAY for time in options]
    return options


def in_context(options: list[int], before: str, after: str) -> list[int]:
    """Choose between am and pm by the other end of a range, or by a part of the day."""
    if len(options) == 1:
        return options
    before, after = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
    link = _RANGE_LINK.match(after)
    end = link and TIME.match(after, link.end())
    if end and len(ends := own_readings(end)) == 1:
        return [min(options, key=lambda time: (ends[0] - time) % WHOLE_DAY)]
    for start in find_clocks(before):
        if _RANGE_LINK.fullmatch(before, start.end()) and len(starts := own_readings(start)) == 1:
            return [min(options, key=lambda time: (time - starts[0] - 1) % WHOLE_DAY)]
    # A part of the day belongs to the time that is nearest to it.
    cues = []
    for text, is_before in ((before, True), (after, False)):
        for cue in _PART_OF_DAY.finditer(text):
            between = text[cue.end() :] if is_before else text[: cue.start()]
            beside = text[: cue.start()] if is_before else text[cue.end() :]
            is_taken = re.search(r"(?:\d|clock) (?:in the|at) $", beside) or re.search(
                r"\b(?:at|by|until) \d|\d:\d|\b(?:before|after) $", between
            )
            if not is_taken:
                cues.append((len(between), cue[1]))
    return _within(options, min(cues)[1]) if cues else options
