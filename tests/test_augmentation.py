"""Rewritten dialogues keep true labels."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain, pairwise, repeat
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_dst.augmentation.additions import with_added_slot
from hf_dst.augmentation.answers import with_bare_answers
from hf_dst.augmentation.asides import with_asides
from hf_dst.augmentation.assignments import with_assigned_values
from hf_dst.augmentation.delays import with_late_reply
from hf_dst.augmentation.invented import invent
from hf_dst.augmentation.mix import OPTIONAL_REWRITES, augment
from hf_dst.augmentation.names import renamed
from hf_dst.augmentation.rewording import with_reworded_values
from hf_dst.augmentation.spelling import respelt
from hf_dst.augmentation.swaps import with_swapped_values
from hf_dst.core.dialogue import Support
from hf_dst.core.prediction import Evidence
from hf_dst.core.schema import Slot
from hf_dst.core.state import domain_of, updated, updates
from hf_dst.corpora.multiwoz.labels import assemble, multiwoz_schema
from hf_dst.corpora.multiwoz.rides import with_ride
from hf_dst.corpora.multiwoz.unseen import NAMES
from hf_dst.corpora.ontology import pruned, with_training_values
from hf_dst.corpora.rewrites import chosen_rewrites
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.formats.schemas import load_schema
from hf_dst.models.streaming.lexicon import Lexicon
from hf_dst.spans.derive import with_spans
from hf_dst.values.spelling import holds_people

SCHEMA = multiwoz_schema()
TURNS = [
    ("", "i need a cheap place , i do not mind where .", {"hotel-pricerange": "cheap"}),
    ("there s otto s lodge .", "book it for 2 people on friday .", {"hotel-bookpeople": "2"}),
    ("ottos lodge is booked .", "are there any museum -s ?", {"attraction-type": "museum"}),
    ("yes , 3 .", "get me a taxi from the hotel at 17:30 .", {"taxi-leaveat": "17:30"}),
]
TURNS[1][2].update({"hotel-name": "ottos lodge", "hotel-bookday": "friday"})
TURNS[3][2].update({"taxi-departure": "ottos lodge"})


def labeled(turns, name="d"):
    states = [{}]
    for _, _, changes in turns:
        states.append(updated(states[-1], changes))
    rows = [{"system": system, "user": user, "state": {}} for system, user, _ in turns]
    dialogue = parse_labeled({"id": name, "turns": rows}).dialogue
    return with_spans(assemble(name, dialogue.turns, states[1:]), SCHEMA)


DIALOGUE = labeled(TURNS)
KNOWN = with_training_values(SCHEMA, [DIALOGUE])
RIDES = KNOWN.with_values({"taxi-destination": ["north pier"], "taxi-arriveby": ["09:15"]})


@given(st.text(max_size=8), st.sets(st.sampled_from(("rides", *OPTIONAL_REWRITES))))
def test_spans_and_updates_stay_true(seed, settings):
    rewrites = chosen_rewrites(dict.fromkeys(settings, 1))
    result = augment(DIALOGUE, RIDES, 1, seed, rewrites, assign_rate=1)
    assert result == augment(DIALOGUE, RIDES, 1, seed, rewrites, assign_rate=1)
    before = {}
    for number, label in enumerate(result.labels):
        assert {span.slot: span.value for span in label.spans} == updates(before, label.state)
        for at in (span.evidence for span in label.spans):
            text = getattr(result.dialogue.turns[at.turn], at.speaker)
            assert at.turn <= number and at.text and text[at.start : at.end] == at.text
        before = label.state


@given(st.text(max_size=8), st.sets(st.sampled_from(tuple(OPTIONAL_REWRITES))))
def test_offers_stay_on_their_words_and_values(seed, settings):
    offer = Support(
        "hotel-name", "ottos lodge", "exact", Evidence(2, "system", 0, 11, "ottos lodge")
    )
    labels = [
        *DIALOGUE.labels[:2],
        replace(DIALOGUE.labels[2], offers=(offer,)),
        DIALOGUE.labels[3],
    ]
    rewrites = chosen_rewrites(dict.fromkeys(settings, 1))
    result = augment(replace(DIALOGUE, labels=tuple(labels)), RIDES, 1, seed, rewrites)
    for number, label in enumerate(result.labels):
        for one in label.offers:
            at = one.evidence
            assert at.turn == number
            assert result.dialogue.turns[number].system[at.start : at.end] == at.text
            assert at.text.lower() == one.value.lower()


def test_a_late_reply_takes_its_value_from_the_turn_before():
    result = with_late_reply(DIALOGUE, KNOWN, Random(0))
    _, waiting, reply, *_ = result.dialogue.turns
    assert (waiting.system, reply.user) == TURNS[1][:2] and "lodge" not in reply.system
    states = [label.state for label in DIALOGUE.labels]
    assert [label.state for label in result.labels] == [states[0], *states]
    spoken_at = {span.slot: span.evidence.turn for span in result.labels[2].spans}
    assert spoken_at == {"hotel-name": 1, "hotel-bookpeople": 2, "hotel-bookday": 2}
    assert with_late_reply(labeled(TURNS[:1]), KNOWN, Random(0)) == labeled(TURNS[:1])


def test_a_reworded_value_keeps_its_label():
    state = {"restaurant-area": "west", "restaurant-booktime": "18:00", "train-leaveat": "09:00"}
    dialogue = labeled([("", "eat in the west at 18:00 , and take the 09:00 train", state)])
    results = [with_reworded_values(dialogue, SCHEMA, Random(seed)) for seed in range(60)]
    assert all(one.labels[0].state == state for one in results)
    said = {span.evidence.text for one in results for span in one.labels[0].spans}
    assert said == {"west", "western", "westside", "18:00", "6", "09:00"}
    texts = {one.dialogue.turns[0].user for one in results}
    assert "eat westside at 6 , and take the 09:00 train" in texts


def test_a_ride_gives_the_venue_to_the_end_that_its_words_name():
    ends = set()
    for seed in range(40):
        result = with_ride(DIALOGUE, RIDES, Random(seed))
        *earlier, last = result.labels
        assert tuple(earlier) == DIALOGUE.labels[: len(earlier)] and len(earlier) in (2, 3)
        [word] = re.findall(r"(\w+) the hotel", result.dialogue.turns[-1].user)
        end = "taxi-destination" if word == "to" else "taxi-departure"
        assert last.state[end] == "ottos lodge"
        ends.add(end)
    assert len(ends) == 2
    assert with_ride(DIALOGUE, RIDES.only(["hotel"]), Random(0)) == DIALOGUE


def test_a_swapped_value_changes_in_every_mention_and_in_every_slot_that_shares_it():
    booking = {"hotel-area": "north", "hotel-bookday": "friday", "hotel-bookstay": "1"}
    dialogue = labeled(
        [
            ("", "a hotel in the north for 1 night on friday", booking),
            ("booked for friday .", "a train on the same day", {"train-day": "friday"}),
            ("ok .", "and the north star cafe", {"restaurant-name": "north star cafe"}),
        ]
    )
    days = set()
    for seed in range(30):
        result = with_swapped_values(dialogue, SCHEMA, Random(seed))
        state, (first, second, _) = result.labels[-1].state, result.dialogue.turns
        days.add(day := state["train-day"])
        assert state == dialogue.labels[-1].state | {"hotel-bookday": day, "train-day": day}
        assert first.user.endswith(f"north for 1 night on {day}") and day in second.system
    assert len(days) > 4


def test_a_value_that_is_said_in_other_words_is_not_swapped():
    dialogue = labeled([("", "an inexpensive room", {"hotel-pricerange": "cheap"})])
    assert all(with_swapped_values(dialogue, SCHEMA, Random(n)) == dialogue for n in range(9))


def test_an_added_slot_is_said_once_and_held_to_the_end():
    added = set()
    for seed in range(60):
        result = with_added_slot(DIALOGUE, RIDES, Random(seed))
        changes = updates(DIALOGUE.labels[-1].state, result.labels[-1].state)
        for slot, value in changes.items():
            pairs = zip(result.dialogue.turns, DIALOGUE.dialogue.turns, strict=True)
            [sentence] = [new.user.removeprefix(old.user) for new, old in pairs if new != old]
            assert value in sentence and slot not in DIALOGUE.labels[-1].state
            added.add(slot)
    assert {"hotel-area", "attraction-area", "taxi-arriveby"} <= added
    assert {*map(domain_of, added)} == {"hotel", "attraction", "taxi"}
    assert not added & {"attraction-name", "hotel-parking"}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("how many nights ?", "3"),
        ("how many nights , and for how many people ?", "we will stay 3 nights ."),
        ("anything else ?", "we will stay 3 nights ."),
    ],
)
def test_an_answer_is_cut_to_its_value_where_the_question_shows_the_slot(question, answer):
    turns = [TURNS[0], (question, "we will stay 3 nights .", {"hotel-bookstay": "3"})]
    result = with_bare_answers(labeled(turns), SCHEMA, Random(0))
    exchanges = dict(zip(result.dialogue.turns, result.labels, strict=True))
    [kept] = [turn for turn in exchanges if turn.system == question]
    assert kept.user == answer and exchanges[kept].state["hotel-bookstay"] == "3"
    added = [turn for turn in result.dialogue.turns[1:] if turn != kept]
    assert added and all(turn.user.startswith(exchanges[turn].spans[0].value) for turn in added)


def test_the_application_sets_only_what_the_labels_hold_or_the_turn_replaces():
    dialogue = labeled([*TURNS, ("ok .", "make it monday .", {"hotel-bookday": "monday"})])
    seen = set()
    for seed in range(60):
        result = with_assigned_values(dialogue, RIDES, Random(seed))
        assert [one.state for one in result.labels] == [one.state for one in dialogue.labels]
        for before, label in pairwise(result.labels):
            for slot, value in label.assigned.items():
                is_held, stays = before.state.get(slot) == value, label.state[slot] == value
                assert is_held or not (stays or slot == "taxi-departure")  # said in an earlier turn
                seen.add((is_held, stays))
    assert seen == {(True, True), (True, False), (False, False)}


def test_a_rate_of_zero_changes_nothing():
    assert augment(DIALOGUE, KNOWN, 0, "seed") == DIALOGUE


def test_respelling_undoes_preprocessing_and_varies_typed_values():
    results = [respelt(DIALOGUE, Random(seed)) for seed in range(60)]
    texts = [f"{turn.system} {turn.user}" for one in results for turn in one.dialogue.turns]
    assert not [text for text in texts if re.search(r" -s| s | [.,?]", text)]
    spans = [span for one in results for label in one.labels for span in label.spans]
    assert {"5:30pm", "two", "Fri"} <= {span.evidence.text for span in spans}
    lexicon = Lexicon(SCHEMA, 0.85)
    for span in spans:
        if span.slot in ("taxi-leaveat", "hotel-bookpeople"):
            assert lexicon.resolve(SCHEMA.keys.index(span.slot), span.evidence.text) == span.value


def test_a_new_name_replaces_every_mention_and_label():
    result = renamed(DIALOGUE, SCHEMA, lambda slot, old: "Blue Door")
    assert "otto" not in repr(result)
    assert [turn.system for turn in result.dialogue.turns[1:3]] == [
        "there s Blue Door .",
        "Blue Door is booked .",
    ]
    state = result.labels[-1].state
    assert state["hotel-name"] == state["taxi-departure"] == "blue door"


def test_asides_leave_the_rest_of_the_dialogue_as_it_was():
    kinds = set()
    for seed in range(80):
        result = with_asides(DIALOGUE, KNOWN, Random(seed))
        states = dict(zip(result.dialogue.turns, result.labels, strict=True))
        for turn, label in zip(DIALOGUE.dialogue.turns, DIALOGUE.labels, strict=True):
            assert states.get(turn, label).state == label.state
        for (_, before), (turn, after) in pairwise(states.items()):
            if turn not in DIALOGUE.dialogue.turns:
                changes = updates(before.state, after.state)
                assert set(map(domain_of, changes)) <= set(before.domains)
                kinds |= {v if v in (None, "dontcare") else "value" for v in changes.values()}
                kinds |= set() if changes else {"talk"}
    assert kinds == {None, "dontcare", "value", "talk"}


def test_training_never_invents_the_words_of_the_unseen_names(monkeypatch):
    """Each of their words is offered in turn, since Faker would seldom draw one."""
    words = {word for names in NAMES.values() for name in names for word in name.lower().split()}
    kinds = {"inn", "lodge", "hotel", "guest", "house", "suites", "bed", "and", "breakfast", "of"}
    kinds |= {"kitchen", "grill", "bistro", "cafe", "bar", "museum", "gallery", "park", "college"}
    for word in sorted(words - kinds - {"hall", "centre"}):
        offered = chain([word], repeat("plain"))
        monkeypatch.setattr("hf_dst.augmentation.invented._word", lambda _, o=offered: next(o))
        name = invent(SCHEMA.slot("hotel-name"), "ottos lodge", Random(word)).lower()
        assert "plain" in name and word not in name.split()


@pytest.mark.parametrize(
    ("old", "form"),
    [
        ("8 foundry lane", r"\d+ \D+ \D+"),
        ("mill road", r"\D+ \D+"),
        ("stansted airport", r"\D+ Airport"),
        ("ely", r"(?!.* (Airport|Station)$)\D+"),
    ],
)
def test_an_invented_location_is_of_the_same_sort(old, form):
    slot = Slot("order", "address", type="location")
    names = [invent(slot, old, Random(seed)) for seed in range(30)]
    assert all(re.fullmatch(form, name) for name in names) and len(set(names)) > 25
    assert names[0] == invent(slot, old, Random(0))


def test_a_person_is_replaced_by_a_person():
    slot = Slot("pay", "to", type="name", values=("Maria Lopez", "Sam Carter"))
    names = tuple(invent(slot, "maria lopez", Random(seed)) for seed in range(40))
    assert holds_people(Slot("pay", "to", values=names))
    assert not [name for name in names if re.search(r" (House|Place|Centre)$", name)]


@pytest.mark.parametrize("listed", [("True", "False"), ("yes", "no")])
def test_a_boolean_aside_is_labelled_as_its_words_say(listed):
    gift = {"type": "boolean", "values": listed, "closed": True}
    schema = load_schema({"domains": {"shop": {"slots": {"gift": gift}}}})
    wanted = parse_labeled({"turns": [{"user": "a gift", "state": {"shop-gift": listed[0]}}]})
    wanted = replace(wanted, labels=(replace(wanted.labels[0], domains=("shop",)),))
    seen = defaultdict(set)
    for seed in range(100):
        result = with_asides(with_spans(wanted, schema), schema, Random(seed))
        for turn, label in zip(result.dialogue.turns, result.labels, strict=True):
            seen[turn.user].add(label.state.get("shop-gift"))
    assert seen["sorry , i meant no gift ."] == {listed[1].lower()}
    assert seen["add gift , please ."] == {listed[0].lower()}


def test_pruning_drops_rare_values_and_minority_spellings():
    labels = ["ottos lodge"] * 3 + ["otto s lodge"] * 2
    said = [("ottos lodge", label) for label in labels] + [("elm inn", "elm inn")]
    train = [labeled([("", text, {"hotel-name": label})]) for text, label in said]
    slots = pruned(with_training_values(SCHEMA, train), train).slots
    assert slots[SCHEMA.keys.index("hotel-name")].values == ("ottos lodge",)
    assert [slot for slot in slots if slot.closed] == [s for s in SCHEMA.slots if s.closed]
