"""How the bundled model behaves on text that is not MultiWOZ's."""

import re
from itertools import permutations

import pytest
import yaml
from conftest import ROOT

from hf_dst import Tracker
from hf_dst.core.schema import Schema
from hf_dst.tracking.locations import NAMED_MODELS

CONVERSATIONS = yaml.safe_load((ROOT / "tests" / "conversations.yaml").read_text())
VENUES = {"hotel": "Heron Bay Inn", "restaurant": "Trattoria Sole", "attraction": "Glass Gallery"}


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_conversation(bundled, name):
    chat = bundled.start()
    for system, user, expected in CONVERSATIONS[name]:
        changes = chat.step(user, system).changes
        assert {c.slot: c.value and c.value.lower() for c in changes} == expected, user
        assert all(change.evidence for change in changes)


def test_a_bare_number_goes_to_the_slot_that_was_asked_for(bundled):
    chat = bundled.start()
    chat.step("I need a hotel.")  # MultiWOZ sometimes labels this as a type of lodging
    for question, slot, number in (
        ("How many nights?", "stay", "4"),
        ("And how many people?", "people", "2"),
    ):
        [change] = chat.step(number, question).changes
        assert (change.slot, change.value) == (f"hotel-book{slot}", number)


def test_an_hour_is_no_party_size(bundled):
    state = bundled.start().step("Book a restaurant table for lunch on Friday at 1.").state
    assert state["restaurant-bookday"] == "friday" and "restaurant-bookpeople" not in state


def test_the_user_can_correct_what_the_application_set(bundled):
    chat = bundled.start()
    chat.step("Book a restaurant table for Monday.")
    chat.set("restaurant-bookday", "monday")
    assert chat.step("Actually, make it Friday.").state == {"restaurant-bookday": "friday"}


def test_a_schema_of_one_slot():
    schema = {"domains": {"hotel": {"slots": {"area": {"values": ["north"]}}}}}
    chat = Tracker.from_pretrained("bundled", schema=schema).start()
    assert chat.step("A hotel in the north, please.").state == {"hotel-area": "north"}


@pytest.mark.parametrize(
    "user",
    [
        "Cheap thai food in the north, please.",
        "I need a guesthouse in the east with free parking.",
        "Is there a museum in the centre?",
        "I need a train from Ely to Cambridge on Friday, leaving after 10:15.",
    ],
)
def test_a_slot_alone_is_filled_as_it_is_among_all_thirty(bundled, user):
    state = bundled.start().step(user).state
    assert len(state) > 1
    for key, value in state.items():
        alone = Tracker.from_pretrained("bundled", schema=Schema((bundled.schema.slot(key),)))
        assert alone.start().step(user).state == {key: value}


@pytest.mark.parametrize("ends", [*permutations(VENUES, 2)], ids="-".join)
@pytest.mark.parametrize("order", [1, -1])
def test_a_taxi_goes_the_way_that_was_asked(bundled, ends, order):
    chat, (first, second) = bundled.start(), ends[::order]
    chat.step(f"I'm looking for a {first} called {VENUES[first]}.")
    chat.step(f"And a {second} called {VENUES[second]}.", "Found it. Anything else?")
    state = chat.step("I need a taxi from the {} to the {}.".format(*ends), "Found that too.").state
    assert [state["taxi-departure"], state["taxi-destination"]] == [VENUES[end] for end in ends]


def test_an_unknown_name_comes_through_as_typed(bundled):
    [change] = bundled.start().step("Is there a restaurant called McGinty's Wharf?").changes
    assert change.value == change.evidence.text == "McGinty's Wharf"


def test_it_is_small_and_loads_offline(monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("used the network"))
    assert len(Tracker.from_pretrained().schema.slots) == 30
    assert sum(file.stat().st_size for file in NAMED_MODELS["bundled"].iterdir()) < 50 * 2**20


def test_the_readme_shows_real_output(cli, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True, raising=False)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.chdir(ROOT / "examples")
    printed = cli("track", "repair.jsonl", "--schema", "repair.yaml").strip()
    readme = (ROOT / "README.md").read_text()
    assert re.sub(r" \(\d\.\d\d\)", "", printed) in re.sub(r" \(\d\.\d\d\)", "", readme)


def test_later_turns_respect_what_the_application_sets(bundled):
    chat = bundled.start()
    chat.step("I'd like a cheap Thai restaurant in the north.")
    chat.clear("restaurant-area")
    chat.set("food", "Korean")
    chat.set("restaurant-name", "Paper Crane")
    expected = {"food": "korean", "name": "Paper Crane", "pricerange": "cheap"}
    chat = bundled.resume(chat.to_dict())
    for user in ("Let me think.", "Thanks for waiting.", "Could I have the phone number?"):
        assert chat.step(user, "Of course.").changes == []
    assert chat.state == {f"restaurant-{slot}": value for slot, value in expected.items()}
    state = chat.step("I need a taxi to get to the restaurant by 6pm.", "Anything else?").state
    assert state["taxi-destination"] == "Paper Crane"
    assert chat.step("Actually, I want Indian food instead.").state["restaurant-food"] == "indian"
