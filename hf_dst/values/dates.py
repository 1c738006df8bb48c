"""The grammar of English dates, and the rules that turn each form into a day of the calendar.

`_FORMS` pairs each pattern with its rule. A rule takes the pattern's named groups and today's date,
and returns the days that they can mean. Every text has been through `fold`.
"""

import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

from hf_dst.values.context import Context, InvalidValue
from hf_dst.values.numerals import ORDINAL, SMALL, in_digits
from hf_dst.values.types.day import DAYS, NEAR_DAY, NEAR_DAYS, WEEKDAY, weekday

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_HOLIDAYS = {"christmas eve": (12, 24), "christmas day": (12, 25), "christmas": (12, 25)}
_HOLIDAYS |= {"boxing day": (12, 26), "new years eve": (12, 31), "new years day": (1, 1)}
_HOLIDAYS |= {"halloween": (10, 31), "valentines day": (2, 14)}
_FROM_EASTER = {"good friday": -2, "easter sunday": 0, "easter monday": 1, "easter": 0}

MONTH = rf"(?:{'|'.join(MONTHS)}|sept|{'|'.join(month[:3] for month in MONTHS)})(?![a-z])"
_NTH = rf"(?:[0-3]?\d(?:st|nd|rd|th)\b|{ORDINAL})"
DAY = rf"(?:{_NTH}|[0-3]?\d(?!\d|:\d| ?[ap]m\b)|{SMALL})"
YEAR = r"(?:(?:,? |-| of )(?P<year>(?:19|20)\d\d(?!\d)|'\d\d\b|(?:this|next|last) year\b))?"
_ON = rf"(?:{WEEKDAY},? )?"
_COUNT = rf"(?:\d{{1,3}}|{SMALL}|a couple(?: of)?|an?)"
_UNIT = r"(?:day|week|fortnight|month|year)"
WHICH = r"(?:this coming|this past|this|next|last|coming|previous|following)"
STEP = {"next": 1, "following": 1, "last": -1, "previous": -1, "this past": -1}

Groups = dict[str, str]


def _number(text: str) -> int:
    return 1 if text in ("a", "an") else int(in_digits(text) or 0)


def month_number(word: str) -> int:
    """Return 1 for "january" or "jan", and so on."""
    return [month[:3] for month in MONTHS].index(word[:3]) + 1


def _period(count: int, unit: str) -> relativedelta:
    days = {"day": 1, "week": 7, "fortnight": 14}.get(unit, 0)
    return relativedelta(days=count * days, months=count * {"month": 1, "year": 12}.get(unit, 0))


def in_year(month: int, day: int, year: str | None, today: date) -> date:
    """Return a day in the year that was said. With no year, it is the next such day from today."""
    if year and year.endswith("year"):
        return date(today.year + STEP.get(year.split()[0], 0), month, day)
    if year:
        number = int(year.lstrip("'"))
        if number < 100:
            number += 2000 if 2000 + number <= today.year + 20 else 1900
        return date(number, month, day)
    ahead = today.year + ((month, day) < (today.month, today.day))
    return date(ahead + -ahead % 4 * ((month, day) == (2, 29)), month, day)


def _named(parts: Groups, today: date) -> list[date]:
    """Resolve a date with a month's name, such as "3 May" or "May 3rd, 2027"."""
    return [in_year(month_number(parts["month"]), _number(parts["day"]), parts["year"], today)]


def _iso(parts: Groups, today: date) -> list[date]:
    return [date(int(parts["year"]), int(parts["month"]), int(parts["day"]))]


def _numeric(parts: Groups, today: date) -> list[date]:
    """Resolve a date such as "3/4". The day-first reading comes before the month-first one."""
    a, b = int(parts["a"]), int(parts["b"])
    orders = [(month, day) for month, day in ((b, a), (a, b)) if month <= 12]
    return [in_year(month, day, parts.get("year"), today) for month, day in orders]


def _of_month(parts: Groups, today: date) -> list[date]:
    """Resolve a day with no month's name, such as "the 3rd" or "the 3rd of next month"."""
    day = _number(parts["day"])
    ahead = STEP.get(parts["which"], 0) if parts["which"] else day < today.day
    month = today + relativedelta(months=ahead, day=1)
    if not parts["which"] and (month + relativedelta(day=31)).day < day:
        month += relativedelta(months=1)
    return [month.replace(day=day)]


