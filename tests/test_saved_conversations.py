"""Saved conversations are small, are checked, and outlive changes of schema and weights."""

import gzip
import json
from copy import deepcopy
from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
import torch
from conftest import ROOT, restless
from hypothesis import given
from hypothesis import strategies as st
from scripted import engine

from hf_dst import DSTError, Tracker
from hf_dst.cards.summary import read_summary
from hf_dst.core.prediction import Change, Evidence, Item
from hf_dst.formats.schemas import load_schema
from hf_dst.models.general.memory import remember
from hf_dst.models.general.modeling import GeneralModel
from hf_dst.models.streaming.codes import NEVER
from hf_dst.registry.methods import NAMED_MODELS
from hf_dst.tracking.conversation import begin, restore
from hf_dst.tracking.releases import BUNDLED_WEIGHTS, GENERAL_WEIGHTS, is_upgrade

FROZEN = ROOT / "tests" / "formats" / "1"
SAMPLES = json.loads((FROZEN / "conversations.json").read_text())
SLOTS = {"on": {"type": "date"}, "extras": {"multiple": True}} | dict.fromkeys("abcdef")
SCHEMA = {"domains": {"hire": {"slots": SLOTS}}}


@pytest.fixture(scope="module")
def tracker():
    return Tracker.from_pretrained(FROZEN / "streaming")


@pytest.fixture
def chat():
    now = datetime(2027, 3, 1, 9, tzinfo=ZoneInfo("Europe/London"))
    chat = begin(engine(SCHEMA), "one", now, day_first=True, region="gb")
    chat.step("#hire on[3/4] extras[a map] extras[salt, pepper]")
    chat.step("#hire " + " ".join(f"{name}[a few words]" for name in "abcdef"))
    chat.step("how are you")
    return chat


def test_everything_comes_back(chat):
    text = json.dumps(chat.to_dict())
    again = restore(engine(SCHEMA), json.loads(text))
    assert len(text) < 4096 and "arrays" not in text
    assert again.to_dict() == chat.to_dict() and again.now.tzinfo == chat.now.tzinfo
    assert again.values == chat.values and again.values["hire-on"] == date(2027, 4, 3)
    assert again.intent is None and again.step("#hire").turn == 3


@pytest.mark.parametrize(
    "damage",
    [
        *({"turns": -1}, {"turns": 1}, {"turns": 2.5}, {"state": None}, {"off_topic": "maybe"}),
        *({"intent": "fly"}, {"now": "soon"}, {"zone": "Moon/Base"}, {"region": "XX"}),
        {"items": {"hire-extras": [{"value": "a tent"}]}},
        {"mentions": {"hire-nothing": [{"value": "x"}]}},
        *({"history": [{"user": 3}]}, {"mentions": {"hire-a": [["x", 0, "user"]]}}),
        *({"mentions": {"hire-a": [["x", 9, 0, 1]]}}, {"id": "\ud800"}),
    ],
    ids=ascii,
)
def test_damage_is_refused(chat, damage):
    with pytest.raises(DSTError, match="is damaged"):
        restore(engine(SCHEMA), chat.to_dict() | damage)


def test_endless_numbers_and_texts_get_a_short_refusal(chat):
    far = chat.to_dict()
    far["evidence"]["hire-on"]["end"] = 10**5000
    for saved in (far, *(chat.to_dict() | {"format_version": v} for v in (10**5000, "x" * 999))):
        with pytest.raises(DSTError, match=r"^.{,200}$"):
            restore(engine(SCHEMA), saved)


@pytest.mark.parametrize(
    ("array", "value"),
    [("slots", None), ("slots", float("nan")), ("slots", 1e39), ("ages", 99), ("ages", -1)],
)
def test_impossible_arrays_are_refused(tracker, array, value):
    saved = deepcopy(SAMPLES["streaming"]["saved"])
    saved["arrays"][array][0][0] = value
    with pytest.raises(DSTError, match="is damaged"):
        tracker.resume(saved)


