"""Each type finds, reads, parses, compares, samples and says its values."""

import pickle
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise
from random import Random

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from hf_dst.core.schema import SLOT_TYPES, Slot
from hf_dst.research.experiments.span_resolution import measure_resolution
from hf_dst.values.constraints import typed_value
from hf_dst.values.context import Context, InvalidValue
from hf_dst.values.conversions import as_text
from hf_dst.values.numerals import in_words
from hf_dst.values.types import TYPES, value_type

MONDAY = Context(datetime(2027, 3, 1, 9))


def read(kind, marked):
    """The readings of the span that is in brackets."""
    text = marked.replace("[", "").replace("]", "")
    return value_type(kind).readings(text, marked.index("["), marked.index("]") - 1)


@pytest.mark.parametrize(
    ("kind", "marked", "expected"),
    [
        ("number", "$[1],200", ["1200"]),
        ("number", "[two] thousand dollars", ["2000"]),
        ("number", "about [2]k", ["2000"]),
        ("number", "set it to -[18]", ["-18"]),
        ("number", "minus [18]", ["-18"]),
        ("number", "rooms 3-[4]", ["4"]),
        ("number", "[1.200,50] euros", ["1200.50"]),
        ("number", "$[2]m, not 2m of rope", ["2000000"]),
        ("number", "[2m] of rope", ["2"]),
        ("number", "[5kg]", ["5"]),
        ("number", "[\uff11\uff19]", ["19"]),
        ("number", "[a couple] of nights", ["2"]),
        ("number", "[just me]", ["1"]),
        ("number", "[two and a half]", ["2.5"]),
        ("number", "the [twenty-first] floor", ["21"]),
        ("number", "[007]", ["007"]),
        ("number", "[four double oh two]", ["4002"]),
        ("number", "[2 or 3]", []),
        ("time", "tonight at [8]", ["20:00"]),
        ("time", "Good morning, a table at [8]", ["08:00", "20:00"]),
        ("time", "quarter before [4] in the afternoon", ["15:45"]),
        ("time", "leaves between [8] and 9pm", ["20:00"]),
        ("time", "leaves [between 8 and 9pm]", ["20:00"]),
        ("time", "from [11] to 1pm", ["11:00"]),
        ("time", "from 9am until [5]", ["17:00"]),
        ("time", "from [5 to 7pm]", ["17:00"]),
        ("time", "at [ten to six]", ["05:50", "17:50"]),
        ("time", "for [2] after 7pm", ["02:00", "14:00"]),
        ("time", "out at [7] and back at 6 in the evening", ["07:00", "19:00"]),
        ("time", "[\uff11\uff19\uff1a\uff13\uff10]", ["19:30"]),
        ("time", "[half seven]", ["07:30", "19:30"]),
        ("time", "say [8 20 this evening]", ["20:20"]),
        ("time", "[7 45 morning] suits me", ["07:45"]),
        ("time", "[14 10 tomorrow]", ["14:10"]),
        ("time", "[nine thirty] in the morning", ["09:30"]),
        ("time", "[oh eight hundred]", ["08:00"]),
        ("time", "[7ish], for dinner", ["19:00"]),
        ("time", "[14h30]", ["14:30"]),
        ("time", "[2 at night]", ["02:00"]),
        ("time", "in [2 hours]", ["in 2 hours"]),
        ("time", "[27 to 6] in the evening", ["17:33"]),
        ("time", "open [14 to 16]", ["14:00"]),
        ("date", "since [Friday]", ["since Friday"]),
        ("time", "[soon]", []),
        ("day", "next [Thurs]", ["thursday"]),
        ("day", "[tomorrow]", ["tomorrow"]),
        ("date", "from 2 June to the [7th]", ["7th June"]),
        ("date", "[3]-7 May 2028", ["3 May 2028"]),
        ("date", "[the 28th] to 3 June", ["the 28th"]),
        ("date", "[banana]", []),
        ("money", "send $[1],200 now", ["$1,200"]),
        ("money", "[fifty] quid", ["fifty quid"]),
        ("email", "it's [jo.ann]@example.org.", ["jo.ann@example.org"]),
        ("email", "[a dot b at c dot com]", ["a.b@c.com"]),
        ("phone", "ring +44 20 [7946] 0958 4 times", ["+44 20 7946 0958"]),
        ("url", "(see [example].org/a?b=1).", ["example.org/a?b=1"]),
        ("code", "order B-[1234].", ["B-1234"]),
    ],
)
def test_spans_are_read_whole_and_in_context(kind, marked, expected):
    assert read(kind, marked) == expected


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("number", "1200", 1200),
        ("number", "2.5", Decimal("2.5")),
        ("money", "twelve pounds fifty", Decimal("12.5")),
        ("money", "5 dollars and 20 cents", Decimal("5.2")),
        ("money", "€1.200", 1200),
        ("money", "-$3.5k", -3500),
        ("money", "80p", Decimal("0.8")),
        ("time", "07:30", time(7, 30)),
        ("time", "in an hour and a half", time(10, 30)),
        ("day", "tomorrow", "tuesday"),
        ("date", "Friday", date(2027, 3, 5)),
        ("date", "Monday", date(2027, 3, 8)),
        ("date", "next Friday", date(2027, 3, 12)),
        ("date", "last Friday", date(2027, 2, 26)),
        ("date", "the day after tomorrow", date(2027, 3, 3)),
        ("date", "a week from Friday", date(2027, 3, 12)),
        ("date", "three weeks ago", date(2027, 2, 8)),
        ("date", "Feb 2nd", date(2028, 2, 2)),
        ("date", "the twenty-first of May, 1990", date(1990, 5, 21)),
        ("date", "the 3rd of next month", date(2027, 4, 3)),
        ("date", "last 20th", date(2027, 2, 20)),
        ("date", "last 31st", date(2027, 1, 31)),
        ("date", "the last Friday in April", date(2027, 4, 30)),
        ("date", "the end of the month", date(2027, 3, 31)),
        ("date", "since Friday", date(2027, 2, 26)),
        ("date", "since the 20th", date(2027, 2, 20)),
        ("date", "since 5 May", date(2026, 5, 5)),
        ("date", "13/4", date(2027, 4, 13)),
        ("date", "Good Friday", date(2027, 3, 26)),
        ("duration", "an hour and a half", timedelta(minutes=90)),
        ("duration", "1h30", timedelta(minutes=90)),
        ("duration", "two weeks and 3 days", timedelta(17)),
        ("boolean", "no", False),
        ("phone", "+1 (202) 555-0143", "+12025550143"),
        ("phone", "555-0143", "5550143"),
        ("url", "example.org/a", "https://example.org/a"),
    ],
)
def test_state_texts_are_parsed(kind, text, expected):
    assert value_type(kind).parse(text, MONDAY) == expected