def _last_nth(parts: Groups, today: date) -> list[date]:
    """Resolve "last 13th", which is the latest such day before today."""
    day = _number(parts["day"])
    earlier = (today - timedelta(back) for back in range(1, 63))
    return [one for one in earlier if one.day == day][:1]


def _edge(parts: Groups, today: date) -> list[date]:
    """Resolve the start or end of a period, such as "the end of the month"."""
    day = 31 if parts["edge"] in ("end", "last day") else 1
    if parts["month"]:
        start = in_year(month_number(parts["month"]), 28 if day > 1 else 1, parts["year"], today)
        return [start + relativedelta(day=day)]
    ahead = STEP.get(parts["which"], 0)
    if parts["unit"] == "week":
        raise InvalidValue(
            "is ambiguous: weeks start and end on different days for different people"
        )
    if parts["unit"] == "year":
        return [date(today.year + ahead, 12 if day > 1 else 1, day)]
    return [today + relativedelta(months=ahead, day=day)]


def _nth_weekday(parts: Groups, today: date) -> list[date]:
    """Resolve a date such as "the last Friday in April"."""
    wanted = DAYS.index(weekday(parts["weekday"]) or "")
    if parts["unit"] in ("week", "year"):
        return []
    if parts["month"]:
        month = in_year(month_number(parts["month"]), 28, parts["year"], today)
    else:
        month = today + relativedelta(months=STEP.get(parts["which"], 0))
    if parts["nth"] == "last":
        return [month + relativedelta(day=31, days=-6, weekday=wanted)]
    return [month + relativedelta(day=1, weeks=_number(parts["nth"]) - 1, weekday=wanted)]


def _weekday(parts: Groups, today: date) -> list[date]:
    """A bare "Friday" is the first one after today, and "next Friday" is in next week."""
    wanted = DAYS.index(weekday(parts["weekday"]) or "")
    in_this_week = today + timedelta(wanted - today.weekday())
    week, which = parts["week"] or parts["week_after"], parts["which"]
    if week or which in ("next", "following"):
        return [in_this_week + timedelta(weeks=STEP.get(week or which, 0))]
    if which in STEP:
        return [today - timedelta((today.weekday() - wanted) % 7 or 7)]
    ahead = (wanted - today.weekday()) % 7 or (0 if which == "this" else 7)
    return [today + timedelta(ahead + 7 * bool(parts["later"]))]


def _near(parts: Groups, today: date) -> list[date]:
    """Resolve a word such as "tomorrow"."""
    return [today + timedelta(NEAR_DAYS[parts["near"].removeprefix("the ")])]


def _counted(parts: Groups, today: date) -> list[date]:
    """Resolve a distance from another day, such as "in two weeks" or "a week from Friday"."""
    way, origin = parts.get("way") or "", parts.get("origin") or "now"
    start = today if origin == "now" else resolve(origin, today)[0]
    sign = -1 if way in ("ago", "back", "before", "earlier") else 1
    return [start + _period(sign * _number(parts["count"]), parts["unit"])]


def _holiday(parts: Groups, today: date) -> list[date]:
    name = parts["name"].replace("'", "")
    if name in _HOLIDAYS:
        return [in_year(*_HOLIDAYS[name], parts["year"], today)]
    first = in_year(12, 31, parts["year"], today).year
    days = [easter(year) + timedelta(_FROM_EASTER[name]) for year in (first, first + 1)]
    return [days[days[0] < today and not parts["year"]]]


def _several_days(parts: Groups, today: date) -> list[date]:
    raise InvalidValue("is ambiguous: it covers several days")


