"""The general method on tiny encoders: what it can learn, and what holds whatever its weights."""

import json
import random

import numpy as np
import pytest
import torch
from conftest import restless
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from hf_dst import DSTError, Tracker
from hf_dst.cards.card import model_card
from hf_dst.cards.summary import read_summary
from hf_dst.cli.main import main
from hf_dst.core.dialogue import Turn
from hf_dst.formats.schemas import load_schema
from hf_dst.models.general.batching import batch_inputs
from hf_dst.models.general.decoding import Answer, SlotReader
from hf_dst.models.general.layout import Output, Tag
from hf_dst.models.general.modeling import GeneralModel
from hf_dst.models.processing import Memory
from hf_dst.models.storage import digest
from hf_dst.simulation.corpus import parse_written
from hf_dst.sources import SOURCES
from hf_dst.sources.base import Credit, TrainingSource
from hf_dst.sources.written import WrittenSource
from hf_dst.tracking.locations import model_name
from hf_dst.training.mixture import WeightedSource, with_distractors

WRITTEN = """domains:
  cafe:
    intents: {order: {required: [size]}, cancel: {}}
    slots:
      size: {values: [small, large], closed: true}
      extras: {multiple: true}
      time: {type: time}
      guest: {type: name}
      payer: {type: name}
      iced: {type: boolean}
      price: {informable: false}
---
U@order: a [big](size=large) one with [milk](extras) and [honey](extras) at [3](time=15:00)
S: For [Ana](guest) or [Bo](guest)?
U: [how much](?price) is it?
S: Two pounds.
U: [the second](guest=Bo)
S: Iced?
U: [sure](iced=yes), [he pays](payer=Bo), without the [milk](-extras)
U@none: nice weather
U@cancel: cancel it, [forget the time](time=-), [any size](size=*)
"""
FILE = parse_written(WRITTEN, "cafe")
DEVICES = ["phone", "desktop", "smart tv", "A+", "A-"]


class OneDialogue(TrainingSource):
    credit = Credit("Cafe *talk*", "the tests", "CC0", "model-labelled")

    def __init__(self, path):
        source = WrittenSource.__new__(WrittenSource)
        source._held_out = [FILE]
        self._samples = source.validation()

    def __len__(self):
        return 1

    def sample(self, index, rng):
        return self._samples[index]

    def validation(self):
        return self._samples


@pytest.fixture(scope="module")
def learnt(tmp_path_factory, encoder):
    """A model that has learnt the dialogue above by heart, from a recipe with one source."""
    folder = tmp_path_factory.mktemp("general")
    recipe = {
        **{"method": "general", "encoder": str(encoder()), "epochs": 20, "batch_size": 6},
        **{"learning_rate": 5e-3, "validate_steps": 999, "half_weights": True},
        "model": {
            "max_tokens": 128,
            "screen_layers": 1,
            "negative_slots": 8,
            "kept_intent_rate": 1,
        },
        "sources": {"cafe": {"path": str(folder), "weight": 20}},
    }
    (folder / "recipe.json").write_text(json.dumps(recipe))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SOURCES, "cafe", f"{__name__}:OneDialogue")
        assert main(["train", str(folder / "recipe.json"), "--out", str(folder / "model")]) == 0
    return folder / "model"


@pytest.fixture(scope="module")
def untrained(encoder):
    torch.manual_seed(0)
    return restless(GeneralModel.from_encoder(encoder(), FILE.schema, screen_layers=1))


def test_it_learns_every_kind_of_act(learnt):
    [(_, labeled)] = OneDialogue(None).validation()
    [results] = Tracker.from_pretrained(learnt).track([labeled.dialogue])
    assert [result.state for result in results] == [label.state for label in labeled.labels]
    assert [result.intent for result in results] == [*["order"] * 4, None, "cancel"]
    assert [result.requested for result in results] == [[], ["cafe-price"], [], [], [], []]
    taken = {change.slot: change.evidence for change in results[2].changes}
    assert (taken["cafe-guest"].turn, taken["cafe-guest"].text) == (1, "Bo")
    [extras] = [change for change in results[0].changes if change.slot == "cafe-extras"]
    assert [item.evidence.text for item in extras.items] == ["milk", "honey"]


