"""Simulated and varied dialogues have labels that agree with their text."""

import random
from functools import cache

import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_dst.core.dialogue import NO_INTENT
from hf_dst.core.state import DONTCARE, ITEM_SEPARATOR
from hf_dst.formats.schemas import load_schema
from hf_dst.simulation.material import is_yes_no
from hf_dst.simulation.simulator import simulate
from hf_dst.sources.simulated import SimulatedSource
from hf_dst.sources.written import WrittenSource
from hf_dst.values.types import TYPES, value_type

SEEDS = st.integers(0, 2**32)
SLOTS = st.one_of(
    st.fixed_dictionaries({"type": st.sampled_from(sorted(TYPES))}),
    st.fixed_dictionaries(
        {
            "values": st.lists(st.sampled_from(["red", "Sea_View", "2", "{x}", "[y]"]), min_size=1),
            "closed": st.booleans(),
            "multiple": st.booleans(),
            "description": st.sampled_from(["", "the colour", "when it is (roughly)", "<a|b>"]),
        }
    ),
)
NAMES = st.sampled_from(["to", "n", "is_open", "pickupTime", "my_email", "größe", "_"])
DOMAINS = st.fixed_dictionaries({"slots": st.dictionaries(NAMES, SLOTS, min_size=1, max_size=4)})
SCHEMAS = st.dictionaries(st.sampled_from(["van", "book_room"]), DOMAINS, min_size=1)


@cache
def source(kind):
    return kind(ROOT / "dataset_scripts/many_domains")


def says(slot, support, text):
    """Whether the supporting words, read on their own terms, give the value."""
    at, value = support.evidence, support.value.lower()
    read = value_type(slot.type).readings(text, at.start, at.end)
    return value.replace("_", " ") in {r.lower().replace("_", " ") for r in (at.text, *read)}


def check(schema, labeled, is_literal=False):
    """Replay the updates. With `is_literal`, a value must be said, or have been named before."""
    slots = {slot.key: slot for slot in schema.requestable}
    state, named = {}, set()
    for number, (turn, label) in enumerate(
        zip(labeled.dialogue.turns, labeled.labels, strict=True)
    ):
        state |= label.assigned
        named |= {value.lower() for value in state.values()}
        named |= {offer.value.lower() for offer in label.offers}
        assert turn.user.strip()
        for support in (*label.offers, *label.spans):
            at, slot = support.evidence, slots[support.slot]
            assert at.turn == number and getattr(turn, at.speaker)[at.start : at.end] == at.text
            if support.value not in (None, DONTCARE):
                assert not slot.closed or support.value in slot.values
                if is_literal and not is_yes_no(slot):
                    is_named = support in label.spans and support.value.lower() in named
                    assert (
                        is_named
                        or support.removed
                        or says(slot, support, getattr(turn, at.speaker))
                    )
        for span in label.spans:
            before = state.pop(span.slot, "")
            is_list = slots[span.slot].multiple and DONTCARE not in (before, span.value)
            items = before.split(ITEM_SEPARATOR) if before and is_list and span.value else []
            assert span.evidence.speaker == "user" and (span.value in items) == span.removed
            items = [
                item for item in [*items, span.value] if not span.removed or item != span.value
            ]
            state |= {span.slot: ITEM_SEPARATOR.join(items)} if any(items) else {}
            assert state.get(span.slot, "") != before
        assert state == label.state
        assert label.intent in {NO_INTENT, *(intent.key for intent in schema.intents)}
        assert set(label.requested) <= {*slots, *(slot.key for slot in schema.request_slots)}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(SCHEMAS, SEEDS)
def test_any_schema_is_simulated_with_labels_that_agree_with_the_text(domains, seed):
    schema = load_schema({"domains": domains})
    labeled = simulate(schema, random.Random(seed))
    check(schema, labeled, is_literal=True)
    assert 3 <= len(labeled.labels) <= 6
    assert labeled == simulate(schema, random.Random(seed))


@pytest.mark.slow
@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.sampled_from([WrittenSource, SimulatedSource]), SEEDS)
def test_samples_of_the_corpus_agree_with_their_varied_schemas(kind, seed):
    rng = random.Random(seed)
    check(*source(kind).sample(rng.randrange(len(source(kind))), rng))


@pytest.mark.slow
def test_the_rare_acts_occur():
    simulated, rng, seen = source(SimulatedSource), random.Random(0), set()
    for _ in range(500):
        _, labeled = simulated.sample(rng.randrange(len(simulated)), rng)
        for before, label in zip(labeled.labels, labeled.labels[1:], strict=False):
            values = {span.value for span in label.spans if span.kind == "varied"}
            acts = {
                "any": DONTCARE in values,
                "emptied": None in values and label.state,
                "item removed": any(span.removed for span in label.spans),
                "offer taken": values & {offer.value for offer in label.offers},
                "offer taken later": values & {offer.value for offer in before.offers},
                "offer refused": label.offers and not label.spans,
                "copied": values & (set(before.state.values()) - {"yes", "no", DONTCARE}),
                "set and changed": any(span.slot in label.assigned for span in label.spans),
                "request": label.requested,
                "off topic": label.intent == NO_INTENT,
                "other intent": before.intent and label.intent not in (before.intent, NO_INTENT),
            }
            seen |= {act for act, happened in acts.items() if happened}
    assert seen == set(acts)
