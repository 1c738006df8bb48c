import json

import pytest

from hf_dst import DSTError
from hf_dst.core.schema import load_schema
from hf_dst.corpora.multiwoz_labels import multiwoz_schema


@pytest.fixture
def load(tmp_path):
    def load(text, name="schema.yaml"):
        (tmp_path / name).write_text(text)
        return load_schema(tmp_path / name)

    return load


def test_bare_yaml_values_stay_as_typed(load):
    schema = load(
        "domains:\n  pizza:\n    slots:\n      pickupTime:\n      on: {type: Boolean}\n"
        "      odd: {values: [no, 12:30, 007, 1.50, Large, large], closed: yes}\n"
    )
    time, flag, odd = schema.slots
    assert (time.key, time.words, time.type) == ("pizza-pickupTime", "pickup time", "text")
    assert (flag.name, flag.values) == ("on", ("yes", "no"))
    assert (odd.values, odd.closed) == (("no", "12:30", "007", "1.50", "Large"), True)


def test_round_trip(load):
    schema = multiwoz_schema()
    assert len(schema.slots) == 30
    assert load(json.dumps(schema.to_dict()), "schema.json") == schema


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        ("{size: {valeus: [a]}}", "slot 'pizza-size': unknown key 'valeus'; did you mean 'values'"),
        ("{size: {type: tim}}", "slot 'pizza-size': unknown type 'tim'; did you mean 'time'"),
        ("{size: {values: 'a, b'}}", "'values' is not a list"),
        ("{size: {values: [[a]]}}", "a value is a list"),
        ("{size: {closed: true}}", "is closed and has no values"),
        ("{size: {}, size: {}}", "'size' is given twice"),
        ("{size: {}, Size: {}}", "repeated name"),
        ("{}", "no slots found"),
        ("{size: [", "invalid YAML at line"),
        ("[" + ",".join(f"s{i}" for i in range(2001)) + "]", "2,000 slots"),
    ],
    ids=range(10),
)
def test_mistakes_name_the_slot_and_cause(load, slots, message):
    with pytest.raises(DSTError, match=rf"schema\.yaml: .*{message}"):
        load(f"domains:\n  pizza:\n    slots: {slots}\n")


def test_a_later_format_is_refused(load):
    with pytest.raises(DSTError, match="upgrade hf-dst"):
        load("format_version: 2\nnew_key: 1\n")