def test_a_card_credits_the_sources_and_nothing_else(learnt):
    card = model_card({**read_summary(learnt), "name": "cafe"})
    assert r"| Cafe \*talk\* " in card
    assert "schema=schema" in card
    assert "MultiWOZ" not in card


def test_an_export_is_made_once_and_gives_the_same_predictions(learnt, monkeypatch):
    dialogues = [OneDialogue(None).validation()[0][1].dialogue]
    [expected] = Tracker.from_pretrained(learnt).track(dialogues)
    [exact] = Tracker.from_pretrained(learnt, backend="onnx").track(dialogues)
    assert [(one.state, one.intent) for one in exact] == [(e.state, e.intent) for e in expected]
    monkeypatch.setattr("subprocess.run", lambda *_, **__: pytest.fail("exported again"))
    [small] = Tracker.from_pretrained(learnt, backend="onnx-int8").track(dialogues)
    assert small[0].state == expected[0].state


@given(st.sampled_from(DEVICES), st.permutations(DEVICES), st.integers(0, 2**32 - 1))
def test_a_listed_value_said_word_for_word_never_becomes_another(untrained, said, offered, seed):
    schema = {"domains": {"d": {"slots": {"device": {"values": DEVICES, "closed": True}}}}}
    processor, memory = untrained.processor(schema), Memory()
    *_, window = processor.windows(memory, Turn(" or ".join(offered), said))
    [entry] = processor.catalog.domains["d"]
    question = processor.question_builder(window, memory).about_slot(entry, [entry], True)
    size, normal = len(question.features), np.random.default_rng(seed).normal
    outputs = 9.0 * (np.arange(len(Output)) == Output.SET)
    answer = Answer(question, outputs, normal(0, 9, (size, len(Tag))), normal(0, 9, (size, size)))
    assert SlotReader(window, answer, memory).proposal(0.5).change.value == said


@given(st.lists(st.tuples(st.text(max_size=60), st.text(max_size=60)), max_size=3))
def test_evidence_is_the_text_at_its_offsets(untrained, turns):
    chat = Tracker(untrained).start()
    for system, user in turns:
        for change in chat.step(user, system).changes:
            if at := change.evidence:
                assert turns[at.turn][at.speaker == "user"][at.start : at.end] == at.text


def test_a_late_turn_in_a_huge_schema_asks_no_more_than_an_early_one(untrained):
    slots = {f"slot{number}": {} for number in range(6)}
    tools = {f"tool{number}": {"slots": slots} for number in range(99)}
    tracker = Tracker(untrained, {"domains": tools | {"kayaks": {"slots": slots}}})
    backend, asked = tracker._engine.backend, []
    run = backend.run
    backend.run = lambda method, inputs: (asked.append(inputs.get("rows")), run(method, inputs))[1]
    chat = tracker.start()
    for _ in range(30):
        asked.clear()
        chat.step("two kayaks", "Yes?")
        rows = [one for one in asked if one is not None]
        assert sum(map(len, rows)) <= 12 + 4 * 6 and max(one.shape[1] for one in rows) < 64
    likely = tracker._engine.processor.catalog.likely_intents({"kayak"}, 2, "tool7")
    assert [entry.key for entry in likely] == ["tool7", "kayaks"]


def test_a_question_is_answered_alike_whatever_shares_its_batch(untrained):
    processor, memory = untrained.processor(), Memory()
    slots = processor.catalog.domains["cafe"]

    def reading(user):
        builder = processor.question_builder(
            next(processor.windows(memory, Turn("", user))), memory
        )
        return builder.window, [builder.about_slot(slot, slots, True) for slot in slots]

    def gates(*readings):
        inputs = untrained.tensors(batch_inputs(readings, processor.question_tokens))
        return untrained.eval().screen({}, **inputs)["gate"][: len(slots)]

    torch.testing.assert_close(gates(reading("hi")), gates(reading("hi"), reading("a large " * 9)))


