import datetime
import enum
import json
from typing import Literal

import pydantic
import pytest
import yaml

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


class Address(pydantic.BaseModel):
    street: str = pydantic.Field(description="where to", examples=["Mill Lane"])


class Crust(enum.Enum):
    THIN, DEEP = "thin", "deep"


class Pizza(pydantic.BaseModel):
    """Order a pizza."""

    size: Literal["small", "large"] | None = pydantic.Field(None, description="how big")
    crust: Crust
    count: int
    spicy: bool | None
    at: datetime.time
    toppings: list[Literal["ham"]]
    address: Address | None


def test_a_pydantic_model_and_its_tool_definitions(load, caplog):
    schema = load_schema(Pizza)
    assert schema.descriptions == {"Pizza": "Order a pizza."}
    assert [(s.name, s.description, s.type, s.values, s.closed) for s in schema.slots] == [
        ("size", "how big", "text", ("small", "large"), True),
        ("crust", "", "text", ("thin", "deep"), True),
        ("count", "", "number", (), False),
        ("spicy", "", "boolean", ("yes", "no"), False),
        ("at", "", "time", (), False),
        ("toppings", "", "text", ("ham",), True),
        ("address_street", "where to", "text", ("Mill Lane",), False),
    ]
    assert "'toppings' is a list" in caplog.text
    plain, about = Pizza.model_json_schema(), {"name": "Pizza", "description": "Order a pizza."}
    for written in (
        plain,
        {"type": "function", "function": {**about, "parameters": plain}},
        [{**about, "input_schema": plain}, {"name": "hang_up", "input_schema": {}}],
        {"tools": [{**about, "inputSchema": plain}]},
    ):
        assert load_schema(written) == load(json.dumps(written), "tool.json") == schema
        assert load(yaml.safe_dump(written, sort_keys=False)) == schema


def test_sgd_services():
    slots = [
        {"name": "bus-seats", "is_categorical": True, "possible_values": ["1", "2"]},
        {"name": "direct", "is_categorical": True, "possible_values": ["True", "False"]},
        {"name": "to", "description": "the last stop", "is_categorical": False},
        {"name": "fare", "is_categorical": False},
    ]
    intent = {"required_slots": ["bus-seats", "to"], "optional_slots": {"direct": "dontcare"}}
    schema = load_schema([{"service_name": "bus", "slots": slots, "intents": [intent]}])
    assert [(slot.key, slot.type, slot.values, slot.closed) for slot in schema.slots] == [
        ("bus-seats", "number", ("1", "2"), True),
        ("bus-direct", "boolean", ("yes", "no"), True),
        ("bus-to", "text", (), False),
    ]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"type": "text"}, "cannot be of type 'text'"),
        ({"enum": "a, b"}, "'enum' is not a list"),
        ({"$ref": "https://example.org/a"}, "is not in this schema"),
        ({"$ref": "#"}, "32 levels"),
        ({"type": "array", "items": {"properties": {"a": {}}}}, "is a list of objects"),
        ("string", "is not an object"),
    ],
    ids=range(6),
)
def test_mistakes_in_a_json_schema_name_the_property(load, definition, message):
    with pytest.raises(DSTError, match=rf"order\.json: 'order': property 'size.*{message}"):
        load(json.dumps({"properties": {"size": definition}}), "order.json")


def test_references_that_multiply_are_refused():
    levels = {f"n{i}": {"allOf": [{"$ref": f"#/$defs/n{i + 1}"}] * 9} for i in range(12)}
    with pytest.raises(DSTError, match="over the limit"):
        load_schema({"$defs": levels | {"n12": {}}, "$ref": "#/$defs/n0"})


def test_a_slot_is_found_by_any_clear_name():
    schema = multiwoz_schema()
    assert schema.slot("Hotel book_people").key == "hotel-bookpeople"
    assert schema.slot("stars").key == "hotel-stars"
    with pytest.raises(DSTError, match="could be attraction-area or hotel-area"):
        schema.slot("area")