def test_a_reworded_schema_keeps_the_arrays(tracker):
    saved = tracker.resume(SAMPLES["streaming"]["saved"]).to_dict()
    reworded = tracker.schema.map_slots(lambda slot: replace(slot, description="other words"))
    again = Tracker.from_pretrained(FROZEN / "streaming", schema=reworded).resume(saved).to_dict()
    assert again | {"schema": saved["schema"]} == saved


@pytest.mark.parametrize("method", ["streaming", "sumbt"])
def test_a_slot_can_be_added(tracker, method):
    saved, folder = SAMPLES[method]["saved"], FROZEN / method
    schema = load_schema(folder / "schema.json").to_dict()
    schema["domains"]["hotel"]["slots"]["view"] = {"values": ["sea", "garden"]}
    chat = Tracker.from_pretrained(folder, schema=schema).resume(saved)
    assert chat.state == saved["state"] != {}
    assert chat.to_dict().get("evidence", {}) == saved["evidence"]
    result = chat.step(**SAMPLES[method]["next"])
    assert result.turn == saved["turns"] and result.state.keys() >= saved["state"].keys()


def test_rebuilt_arrays_know_the_ages_of_values_and_offers(tracker):
    saved, keys = SAMPLES["streaming"]["saved"], tracker.schema.keys
    offer = {"turn": 0, "speaker": "system", "start": 0, "end": 5, "text": "north " * 3000}
    other = saved | {"model": "other", "turns": 4, "offers": {keys[-1]: offer}}
    arrays = tracker.resume(other, any_model=True).to_dict()["arrays"]
    values = {key: 3 - at["turn"] for key, at in saved["evidence"].items()}
    assert values and arrays["ages"][0] == [values.get(key, NEVER) for key in keys]
    assert arrays["ages"][1] == [NEVER] * (len(keys) - 1) + [3]
    assert any(map(any, arrays["slots"]))


@pytest.mark.parametrize(
    ("name", "released"), [("bundled", BUNDLED_WEIGHTS), ("general", GENERAL_WEIGHTS)]
)
def test_the_shipped_weights_are_the_latest_release_and_only_upgrades_resume(name, released):
    *earlier, latest = released
    assert read_summary(NAMED_MODELS[name])["weights_sha256"] == latest
    assert all(is_upgrade(old, latest) and not is_upgrade(latest, old) for old in earlier)


def test_other_weights_go_on_only_when_asked(chat):
    other = engine(SCHEMA, weights="newer")
    with pytest.raises(DSTError, match="any_model=True"):
        restore(other, chat.to_dict())
    assert restore(other, chat.to_dict(), any_model=True).values == chat.values


def test_an_old_bundled_conversation_goes_on_with_a_general_model(bundled):
    saved = json.loads(gzip.decompress((FROZEN / "bundled-conversation.json.gz").read_bytes()))
    general = engine(bundled.schema, reads_intents=True)
    assert restore(general, saved).state == saved["state"]
    with pytest.raises(DSTError, match="another model"):
        restore(general, bundled.resume(saved).to_dict())


def test_a_list_that_is_longer_than_any_one_value_comes_back():
    chat = begin(engine(SCHEMA))
    chat.step(" ".join(f"extras[item number {number}]" for number in range(60)))
    assert len(chat.state["hire-extras"]) > 500
    assert restore(engine(SCHEMA), chat.to_dict()).values == chat.values


REPAIR_SLOTS = (
    *("customer_name", "street_address", "phone_number", "appliance_type"),
    *("fault_description", "preferred_date", "preferred_time", "replacement_parts"),
)
REPAIR = {"domains": {"appliance_repair": {"slots": {name: {} for name in REPAIR_SLOTS}}}}


def general_model(encoder, seed):
    torch.manual_seed(seed)
    options = {"frozen_layers": 1, "screen_layers": 0, "change_threshold": 0.0}
    return restless(GeneralModel.from_encoder(encoder(), REPAIR, **options))


@pytest.fixture(scope="module")
def general(encoder):
    return general_model(encoder, 0)