_HOLIDAY = "|".join((*_HOLIDAYS, *_FROM_EASTER)).replace("years", "year'?s").replace("nes", "ne'?s")
_IN_MONTH = rf"(?:(?P<month>{MONTH}){YEAR}|(?P<which>the|{WHICH}) (?P<unit>week|month|year)\b)"
_FORMS: list[tuple[str, Callable[[Groups, date], list[date]]]] = [
    (r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)", _iso),
    (rf"{_ON}(?P<a>[0-3]?\d)[-/.](?P<b>[0-3]?\d)[-/.](?P<year>\d{{4}}|\d\d)(?![-/.]?\d)", _numeric),
    (rf"{_ON}(?P<a>[0-3]?\d)/(?P<b>[0-3]?\d)(?!/?\d)", _numeric),
    (rf"{_ON}(?:the )?(?P<day>{DAY})(?: day of | of |[ -]?)(?P<month>{MONTH}){YEAR}", _named),
    (rf"{_ON}(?P<month>{MONTH})\.? ?(?:the )?(?P<day>{DAY}){YEAR}", _named),
    (rf"(?:the )?(?P<nth>{_NTH}|last) (?P<weekday>{WEEKDAY}) (?:of|in) {_IN_MONTH}", _nth_weekday),
    (rf"(?:the )?(?P<edge>end|start|beginning|(?:first|last) day) of {_IN_MONTH}", _edge),
    (r"last (?P<day>[0-3]?\d(?:st|nd|rd|th))\b(?! of\b)", _last_nth),
    (
        rf"{_ON}(?:the |(?=\d)|(?=[\w -]{{5,16}} month))(?P<day>{_NTH})"
        rf"(?: (?:of )?(?P<which>{WHICH}) month\b| of the month\b)?",
        _of_month,
    ),
    (
        rf"(?P<count>{_COUNT}) (?P<unit>{_UNIT})s? (?P<way>from|after|before|on) "
        rf"(?P<origin>now\b|{NEAR_DAY}|(?:{WHICH} )?{WEEKDAY})",
        _counted,
    ),
    (rf"(?P<count>{_COUNT}) (?P<unit>{_UNIT})s? (?P<way>ago|back|earlier|later)\b", _counted),
    (
        rf"(?:in|after) (?P<count>{_COUNT}) (?P<unit>{_UNIT})s?\b(?:'?s? time\b| from now\b)?",
        _counted,
    ),
    (rf"(?P<name>{_HOLIDAY})\b{YEAR}", _holiday),
    (
        rf"(?:(?P<week>{WHICH}) week,? (?:on )?|(?P<which>{WHICH}) )?(?P<weekday>{WEEKDAY})"
        rf"(?:,? (?:of )?(?P<week_after>{WHICH}) week\b|(?P<later> after next\b))?",
        _weekday,
    ),
    (rf"(?P<near>{NEAR_DAY})", _near),
    (
        rf"(?:{WHICH} (?:week(?:end)?|month|year|{MONTH})|the weekend"
        rf"|(?:(?:early|mid|late)[ -])?(?!may\b(?! \d))(?:{'|'.join(MONTHS)})(?: \d{{4}})?)\b",
        _several_days,
    ),
]
_RULES = [(re.compile(pattern), rule) for pattern, rule in _FORMS]
_ANY_FORM = "|".join(re.sub(r"\(\?P<\w+>", "(?:", pattern) for pattern, _ in _FORMS)
DATE = re.compile(rf"(?<!\w)(?<!\d[-/.:])(?=\w)(?:{_ANY_FORM})")


def resolve(text: str, today: date) -> list[date]:
    """Return the days that a date can mean. There are two if the order of day and month is open."""
    for pattern, rule in _RULES:
        if match := pattern.fullmatch(text):
            try:
                days = list(dict.fromkeys(rule(match.groupdict(), today)))
            except InvalidValue:
                raise
            except (ValueError, OverflowError):
                days = []
            if not days:
                raise InvalidValue("is not a day of the calendar")
            return days
    raise InvalidValue("is not a date")


def _resolve_past(text: str, today: date) -> list[date]:
    """Resolve a date that follows "since", where "Friday" is the last Friday and not the next."""
    if min(days := resolve(text, today)) <= today:
        return days
    for unit in ("week", "month", "year"):
        if max(earlier := resolve(text, today + _period(-1, unit))) <= today:
            return earlier
    return days


def parse_date(text: str, context: Context) -> date:
    """Return the one day that a text names. Raise `InvalidValue` if it names none, or several."""
    today = context.now.date()
    if text in ("now", "right now"):
        return today
    found = DATE.findall(text) or DATE.findall(f"the {text}")
    if not found:
        raise InvalidValue("is not a date")
    read = _resolve_past if text.startswith("since ") else resolve
    options = [read(one, today) for one in found]
    days = list(dict.fromkeys(day for days in options for day in days))
    if len(options) == 1 and context.day_first is not None:
        return days[0 if context.day_first else -1]
    if len(days) > 1:
        raise InvalidValue(f"is ambiguous: it could be {days[0]} or {days[1]}")
    return days[0]
