"""SUMBT and its variants."""

import numpy as np
import pytest
import torch
import toy
from conftest import training_inputs

from hf_dst import DSTError, SumbtModel, Tracker
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.models.processing import IGNORED
from hf_dst.models.sumbt.configuration import VARIANTS
from hf_dst.spans.derive import with_spans


def hidden(model, user="a hotel in the north", **options):
    chat = Tracker(model).start()
    chat.step(user, **options)
    return np.array(chat.to_dict()["arrays"]["hidden"])


@pytest.mark.parametrize("variant", VARIANTS)
def test_training_pass_computes_what_live_steps_do(encoder, variant):
    torch.manual_seed(0)
    model = SumbtModel.from_encoder(encoder(), toy.SCHEMA, variant=variant)
    assert not model.training
    rows = toy.SPLITS["validation"]
    schema, batch = training_inputs(model, "validation")
    with torch.no_grad():
        logits = model(schema, **batch)["logits"]
    live = [turn for dialogue in Tracker(model).track(rows) for turn in dialogue]
    assert any(turn.changes for turn in live)
    for slot, scores in zip(model.schema.slots, logits, strict=True):
        values = (None, "dontcare", *slot.values)
        assert [values[i] for i in scores.argmax(-1)] == [turn.state.get(slot.key) for turn in live]
        for turn, best in zip(live, scores.softmax(-1).amax(-1).tolist(), strict=True):
            for change in (change for change in turn.changes if change.slot == slot.key):
                assert change.confidence == pytest.approx(best, abs=0.001)


def test_logits_and_their_gradients_are_those_of_euclidean_distances(encoder):
    model = SumbtModel.from_encoder(encoder(), toy.SCHEMA)
    schema, batch = training_inputs(model, "validation")
    outputs = []
    model.norm.register_forward_hook(lambda _, __, output: outputs.append(output))
    logits = torch.cat(model(schema, **batch)["logits"], dim=1)
    [predicted] = outputs
    beside_values = predicted.repeat_interleave(schema["value_counts"], dim=1)
    expected = -(beside_values - schema["values"]).norm(dim=-1)
    torch.testing.assert_close(logits, expected)
    gradients = [torch.autograd.grad(each.sum(), predicted) for each in (logits, expected)]
    torch.testing.assert_close(*gradients)


def test_a_step_encodes_its_exchange_once_and_no_labels(encoder):
    model = SumbtModel.from_encoder(encoder(), toy.SCHEMA, freeze_encoder=True)
    chat, shapes = Tracker(model).start(), []
    model.encoder.register_forward_hook(lambda _, __, out: shapes.append(out[0].shape[:2]))
    chat.step("some thai food", "what")
    assert shapes == [(1, 7)]


def test_every_word_of_a_long_utterance_is_read(encoder):
    model = SumbtModel.from_encoder(encoder(), toy.SCHEMA, max_tokens=16)
    for position in (0, 150, 299):
        words = ["the"] * 300
        plain = hidden(model, " ".join(words))
        words[position] = "north"
        assert not np.allclose(hidden(model, " ".join(words)), plain, atol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_modulation_touches_only_a_new_domain_on_its_turns(encoder, variant):
    model = SumbtModel.from_encoder(
        encoder(), toy.SCHEMA, variant=variant, trained_domains=["hotel"]
    )
    both = ["hotel", "restaurant"]
    plain = hidden(model)
    assert np.array_equal(hidden(model, domains=both), plain)
    model.config.modulation_beta = 0.0
    assert np.array_equal(hidden(model, domains=["hotel"]), plain)
    hotel, restaurant = hidden(model, domains=both)
    assert np.array_equal(hotel, plain[0])
    assert not np.allclose(restaurant, plain[1], atol=1e-5)


def test_targets(encoder):
    model = SumbtModel.from_encoder(encoder(), toy.SCHEMA)
    turns = [
        {"user": "in the south", "state": {"hotel-area": "south|north"}},
        {"user": "welsh", "state": {"hotel-area": "dontcare", "restaurant-food": "welsh"}},
    ]
    [example] = model.processor().examples(
        with_spans(parse_labeled({"turns": turns}), model.schema)
    )
    assert example.targets["labels"].tolist() == [[3, 0], [1, IGNORED]]
    first, last = example.targets["spans"][0, 0]
    assert model.tokenizer.decode(example.texts[0].ids[first : last + 1]) == "south"


def test_slots_without_values_are_reported(encoder, caplog):
    Tracker(SumbtModel.from_encoder(encoder(), {"domains": {"pizza": {"slots": ["time"]}}}))
    assert "pizza-time" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variant": "triple-attn"}, "did you mean 'triple-attention'"),
        ({"gru_sise": 8}, "did you mean 'gru_size'"),
        ({"frozen_layers": 2}, "set freeze_encoder"),
        ({"max_tokens": 500}, "lower max_tokens"),
        ({"attention_heads": 5}, "do not divide"),
    ],
)
def test_wrong_options(encoder, options, message):
    with pytest.raises(DSTError, match=message):
        SumbtModel.from_encoder(encoder(), toy.SCHEMA, **options)