def test_a_schema_is_encoded_once_and_earlier_turns_change_no_result(untrained, monkeypatch):
    encode, tokens = untrained.encode, []

    def counted(schema, **texts):
        tokens.append(int((texts["text_numbers"] > 0).sum()))
        return encode(schema, **texts)

    def attentions(tracker):
        tokens.clear()
        return tracker.start().step("a large tea", output_attentions=True).attentions, sum(tokens)

    monkeypatch.setattr(untrained, "encode", counted)
    used = Tracker(untrained)
    used.start().step("two small coffees for Ann", "What would you like?")
    (fresh, first), (later, second) = attentions(Tracker(untrained)), attentions(used)
    assert fresh == later and 0 < second < first / 2


def test_only_the_difference_from_the_encoder_is_stored(encoder, tmp_path):
    options = {"frozen_layers": 1, "screen_layers": 0, "lora_rank": 2, "store_difference": True}
    model = GeneralModel.from_encoder(encoder("roberta"), FILE.schema, **options)
    model.save_pretrained(tmp_path)
    stored = load_file(tmp_path / "model.safetensors")
    assert {*stored} == {name for name, weight in model.named_parameters() if weight.requires_grad}
    assert digest(GeneralModel.from_pretrained(tmp_path).state_dict()) == digest(model.state_dict())
    config = json.loads((tmp_path / "config.json").read_text())
    config["base_encoder"]["name"] = str(tmp_path / "gone")
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(DSTError, match="stored as a difference"):
        Tracker.from_pretrained(tmp_path)


class Numbers(TrainingSource):
    def __len__(self):
        return 10

    def sample(self, index, rng):
        return index


def test_epochs_see_a_whole_source_before_any_of_it_comes_again():
    source = WeightedSource("numbers", Numbers(), 0.4)
    drawn = [index for epoch in range(5) for index in source.draw(0, epoch)]
    assert sorted(drawn[:10]) == sorted(drawn[10:]) == list(range(10))
    assert drawn[:10] != drawn[10:]


def test_distractors_add_domains_and_keep_the_dialogues_own():
    samples = [(load_schema({"domains": {name: {"slots": ["a"]}}}), name) for name in "pqrstu"]
    widened = with_distractors(samples, 1, random.Random(0))
    assert all(schema.domains[0] == name for schema, name in widened)
    assert max(len(schema.domains) for schema, _ in widened) > 1
    assert with_distractors(samples, 0, random.Random(0)) == samples


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["general/small", "sources.written.path=nowhere"], "sources.written.weight=0"),
        (["general/small", "sources.written.weight=-1"], "sources.written.weight"),
        (["sumbt/cpu", "sources.written=."], "trains on one schema"),
    ],
)
def test_a_wrong_source_is_refused(tmp_path, refused, arguments, cause):
    assert cause in refused("train", *arguments, "--out", tmp_path)


def test_every_slot_has_attentions_over_the_whole_exchange(tiny_general):
    tracker = Tracker.from_pretrained(tiny_general)
    for text in ("", "some thai food", "north " * 200):
        plain, shown = (tracker.start().step(text, output_attentions=on) for on in (False, True))
        assert plain.changes == shown.changes
        assert shown.attentions.tokens.count("north") == text.count("north")
        assert list(shown.attentions.weights) == tracker.schema.keys
        for weights in shown.attentions.weights.values():
            assert len(weights) == len(shown.attentions.tokens)
            assert sum(weights) == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        *(((), "general"), (["dtype"], "general"), (["max_slots"], "general")),
        *((["modulation_beta"], "bundled"), (["offer_threshold"], "bundled")),
    ],
)
def test_a_schema_means_general_unless_an_option_is_only_the_bundled_models(options, chosen):
    assert model_name(None, True, options) == chosen
