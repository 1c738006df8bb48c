"""Deriving the words that support each labelled value."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_dst.corpora.multiwoz.labels import multiwoz_schema
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.spans.derive import with_spans
from hf_dst.values.times import parse_time


def spans_of(*turns):
    labeled = with_spans(parse_labeled({"turns": list(turns)}), multiwoz_schema())
    return [label.spans for label in labeled.labels]


@pytest.mark.parametrize(
    ("slot", "value", "marked", "kind"),
    [
        ("hotel-area", "north", "Up [North], not northampton.", "exact"),
        ("hotel-area", "centre", "🍜 İ like [downtown]", "varied"),
        ("hotel-area", "west", "the [wets] side", "misspelling"),
        ("hotel-area", "east", "that is easy", "none"),
        ("hotel-area", "dontcare", "It [doesn't matter].", "varied"),
        ("hotel-pricerange", "expensive", "something inexpensive", "none"),
        ("hotel-internet", "yes", "with free [Wi-Fi]", "varied"),
        ("hotel-bookpeople", "2", "[two] people for 2 nights", "varied"),
        ("hotel-bookstay", "2", "for [2] nights and 2 people", "exact"),
        ("hotel-bookstay", "2", "2 people at 2:30, code X2Y", "none"),
        ("hotel-bookpeople", "1", "that one is fine", "none"),
        ("hotel-name", "maple guest house", "try the [Maple]", "varied"),
        ("hotel-name", "maple guest house", "any guest house", "none"),
        ("train-day", "tuesday", "on thursday", "none"),
        ("train-day", "thursday", "on [thirsday]", "misspelling"),
        ("train-day", "friday|sunday", "[sunday] then", "exact"),
        ("train-leaveat", "17:30", "after [5:30pm].", "varied"),
        ("train-leaveat", "17:30", "after 5:30 am", "none"),
        ("train-leaveat", "12:00", "around [noon]", "varied"),
        ("train-destination", "kings lynn", "to [King's Lynn]", "varied"),
        ("restaurant-food", "thai", "some [\uff34\uff48\uff41\uff49] food", "varied"),
        ("hotel-name", "$2000", "up to [$2000].", "exact"),
        ("hotel-name", "$2000", "up to [2000] dollars", "varied"),
        ("hotel-name", "c++", "not C but [C++] please", "exact"),
        ("hotel-name", "a b c d e f g h i j k", "so: [a b c d e f g h i j k]!", "exact"),
        ("restaurant-food", "寿司", "我想吃[寿司]吧", "exact"),
    ],
)
def test_spans(slot, value, marked, kind):
    text = marked.replace("[", "").replace("]", "")
    [[span]] = spans_of({"user": text, "state": {slot: value}})
    found = span.evidence and (span.evidence.start, span.evidence.end)
    assert (span.kind, found) == (
        kind,
        (marked.find("["), marked.find("]") - 1) if "[" in marked else None,
    )


def test_spans_look_back_and_never_ahead():
    first, second, third = spans_of(
        {"user": "hello", "state": {"train-day": "friday"}},
        {"system": "Try Luigi Grill.", "user": "On Friday.", "state": {"train-day": "friday"}},
        {"user": "A taxi there.", "state": {"taxi-destination": "luigi grill"}},
    )
    assert (first[0].kind, second) == ("none", ())
    assert (third[0].evidence.turn, third[0].evidence.speaker) == (1, "system")
    assert (third[1].slot, third[1].value) == ("train-day", None)


@given(
    st.text(max_size=30),
    st.text(max_size=30),
    st.text(min_size=1, max_size=8),
    st.sampled_from(multiwoz_schema().keys),
)
def test_offsets_always_point_at_the_text(before, after, value, slot):
    user = f"{before} {value} {after}"
    for span in spans_of({"user": user, "state": {slot: value}})[0]:
        assert (span.kind == "none") == (span.evidence is None)
        if span.evidence:
            assert user[span.evidence.start : span.evidence.end] == span.evidence.text != ""


@given(st.integers(0, 23), st.integers(0, 59))
def test_every_spelling_of_a_time_reads_back(hour, minute):
    twelve = f"{hour % 12 or 12}:{minute:02}{'am' if hour < 12 else ' PM'}"
    assert parse_time(twelve) == parse_time(f"{hour}:{minute:02}") == f"{hour:02}:{minute:02}"