@pytest.mark.parametrize(
    ("kind", "text", "reason"),
    [
        ("number", "banana", "is not a number"),
        ("date", "3/4", "could be 2027-04-03 or 2027-03-04"),
        ("date", "next week", "covers several days"),
        ("date", "30 February", "not a day of the calendar"),
        ("date", "Friday or Saturday", "is ambiguous"),
        ("time", "half seven", "could be 07:30 or 19:30"),
        ("duration", "30", "has no unit"),
        ("duration", "2-3 hours", "not one length"),
        ("money", "$5 or $6", "not one amount"),
        ("email", "jo@", "not an e-mail address"),
        ("phone", "+44 20 7946 09581 22", "wrong number of digits"),
    ],
)
def test_what_is_not_one_value_says_why(kind, text, reason):
    with pytest.raises(InvalidValue, match=reason):
        value_type(kind).parse(text, MONDAY)


def test_the_context_settles_what_the_text_leaves_open():
    dates = [
        value_type("date").parse("3/4/28", Context(day_first=first)) for first in (True, False)
    ]
    assert dates == [date(2028, 4, 3), date(2028, 3, 4)]
    assert value_type("phone").parse("020 7946 0958", Context(region="GB")) == "+442079460958"
    ends = [Slot("trip", name, type="date") for name in ("start_date", "dateTo")]
    assert [typed_value(slot, "last month", MONDAY).day for slot in ends] == [1, 28]


