"""Training under narrower schemas than a corpus has."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_dst.augmentation.narrowing import under_narrower_schemas
from hf_dst.core.state import domain_of
from hf_dst.data.labeled import load_labeled
from hf_dst.tracking.backends import load_model
from hf_dst.training.data import TrainingData
from hf_dst.training.epochs import Epochs
from hf_dst.training.recipe import Recipe


@pytest.fixture(scope="module")
def corpus(dataset):
    return load_labeled(dataset, "train")


@given(st.integers(0, 10_000), st.integers(1, 8))
def test_labels_stay_true_for_the_slots_that_are_kept(corpus, seed, size):
    whole = {labeled.id: labeled for labeled in corpus.dialogues}
    samples = list(under_narrower_schemas(corpus.dialogues, corpus.schema, size, Random(seed)))
    assert sorted(labeled.id for _, labeled in samples) == sorted(whole)
    for schema, labeled in samples:
        before = whole[labeled.id]
        assert labeled.dialogue == before.dialogue and schema.slots
        own = {domain_of(key) for label in before.labels for key in label.state}
        assert set(schema.domains) <= (own or set(corpus.schema.domains))
        for new, old in zip(labeled.labels, before.labels, strict=True):
            assert new.state == {key: old.state[key] for key in schema.keys if key in old.state}
            assert list(new.spans) == [span for span in old.spans if span.slot in schema.keys]
        for slot in schema.slots:
            known = corpus.schema.slot(slot.key).values
            assert slot.values == known if slot.closed else set(slot.values) <= set(known)


def test_schemas_go_down_to_one_slot_and_lose_descriptions(corpus):
    described = corpus.schema.map_slots(lambda slot: replace(slot, description="what it is"))
    samples = under_narrower_schemas(corpus.dialogues * 5, described, 1, Random(0))
    schemas = [schema for schema, _ in samples]
    assert {1, 2} <= {len(schema.slots) for schema in schemas}
    assert {schema.slots[0].description for schema in schemas} == {"", "what it is"}


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_an_epoch_has_each_dialogue_once_under_its_own_schema(corpus, streaming, share):
    model = load_model(streaming, "cpu")
    data = TrainingData(corpus.dialogues, [], corpus.schema)
    epochs = Epochs(model, data, Recipe(method="streaming", narrow_schemas=share))
    epochs.draw(0)
    assert len(epochs.examples) == len(corpus.dialogues)
    narrowed = sum(example.schema > 0 for example in epochs.examples)
    assert narrowed / len(epochs.examples) == pytest.approx(share, abs=share * (1 - share))
    for example in epochs.examples:
        assert example.targets["gold"].shape[1] == len(epochs.schemas[example.schema]["queries"])


def test_the_general_model_trains_under_them(cli, tiny_general, dataset, tmp_path):
    settings = ("narrow_schemas=1", "epochs=0.1", "validation_dialogues=2", "calibrate=false")
    flags = ("--model", tiny_general, "--data", dataset, "--out", tmp_path)
    assert '"stopped": "finished"' in cli("train", "general/finetune", *settings, *flags)


def test_a_method_of_one_schema_refuses_them(refused, dataset, tmp_path):
    flags = ("--data", dataset, "--out", tmp_path)
    assert "leave out narrow_schemas" in refused("train", "sumbt/cpu", "narrow_schemas=0.2", *flags)
