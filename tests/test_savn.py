"""SAVN's slot attention and its value normaliser."""

import json
from itertools import product

import pytest
import torch
import toy
from conftest import launch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from transformers import AutoModel

from hf_dst import DSTError, Normalizer, SavnModel, Tracker
from hf_dst.core.dialogue import Turn
from hf_dst.corpora.multiwoz.labels import multiwoz_schema
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.models.normalizer.modeling import NormalizerModel, match_loss
from hf_dst.models.processing import IGNORED
from hf_dst.models.savn.modeling import best_spans
from hf_dst.models.savn.processing import GATE_DONTCARE, GATE_NONE, GATE_SPAN
from hf_dst.spans.derive import with_spans

SOUTH = {"domains": {"hotel": {"slots": {"area": {"values": ["Southside"]}}}}}


def labelled(*turns):
    return with_spans(parse_labeled({"turns": list(turns)}), multiwoz_schema())


def test_fits_and_keeps_what_has_left_the_window(savn):
    rows = toy.SPLITS["train"]
    assert any(len(row["turns"]) > 2 for row in rows)
    for row, tracked in zip(rows, Tracker.from_pretrained(savn).track(rows), strict=True):
        assert [turn.state for turn in tracked] == [turn["state"] for turn in row["turns"]]
        for change in (change for turn in tracked for change in turn.changes):
            at = change.evidence
            assert row["turns"][at.turn][at.speaker][at.start : at.end] == at.text == change.value


def test_window_is_newest_first_with_markers(encoder):
    model = SavnModel.from_encoder(encoder(), toy.SCHEMA, candidates=["no"])
    window = model.processor().window([Turn("what", "thai"), Turn("which", "north")], newest=5)
    assert model.tokenizer.decode(window.tokens.ids) == (
        "[CLS] no [SEP] user north [SEP] system which [SEP] user thai [SEP]"
    )
    assert window.sources == [None, (5, "user"), (5, "system"), (4, "user")]


def test_a_piece_of_a_word_widens_to_the_word(encoder):
    window = (
        SavnModel.from_encoder(encoder(), toy.SCHEMA).processor().window([Turn("", "a WiFi!")], 0)
    )
    piece, _ = window.tokens.locate(4, 4, 5)
    assert (window.text(piece, piece)[0], window.text(*window.word(piece))[0]) == ("F", "WiFi")


@pytest.mark.parametrize(("targets", "area"), [("sp", "downtown"), ("raw", None)])
def test_targets(encoder, targets, area):
    model = SavnModel.from_encoder(encoder(), multiwoz_schema(), window=2, targets=targets)
    first = {"train-day": "friday"}
    second = first | {"hotel-area": "centre", "hotel-internet": "yes", "hotel-stars": "dontcare"}
    third = second | {"train-departure": "cambridge", "restaurant-food": "thai"}
    dialogue = labelled(
        {"user": "friday", "state": first},
        {"user": "downtown, wifi", "state": second},
        {"system": "thai?", "user": "please", "state": third},
    )
    processor = model.processor()
    example, window = (
        processor.examples(dialogue)[2],
        processor.window(dialogue.dialogue.turns[1:], 2),
    )
    found = {
        key: (gate, None if span[0] == IGNORED else window.text(*span)[0])
        for key, gate, span in zip(
            model.schema.keys, *(example.targets[k][0] for k in ("gates", "spans")), strict=True
        )
        if gate != GATE_NONE
    }
    assert found == {
        "hotel-area": (GATE_SPAN, area),
        "hotel-internet": (GATE_SPAN, "yes"),
        "hotel-stars": (GATE_DONTCARE, None),
        "restaurant-food": (GATE_SPAN, "thai"),
        "train-departure": (GATE_SPAN, "cambridge"),
    }


def test_the_gate_is_drawn_to_the_words_and_never_to_a_candidate(encoder):
    model = SavnModel.from_encoder(encoder(), multiwoz_schema(), attention_loss_weight=1.0)
    state = {"hotel-internet": "yes", "train-departure": "cambridge"}
    dialogue, processor = labelled({"user": "some wifi", "state": state}), model.processor()
    [example], window = processor.examples(dialogue), processor.window(dialogue.dialogue.turns, 0)
    mentions = dict(zip(model.schema.keys, example.targets["mentions"][0].tolist(), strict=True))
    assert window.text(*mentions["hotel-internet"])[0] == "wifi"
    assert (mentions["train-departure"], mentions["hotel-area"]) == ([IGNORED] * 2, [0, 0])

    schema = model.encode_schema(**model.tensors(processor.schema_inputs()))
    drawn = model(schema, **model.tensors(processor.collate([example])))["loss"]
    model.config.attention_loss_weight = 0
    assert model(schema, **model.tensors(processor.collate([example])))["loss"] < drawn


@given(st.lists(st.integers(-2, 2), min_size=1, max_size=9), st.integers(1, 4), st.integers(0, 99))
def test_best_span_is_the_best_inside_one_segment(segments, longest, seed):
    pointers = torch.randn(2, len(segments), generator=torch.Generator().manual_seed(seed))
    allowed = [
        (first, last)
        for first, last in product(range(len(segments)), repeat=2)
        if 0 <= last - first < longest
        and len(set(segments[first : last + 1])) == 1
        and segments[first] >= 0
    ]
    expected = max(allowed, key=lambda s: pointers[0, s[0]] + pointers[1, s[1]], default=(-1, -1))
    first, last, _ = best_spans(pointers[None, None], torch.tensor([segments]), longest)
    assert (first.item(), last.item()) == expected