def test_the_fullest_memory_of_the_general_model_is_under_4_kb(general):
    """Long turns, every slot filled, and new values offered for every slot, for 1,000 turns."""
    chat = Tracker(general).start("conversation-0123456789")
    chat.step("That is a long story, and here it is. " * 30, "Please tell me all about it. " * 30)
    memory, keys = chat._memory, chat._schema.keys
    for turn in range(1, 1000):
        spans = [Evidence(turn, "system", 110, 130, f"about three words {n}") for n in range(12)]
        offers = [Item(span.text, span) for span in spans]
        changes = [Change(key, spans[0].text, 1.0, spans[0]) for key in keys]
        memory = remember(memory, changes, dict.fromkeys(keys, offers[1:]), turn)
    chat._memory = replace(memory, turns=1000, normalized=memory.state)
    saved = chat.to_dict()
    assert len(saved["state"]) == len(saved["mentions"]) == 8
    assert len(json.dumps(saved)) < 4000
    assert Tracker(general).resume(saved)._memory.mentions == memory.mentions


def test_the_general_model_goes_on_as_if_it_had_never_been_saved(general):
    tracker = Tracker(general)
    chat, changes = tracker.start(), 0
    for number in range(6):
        turn = ("thai food", "which") if number % 2 else ("a hotel in the north " * 20, "no " * 90)
        resumed = tracker.resume(json.loads(json.dumps(chat.to_dict())))
        result = chat.step(*turn)
        assert resumed.step(*turn) == result
        changes += len(result.changes)
    assert changes


def test_the_general_model_resumes_with_another_schema_or_other_weights(general, encoder):
    chat = Tracker(general).start()
    chat.step("a hotel in the north please")
    chat.set("customer_name", "Alice")
    saved, schema = chat.to_dict(), deepcopy(REPAIR)
    slots = schema["domains"]["appliance_repair"]["slots"]
    slots["customer_name"] = {"description": "who is calling"}
    reworded = Tracker(general, schema)
    slots["warranty"] = {"type": "boolean"}
    extended, newer = Tracker(general, schema), Tracker(general_model(encoder, 1), schema)
    with pytest.raises(DSTError, match="another model"):
        newer.resume(saved)
    for again in (
        reworded.resume(saved),
        extended.resume(saved),
        newer.resume(saved, any_model=True),
    ):
        assert (again.values, again.intent) == (chat.values, chat.intent)
        assert again.step("no thanks").turn == 1


JSON_VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, -1, 2**31, 10**30, 0.5, float("nan"), "", "user", "x" * 501])
    | st.sampled_from(["hire-on", "hotel-area", "dontcare", "a|b", "\ud800", "9999-12-31T23:59"])
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["hire-a", "hotel-area", "value"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def damage(data, part):
    """Replace or remove one thing somewhere inside a saved conversation."""
    key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
    if part[key] and isinstance(part[key], dict | list) and data.draw(st.integers(0, 3)):
        damage(data, part[key])
    elif data.draw(st.integers(0, 3)):
        part[key] = data.draw(JSON_VALUES)
    else:
        del part[key]


@pytest.fixture(scope="module")
def samples(tracker):
    """Engines, each with a conversation that it can resume: one with lists, and one with arrays."""
    chat = begin(scripted := engine(SCHEMA), now=datetime(2027, 3, 1, tzinfo=ZoneInfo("UTC")))
    chat.step("#hire on[tomorrow] extras[a map] extras[salt] a[words]")
    saved = chat.to_dict() | {
        "mentions": {"hire-b": [["x", 0, 0, 1], ["y", 0, 2, 5, "user", "why"]]}
    }
    return [(scripted, saved), (tracker._engine, SAMPLES["streaming"]["saved"])]


@given(data=st.data())
def test_any_damage_is_refused_or_harmless(samples, data):
    resuming, saved = samples[data.draw(st.integers(0, 1))]
    damage(data, saved := deepcopy(saved))
    try:
        chat = restore(resuming, saved, any_model=data.draw(st.booleans()))
    except DSTError as error:
        assert len(str(error).splitlines()) == 1
        return
    assert not chat.values.keys() & chat.invalid.keys()
    chat.step("a hotel in the north please")
    text = json.dumps(chat.to_dict(), allow_nan=False, ensure_ascii=False).encode()
    assert restore(resuming, json.loads(text)).state == chat.state
