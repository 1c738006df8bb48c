"""Reading and scoring Schema-Guided Dialogue, and training on it beside another corpus."""

import json
import shutil

import pytest

from hf_dst import DSTError, Tracker
from hf_dst.cards.card import model_card
from hf_dst.cards.summary import read_summary
from hf_dst.cli.main import main
from hf_dst.corpora.sgd import read_sgd
from hf_dst.models.processing import Example
from hf_dst.research.experiments.any_schema.services import measure_services
from hf_dst.scoring.frames import score_frames
from hf_dst.spans.derive import with_spans
from hf_dst.tracking.backends import load_model
from hf_dst.training.batches import plan_epoch
from hf_dst.training.mixture import open_sources
from hf_dst.training.recipe import load_recipe


def service(name, **slots):
    listed = [
        {"name": slot, "is_categorical": bool(values), "possible_values": values}
        for slot, values in slots.items()
    ]
    return {"service_name": name, "slots": listed}


def user(text, **states):
    frames = [{"service": name, "state": {"slot_values": own}} for name, own in states.items()]
    return {"speaker": "USER", "utterance": text, "frames": frames}


def system(text, name, slot, words):
    start = text.index(words)
    spans = [{"slot": slot, "start": start, "exclusive_end": start + len(words)}]
    return {"speaker": "SYSTEM", "utterance": text, "frames": [{"service": name, "slots": spans}]}


def dialogue(name, ferry, with_cab):
    asked = {"port": ["Oban"], "seats": ["2"]}
    turns = [
        user("Two seats to Oban", **{ferry: asked}),
        system("Is Oban Pier right? Try the Puffin.", ferry, "boat", "Puffin"),
        user("Yes", **{ferry: asked | {"port": ["Oban Pier", "Oban"]}}),
        system("Anything else? Our phone is 123.", ferry, "phone", "123"),
        user("A cab to the old mill", Cab_1={"to": ["the old mill"]}),
    ]
    services = [ferry, "Cab_1"] if with_cab else [ferry]
    return {"dialogue_id": name, "services": services, "turns": turns[: 5 if with_cab else 3]}


def write_sgd(root):
    for split, ferry in (("train", "Ferry_1"), ("dev", "Ferry_2")):
        schema = [service(ferry, port=[], boat=[], seats=["1", "2"]), service("Cab_1", to=[])]
        rows = [dialogue(f"1_{number}", ferry, number % 2 == 0) for number in range(5)]
        (root / split).mkdir(parents=True)
        (root / split / "schema.json").write_text(json.dumps(schema))
        (root / split / "dialogues_001.json").write_text(json.dumps(rows))
    return root


@pytest.fixture(scope="module")
def sgd(tmp_path_factory):
    return write_sgd(tmp_path_factory.mktemp("sgd"))


@pytest.fixture(scope="module")
def joint(tmp_path_factory, streaming, dataset, sgd):
    out = tmp_path_factory.mktemp("joint")
    settings = [f"sgd={sgd}", "model.frozen_layers=0", "learning_rate=5e-3", "epochs=25"]
    settings += ["sgd_weight=1", "batch_size=4", "rounds=1"]
    flags = ["--model", str(streaming), "--data", str(dataset), "--out", str(out)]
    assert main(["train", "streaming/cpu-sgd", *settings, "validate_steps=999", *flags]) == 0
    return out


def test_a_split_has_frames_offers_and_services(sgd):
    split = read_sgd(sgd, "train")
    labels = split.dialogues[0].labels
    assert [label.domains for label in labels] == [("Ferry_1",), ("Ferry_1",), ("Cab_1",)]
    offers = [[(offer.slot, offer.evidence.text) for offer in label.offers] for label in labels]
    assert offers == [[], [("Ferry_1-boat", "Puffin")], []]
    assert labels[1].state["Ferry_1-port"] == "Oban|Oban Pier"
    parts = [(schema.domains, len(own)) for schema, own in split.parts(split.dialogues)]
    assert parts == [(["Ferry_1", "Cab_1"], 3), (["Ferry_1"], 2)]