def test_one_folder_holds_both_parts(savn, tmp_path):
    AutoModel.from_pretrained(savn).save_pretrained(tmp_path)
    assert not (tmp_path / "normalizer").exists()
    alone, stored = (Normalizer.from_pretrained(path) for path in (savn / "normalizer", tmp_path))
    assert alone.fingerprint == stored.fingerprint
    with pytest.raises(DSTError, match="is a value normaliser"):
        Tracker.from_pretrained(savn / "normalizer")


def test_threshold_and_a_replaced_ontology(savn):
    always, never = (Normalizer.from_pretrained(savn, schema=SOUTH, threshold=t) for t in (-1, 1))
    assert (always("hotel-area", "south"), always("hotel-area", "dontcare")) == (
        "Southside",
        "dontcare",
    )
    assert never("hotel-area", "southside") == "southside"
    with pytest.raises(DSTError, match="did you mean 'hotel-area'"):
        always("hotel-aera", "south")


@pytest.mark.parametrize("tracker", ["savn", "trained"])
def test_a_normaliser_follows_any_tracker_and_repeats_no_change(savn, request, tracker):
    normalizer = Normalizer.from_pretrained(savn, schema=SOUTH, threshold=-1)
    path = request.getfixturevalue(tracker)
    chat = Tracker.from_pretrained(path, normalizer=normalizer).start()
    assert chat.step("a hotel in the south please").state == {"hotel-area": "Southside"}
    later = chat.step("some thai food", "anything else")
    assert [(change.slot, change.value) for change in later.changes] == [
        ("restaurant-food", "thai")
    ]
    with pytest.raises(DSTError, match="another normalizer"):
        Tracker.from_pretrained(path, normalizer=False).resume(chat.to_dict())


def test_a_span_is_normalised_once_however_long_it_stays_in_the_window(savn, monkeypatch):
    normalizer = Normalizer.from_pretrained(savn, schema=SOUTH, threshold=-1)
    asked, many = [], normalizer.many
    monkeypatch.setattr(normalizer, "many", lambda pairs: asked.extend(pairs) or many(pairs))
    tracker = Tracker.from_pretrained(savn, normalizer=normalizer)
    chat = tracker.start()
    chat.step("a hotel in the south please")
    later = tracker.resume(chat.to_dict()).step("some thai food", "anything else")
    assert later.state == {"hotel-area": "Southside", "restaurant-food": "thai"}
    assert asked == [("hotel-area", "south"), ("restaurant-food", "thai")]


def test_both_terms_of_the_normalisers_loss():
    values = torch.tensor([[2.0, 0.0], [0.0, 1.0], [3.0, 4.0]])
    spans = torch.tensor([[1.0, 0.0], [3.0, 4.0], [-1.0, 0.0]])
    losses = match_loss(
        spans, values, torch.tensor([0, 2, IGNORED]), torch.tensor([True, True, False])
    )
    listed = -torch.tensor([2.0, 0.0]).log_softmax(0)[0]
    torch.testing.assert_close(losses, torch.tensor([listed, 0.8 + 1, 0.0 + 1]))


def test_a_temperature_softens_only_the_loss_of_listed_values(encoder):
    schema = multiwoz_schema()
    model = NormalizerModel.from_encoder(encoder(), schema, loss_temperature=1e9).eval()
    [example] = model.processor().training_examples(
        [labelled({"user": "north", "state": {"hotel-area": "north"}})]
    )
    batch = model.tensors(model.processor().collate([example]))
    among_five_areas = torch.tensor(5.0).log()
    torch.testing.assert_close(model({}, **batch)["loss"], among_five_areas)
    batch["labels"].fill_(IGNORED)  # the span still equals a value, so their cosine is 1
    torch.testing.assert_close(model({}, **batch)["loss"], torch.tensor(2.0))


def test_frozen_embeddings_stay_out_of_a_stored_difference(encoder, tmp_path):
    options = {"encoder_layers": 1, "freeze_embeddings": True, "store_difference": True}
    model = NormalizerModel.from_encoder(encoder(), multiwoz_schema(), **options)
    model.save_pretrained(tmp_path)
    stored = load_file(tmp_path / "model.safetensors")
    assert stored.keys() == {name for name, p in model.named_parameters() if p.requires_grad}
    assert stored and not [name for name in stored if "embeddings" in name]
    assert NormalizerModel.from_pretrained(tmp_path).weights_digest() == model.weights_digest()


def test_identical_pairs_are_capped_and_unsupported_labels_left_out(encoder):
    model = NormalizerModel.from_encoder(encoder(), multiwoz_schema(), encoder_layers=1)
    said = [("north", "north")] * 9 + [("downtown", "centre"), ("south", "west")]
    dialogues = [labelled({"user": text, "state": {"hotel-area": value}}) for text, value in said]
    [example] = model.processor().training_examples(dialogues)
    assert sorted(example.targets["labels"]) == [0, 2, 2, 2, 2, 2]


def test_example_trains_both_parts_in_two_processes_and_scores(encoder, dataset, tmp_path):
    settings = [f"encoder={encoder()}", "model.encoder_layers=0", "model.max_tokens=64"]
    script = ["train_savn.py", "--recipe", "savn/cpu", *settings, "normalizer.epochs=1"]
    printed = launch([*script, "--data", dataset, "--out", tmp_path], processes=2)
    assert printed.count("Protocol strict: 5 dialogues") == 1
    summary = json.loads((tmp_path / "training.json").read_text())
    assert summary["normalizer"]["hardware"]["processes"] == 2


def test_records_with_and_without_normalisation(savn, dataset, tmp_path, cli):
    command = ("evaluate", "--model", savn, "--data", dataset, "--record", tmp_path)
    cli(*command)
    cli(*command, "--normalizer", "none")
    results = json.loads((tmp_path / "metrics.json").read_text())["results"]
    assert {name: r["normalized"] for name, r in results.items()} == {
        "test": True,
        "test-unnormalized": False,
    }
