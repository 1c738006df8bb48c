"""How the `general` model that comes in the package behaves on schemas that it never saw."""

import json
from decimal import Decimal

import pytest
import yaml
from conftest import ROOT

from hf_dst import Tracker
from hf_dst.tracking.backends import load_model
from hf_dst.tracking.locations import model_location

CAR = {"car_type": {"values": ["compact", "suv", "van"], "closed": True}, "pickup_city": {}}
SUPPORT = {
    "device": {"values": ["phone", "laptop", "desktop"], "closed": True},
    "order_number": {"type": "code"},
    "restarted": {"type": "boolean", "description": "whether the user has restarted the device"},
    "email": {"type": "email"},
}
PAYMENT = {
    "recipient": {"type": "name", "values": ["Maria Lopez"]},
    "amount": {"type": "number"},
    "date": {"type": "date"},
    "memo": {},
}
TIME = {"departure_time": {"type": "time"}}
ANSWERS = [
    (CAR, "Which kind of car?", "An SUV.", {"car_type": "suv"}),
    (SUPPORT, "Which device?", "desktop", {"device": "desktop"}),
    (SUPPORT, "What's the order number?", "48213977", {"order_number": "48213977"}),
    (SUPPORT, "Have you restarted it?", "yes, twice", {"restarted": "yes"}),
    (SUPPORT, "Your e-mail?", "It's jo.ann@example.org", {"email": "jo.ann@example.org"}),
    ({"item": {"description": "what to return"}}, "", "let me talk to a human", {}),
    (PAYMENT, "How much?", "$1,200", {"amount": "1200"}),
    (PAYMENT, "How much?", "two thousand dollars", {"amount": "2000"}),
    (PAYMENT, "How much?", "2k", {"amount": "2000"}),
    (PAYMENT, "Who is it for?", "Mario Lopez", {"recipient": "Mario Lopez"}),
    ({"temperature": {"type": "number"}}, "What temperature?", "minus 18", {"temperature": "-18"}),
    (TIME, "When do you leave?", "tonight at 8", {"departure_time": "20:00"}),
    (TIME, "When do you leave?", "quarter before 4 in the afternoon", {"departure_time": "15:45"}),
    (TIME, "When do you leave?", "\uff11\uff19\uff1a\uff13\uff10", {"departure_time": "19:30"}),
]


@pytest.fixture(scope="module")
def model():
    return load_model(model_location("general"), "cpu")


@pytest.fixture
def start(model):
    return lambda slots: Tracker(model, schema={"domains": {"task": {"slots": slots}}}).start()


@pytest.mark.parametrize(("slots", "system", "user", "wanted"), ANSWERS)
def test_an_answer_fills_its_slot_and_no_other(start, slots, system, user, wanted):
    state = start(slots).step(user, system).state
    assert state == {f"task-{slot}": value for slot, value in wanted.items()}


def test_a_booking_of_three_slots(model):
    demo = yaml.safe_load((ROOT / "examples/demo/domains.yaml").read_text(encoding="utf-8"))
    chat = Tracker(model, schema=yaml.safe_load(demo["Your own"]["schema"])).start()
    state = chat.step("I'd like to book a table for 4 people on Friday.").state
    assert state == {"restaurant-people": "4", "restaurant-day": "friday"}


def test_removing_one_slot_leaves_the_others(start):
    chat = start(PAYMENT)
    for slot, value in {"recipient": "Bo", "amount": Decimal(40), "date": "May 3"}.items():
        chat.set(slot, value)
    others = dict(chat.state)
    chat.set("memo", "rent")
    assert chat.step("actually remove the memo", "Shall I send it?").state == others


@pytest.mark.xfail(reason="misses a value inside a question", strict=True)
def test_a_question_can_name_a_value(model):
    account = {
        "properties": {"account": {"enum": ["checking", "savings"]}},
        "required": ["account"],
    }
    tool = {"name": "check_balance", "description": "Check the balance of an account"}
    chat = Tracker(model, schema=[tool | {"parameters": account}]).start()
    state = chat.step("What is the balance of my savings account?").state
    assert state == {"check_balance-account": "savings"}


def test_a_held_value_stays_out_of_its_rival_slot(model):
    demo = yaml.safe_load((ROOT / "examples/demo/domains.yaml").read_text(encoding="utf-8"))
    chat = Tracker(model, schema=yaml.safe_load(demo["Flights"]["schema"])).start()
    chat.step("I want to fly to Tokyo in business class.")
    state = chat.step("Actually, make it economy.", "Business class to Tokyo. Is that right?").state
    assert state == {"flight-destination": "Tokyo", "flight-cabin": "economy"}


def test_a_conversation_that_earlier_weights_saved_goes_on(model):
    saved = json.loads((ROOT / "tests/formats/2/general-conversation.json").read_text())
    tracker = Tracker(model, schema=ROOT / "examples/repair.yaml")
    chat = tracker.resume(saved)
    assert chat.to_dict() == saved | {"model": tracker.fingerprint} != saved
    assert chat.step("Make it Thursday.").state == saved["state"] | {"repair-day": "thursday"}


def test_a_saved_conversation_of_eight_slots_is_small(start):
    chat = start(SUPPORT | PAYMENT)
    for _, system, user, _ in ANSWERS * 3:
        chat.step(user, system)
    assert len(chat.state) >= 4
    assert len(json.dumps(chat.to_dict(), ensure_ascii=False).encode()) < 4000