def test_unseen_services_are_measured_alike_from_a_folder_and_an_archive(sgd, streaming, tmp_path):
    model = load_model(streaming, "cpu")
    figures = measure_services(model, sgd)
    assert figures["unseen_services"] == ["Ferry_2"]
    shutil.make_archive(tmp_path / "sgd", "zip", sgd)
    assert measure_services(model, tmp_path) == figures


def test_frames_are_scored_apart_and_only_at_their_turns(sgd):
    split = read_sgd(sgd, "train")
    ferry = {"Ferry_1-port": "oban", "Ferry_1-seats": "2"}
    states = [ferry | {"Cab_1-to": "early"}, ferry | {"Ferry_1-seats": "2 2"}]
    states.append({"Cab_1-to": "old mill"})  # 16 of 20 characters match
    rows = [{"id": "1_0", "turn": turn, "state": state} for turn, state in enumerate(states)]

    def scored(*services):
        scores = score_frames(rows, split.dialogues[:1], split.schema, services)
        assert scores["baseline"]["joint_goal_accuracy"] == 0
        return scores["frames"], scores["joint_goal_accuracy"]

    assert (scored("Ferry_1"), scored("Cab_1")) == ((2, 50), (1, 80))
    assert scored("Ferry_1", "Cab_1") == (3, pytest.approx(60))
    with pytest.raises(DSTError, match="no turn is about Bus_1"):
        scored("Bus_1")


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_has_one_schema_and_an_epoch_has_every_example(seed):
    examples = [Example([], {}, number % 3) for number in range(41)]
    batches = [batch for step in plan_epoch(examples, 4, 1, seed, 0) for batch in step]
    assert sorted(index for batch in batches for index in batch) == list(range(41))
    assert all(len({examples[index].schema for index in batch}) == 1 for batch in batches)


@pytest.mark.slow
def test_joint_training_learns_sgd_keeps_its_own_schema_and_credits_both(joint, streaming, sgd):
    assert Tracker.from_pretrained(joint).schema == Tracker.from_pretrained(streaming).schema
    split = read_sgd(sgd, "train")
    tracker = Tracker.from_pretrained(joint, schema=split.schema)
    [predictions] = tracker.track([split.dialogues[0].dialogue])
    assert predictions[0].state == {"Ferry_1-port": "Oban", "Ferry_1-seats": "2"}
    labeled = with_spans(split.dialogues[0], split.schema)
    [example] = tracker._engine.processor.examples(labeled)
    assert example.targets["offers"][:, split.schema.keys.index("Ferry_1-boat")].nonzero() == ([1],)
    card = " ".join(model_card(read_summary(joint) | {"name": "joint"}).split())
    assert all(text in card for text in ("5 more from SGD", "CC BY-SA 4.0", "MIT licence"))


@pytest.mark.slow
def test_a_share_of_sgd_is_drawn_in_each_epoch_and_the_card_counts_it(joint, sgd):
    recipe = load_recipe("streaming/cpu-sgd", [f"sgd={sgd}", "sgd_weight=0.4", "epochs=1"])
    [source] = open_sources(recipe)
    drawn = [{labeled.id for _, labeled in source.draw(0, epoch)} for epoch in range(2)]
    assert [len(ids) for ids in drawn] == [2, 2] and drawn[0].isdisjoint(drawn[1])
    run = read_summary(joint) | {"name": "joint", "recipe": recipe.model_dump()}
    assert "4 more from SGD" in model_card(run)


@pytest.mark.slow
def test_a_card_counts_every_earlier_run(joint):
    run = read_summary(joint) | {"name": "joint", "steps": 700, "training_seconds": 90}
    run.pop("earlier", None)
    card = model_card(run | {"earlier": run | {"earlier": run}})
    assert "from 2 run(s) of 1,400 steps and 3 minutes in all" in card


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sumbt/cpu"], "trains on one schema"),
        (["streaming/cpu", "hold_out=hotel"], "leave out sgd or hold_out"),
        (["streaming/cpu", "sgd=nowhere"], "has no train/schema.json"),
    ],
)
def test_a_wrong_use_of_sgd_is_refused(sgd, dataset, tmp_path, refused, arguments, cause):
    recipe, *settings = arguments
    flags = ("--data", dataset, "--out", tmp_path)
    assert cause in refused("train", recipe, f"sgd={sgd}", *settings, *flags)