@pytest.mark.parametrize(
    ("constraint", "text", "reason"),
    [
        ({"type": "number"}, "banana", "is not a number"),
        ({"type": "number", "minimum": 0}, "minus 18", "below the minimum"),
        ({"type": "money", "maximum": 1000}, "$1,200", "above the maximum"),
        ({"type": "code", "pattern": "^B-[0-9]{4}$"}, "B-12", "does not match the pattern"),
        ({"format": "ipv4"}, "1.2.3", "does not have the format"),
        ({"values": ("ham",), "closed": True}, "jam", "is not one of ham"),
    ],
)
def test_a_value_that_breaks_its_slot_says_why(constraint, text, reason):
    slot = Slot("a", "b", **constraint)
    with pytest.raises(InvalidValue, match=reason):
        typed_value(slot, as_text(text, slot), MONDAY)


def test_no_other_package_compares_the_name_of_a_type():
    names = "|".join(TYPES)
    comparison = re.compile(rf"""\.type (?:[!=]=|(?:not )?in) [(\[{{]?["'](?:{names})["']""")
    assert comparison.search('if slot.type in ("time", "day"):')
    sources = (ROOT / "hf_dst").rglob("*.py")
    assert not [path for path in sources if comparison.search(path.read_text(encoding="utf-8"))]


def test_money_keeps_its_currency():
    money = value_type("money")
    assert pickle.loads(pickle.dumps(money.parse("20 quid"))).currency == "GBP"
    assert money.same("$1,200", "1200") and money.same("$2k", "two thousand dollars")
    assert not money.same("$20", "£20")


def test_every_type_that_a_schema_can_name_has_a_home():
    assert {value_type(name).name for name in SLOT_TYPES} == set(TYPES)


@pytest.mark.parametrize("name", TYPES)
@given(seed=st.integers(0, 10**6))
def test_a_said_value_is_found_and_read_back(name, seed):
    kind, rng = TYPES[name], Random(seed)
    value = kind.sample(rng)
    wording = kind.say(value, rng)
    text, span = f"Make it {wording}, please.", (8, 8 + len(wording))
    assert value == kind.sample(Random(seed))
    assert value in kind.readings(text, *span)
    assert kind.parse(value, Context(day_first=True)) is not None
    if kind.has_form and not wording.isalpha():
        assert span in kind.find(text)


@given(st.integers(-(10**9) + 1, 10**9 - 1))
def test_any_whole_number_is_read_back(number):
    for wording in (in_words(number), f"{number:,}", f"${number:,}".replace("$-", "-$")):
        assert read("number", f"it is [{wording}].") == [str(number)]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("number", st.decimals(-(10**9), 10**9, places=3)),
        ("money", st.decimals(-(10**9), 10**9, places=2)),
        ("date", st.dates(date(1000, 1, 1))),
        ("time", st.times().map(lambda value: value.replace(microsecond=0, fold=0))),
        ("duration", st.integers(0, 10**8).map(lambda seconds: timedelta(seconds=seconds))),
    ],
)
@given(data=st.data())
def test_a_typed_value_survives_the_state(kind, values, data):
    slot, value = Slot("a", "b", type=kind), data.draw(values)
    assert typed_value(slot, as_text(value, slot), MONDAY) == value


PIECES = "1 07 31 99999999999 two twenty oh half a hundred million k first last to of in at the"
PIECES += " may 2028 week ago next friday pm h hours - . , : / $ @ + ( ½ ² İ dot com point and"
JUMBLES = st.lists(st.sampled_from([*PIECES.split(), *" " * 30]), max_size=14).map("".join)


@pytest.mark.parametrize("name", TYPES)
@given(text=JUMBLES | st.text(max_size=20))
def test_any_text_is_read_or_refused_with_a_reason(name, text):
    kind = TYPES[name]
    spans = list(kind.find(text))
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    for reading in [text, *(one for span in spans for one in kind.readings(text, *span))]:
        try:
            kind.parse(reading, MONDAY)
        except InvalidValue as error:
            assert str(error).startswith(("is ", "has "))


def test_span_resolution_counts_an_open_reading_as_wrong():
    def example(text, hour):
        label = {"span": [3, 4], "value": {"hour": hour, "minute": 0}}
        return {"text": text, "slots": {"time": label, "time_period": {}}}

    result = measure_resolution([example("at 8 tonight", 20), example("at 8", 20)])
    assert (result["accuracy"], result["left_out"]) == (50, 2)
    assert result["outcomes"] == {"time": {"right": 1, "two readings, one right": 1}}
