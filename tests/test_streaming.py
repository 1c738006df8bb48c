import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import toy
from conftest import launch, restless, training_inputs
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from transformers import AutoModel

from hf_dst import DSTError, StreamingModel, Tracker
from hf_dst.cards.summary import read_summary
from hf_dst.core.dialogue import Support
from hf_dst.core.prediction import Evidence
from hf_dst.core.state import updated
from hf_dst.corpora.multiwoz.labels import multiwoz_schema
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.models.processing import IGNORED
from hf_dst.models.streaming import codes, objective
from hf_dst.research.benchmarks.timing import recording
from hf_dst.spans.derive import with_spans
from hf_dst.training.loop import Loop

SCHEMA = {
    "domains": {
        "hotel": {
            "slots": {
                "name": {"type": "name"},
                "area": {"type": "area", "values": toy.AREAS, "closed": True},
                "wifi": {"type": "boolean"},
            }
        },
        "taxi": {"slots": {"to": {"type": "location"}, "time": {"type": "time"}}},
    }
}
# One dialogue that needs every operation.
TURNS = [
    ("", "a hotel in the north with wifi", {"hotel-area": "north", "hotel-wifi": "yes"}),
    ("try Elm", "hm", {}),
    ("anything else", "book that", {"hotel-name": "Elm", "hotel-area": None}),
    ("what else", "a taxi there at 5pm", {"taxi-to": "Elm", "taxi-time": "17:00"}),
    ("which area", "any", {"hotel-area": "dontcare"}),
]


def labeled_dialogue(schema):
    rows, state = [], {}
    for system, user, changes in TURNS:
        state = updated(state, changes)
        rows.append({"system": system, "user": user, "state": state})
    return with_spans(parse_labeled({"id": "d", "turns": rows}), schema)


def create(encoder, schema=SCHEMA, **options):
    torch.manual_seed(0)
    return StreamingModel.from_encoder(encoder(), schema, head_size=24, **options)


def training_labels(model):
    """The labels of `TURNS` as the objective takes them, and the number of turns."""
    [example] = model.processor().examples(labeled_dialogue(model.schema))
    targets = model.tensors(example.targets)
    labels = objective.Labels(*(targets[name].long() for name in objective.Labels._fields))
    return labels._replace(is_spoken=targets["is_spoken"]), targets["turns"]


@pytest.fixture(scope="module")
def untrained(encoder):
    return Tracker(restless(create(encoder)))


def test_every_operation_is_learnt_and_has_its_evidence(encoder):
    model = create(encoder, head_dropout=0, schema_dropout=0, encoder_dropout=False)
    processor, labeled = model.processor(), labeled_dialogue(model.schema)
    schema = model.tensors(processor.schema_inputs())
    batch = model.tensors(processor.collate(processor.examples(labeled)))
    optimizer = torch.optim.Adam(model.train().parameters(), 4e-3)
    for _ in range(200):
        optimizer.zero_grad()
        model(schema, **batch)["loss"].backward()
        optimizer.step()
    [predictions] = Tracker(model).track([labeled.dialogue])
    assert [p.state for p in predictions] == [label.state for label in labeled.labels]
    found = {(c.slot, c.value): c.evidence for p in predictions for c in p.changes}
    for key in (("hotel-name", "Elm"), ("taxi-to", "Elm")):
        assert (found[key].turn, found[key].speaker, found[key].text) == (1, "system", "Elm")
    assert found["taxi-time", "17:00"].text == "5pm"
    assert found["hotel-wifi", "yes"].text == "wifi"
    assert found["hotel-area", "dontcare"].text == "any"

    model.config.offer_threshold = 1.0
    [wary] = Tracker(model).track([labeled.dialogue])
    assert [p.state for p in wary[:2]] == [p.state for p in predictions[:2]]
    assert "hotel-name" not in wary[2].state


def test_a_copy_points_at_the_name_of_the_domain_that_it_comes_from(encoder):
    model, held = create(encoder), {"hotel-name": "Elm"}

    def pointed_at(user):
        first = {"user": "a hotel called Elm", "state": held}
        turns = [first, {"user": user, "state": held | {"taxi-to": "Elm"}}]
        labeled = with_spans(parse_labeled({"id": "d", "turns": turns}), model.schema)
        [example] = model.processor().examples(labeled)
        at = (1, model.schema.keys.index("taxi-to"))
        start, end = example.targets["spans"][at]
        if start == IGNORED:
            return None
        offsets = example.texts[1].offsets
        return user[offsets[start, 0] : offsets[end, 1]], bool(example.targets["is_spoken"][at])

    assert pointed_at("a taxi to the Hotel please") == ("Hotel", False)
    assert pointed_at("a taxi to the hotel Elm") == ("Elm", True)
    assert pointed_at("a taxi there") is None


@pytest.mark.parametrize(
    ("word", "trust", "hotel", "expected"),
    [
        ("Hotel", 0.9, 0.25, 0.75),
        ("hotel", 0.5, 0.25, 0.25),  # the pointer is unsure
        ("taxi", 0.9, 0.25, 0.25),  # the slot's own domain
        ("there", 0.9, 0.25, 0.25),
        ("hotel", 1.0, 0.0, 0.0),  # the hotel has nothing to copy
    ],
)
def test_a_copy_favours_the_domain_that_it_points_at(untrained, word, trust, hotel, expected):
    keys = untrained.schema.keys
    source, column = keys.index("hotel-name"), keys.index("taxi-to")
    copies = np.zeros(2 * len(keys))
    copies[[source, len(keys) + column]] = hotel, 1 - hotel
    span = Evidence(0, "user", 0, len(word), word)
    steered = untrained._engine.processor._steered(copies, column, span, trust)
    assert (steered[source], steered.sum()) == pytest.approx((expected, 1))


@pytest.mark.parametrize("is_own", [False, True])
def test_training_can_follow_the_models_own_mistakes(encoder, is_own):
    labels, turns = training_labels(create(encoder))

    def always_indifferent(rows, held, ages):
        operations = torch.eye(len(codes.OPERATIONS))[codes.INDIFFERENT].log()
        zeros = torch.zeros(*held.shape, 1)
        return objective.Decision(operations.expand(*held.shape, -1), zeros, zeros)

    arguments = (labels, labels.gold, turns, torch.tensor([is_own]))
    past = objective.replay(always_indifferent, *arguments)
    expected = torch.full_like(labels.gold, codes.ANY) if is_own else labels.gold
    assert past.values[1:, 0].equal(expected[:-1]) and past.gold[1:].equal(labels.gold[:-1])
    assert past.ages[:, 1, 0].tolist() == [codes.NEVER, codes.NEVER, 0, 1, 2]  # the offer of Elm


@pytest.mark.parametrize("trusts", [False, True])
def test_a_value_taken_from_the_system_can_be_learnt_as_an_offer(encoder, trusts):
    slots = {"name": {"values": ["Elm", "Oak"]}, "rooms": {"type": "number", "values": [1, 2]}}
    model = create(encoder, {"domains": {"hotel": {"slots": slots}}}, trust_offers=trusts)
    turns = [
        {"system": "Oak is full but Elm has 2 rooms", "user": "hm", "state": {}},
        {"system": "well", "user": "yes", "state": {"hotel-name": "Elm", "hotel-rooms": "2"}},
    ]
    labeled = with_spans(parse_labeled({"id": "d", "turns": turns}), model.schema)
    [example] = model.processor().examples(labeled)
    targets = example.targets
    assert (targets["offers"][0] == targets["gold"][1]).tolist() == [trusts, trusts]
    assert targets["picks"][1].tolist() == [IGNORED if trusts else 0, 1]


@pytest.mark.parametrize("trusts", [False, True])
def test_an_offer_that_the_labels_lack_is_unlearnt_unless_it_is_trusted(encoder, trusts):
    labels, turns = training_labels(create(encoder))
    shape = labels.gold.shape
    past = objective.replay(None, labels, labels.gold, turns, torch.tensor([False]))
    widths = (len(codes.OPERATIONS), len(toy.AREAS), 2 * shape[1])
    decision = objective.Decision(*(torch.zeros(*shape, width) for width in widths))
    pointers = torch.full((*shape, 4, 30), 0.1).log()  # every slot finds an offer at every turn
    pointers[0, 0, 2, 0] = torch.tensor(0.9).log()  # but for one
    objective.loss(decision, pointers.requires_grad_(), labels, past, trusts).backward()
    is_taught = pointers.grad[:, :, 2].ne(0).any(-1)
    expected = labels.offers != codes.EMPTY
    expected[0, 0] = True
    assert is_taught.equal(expected) if trusts else is_taught.all()


def test_training_sees_the_memory_that_steps_carry(streaming):
    model, seen = AutoModel.from_pretrained(streaming), []
    schema, batch = training_inputs(model)
    with model.reader.recall.register_forward_pre_hook(lambda _, args: seen.append(args[0])):
        model(schema, **batch)
        for row in toy.SPLITS["test"]:
            Tracker(model).track([row])
    assert seen[0].any()
    torch.testing.assert_close(seen[0], torch.cat(seen[1:]), atol=1e-4, rtol=0)


def test_training_sees_a_value_that_the_application_set_as_a_step_does(encoder):
    model, memories, decided = create(encoder).eval(), [], []
    processor, labeled = model.processor(), labeled_dialogue(model.schema)
    labels = list(labeled.labels)
    labels[2] = replace(labels[2], assigned={"hotel-name": "Oak"})  # after the offer of Elm
    batch = processor.collate(processor.examples(replace(labeled, labels=tuple(labels))))
    with (
        model.reader.recall.register_forward_pre_hook(lambda _, args: memories.append(args[0])),
        model.decider.register_forward_pre_hook(lambda _, args: decided.append(args[2:])),
    ):
        model(model.tensors(processor.schema_inputs()), **model.tensors(batch))
        chat = Tracker(model).start()
        for number, (system, user, _) in enumerate(TURNS):
            if number == 2:
                chat.set("hotel-name", "Oak")
            chat.step(user, system)
    assert memories[0][1, 0].any() and not memories[0][2, 0].any()
    torch.testing.assert_close(memories[0], torch.cat(memories[1:]), atol=1e-4, rtol=0)
    (held, ages), (step_held, step_ages) = decided[0], decided[3]
    assert held[2, 0] == step_held[0, 0] == codes.FILLED
    assert ages[2, :, 0].tolist() == step_ages[0, :, 0].tolist() == [0, codes.NEVER]


@pytest.mark.parametrize("speaker", ["system", "user"])
def test_only_the_systems_mention_is_an_offer(encoder, speaker):
    labeled = parse_labeled({"turns": [{"system": "Elm it is", "user": "Oak is far", "state": {}}]})
    name = getattr(labeled.dialogue.turns[0], speaker)[:3]
    mention = Support("hotel-name", name, "exact", Evidence(0, speaker, 0, 3, name))
    labeled = replace(labeled, labels=(replace(labeled.labels[0], offers=(mention,)),))
    [example] = create(encoder).processor().examples(labeled)
    assert (example.targets["offers"][0, 0] != codes.EMPTY) == (speaker == "system")


def test_a_late_turn_encodes_and_carries_no_more_than_an_early_one(encoder):
    model = restless(create(encoder))
    chat, sizes = Tracker(model).start(), []
    with recording(model.encoder) as calls:
        for _ in range(200):
            chat.step("a hotel in the north", "anything else")
            sizes.append(len(json.dumps(chat.to_dict())))
    assert len(calls) == 200 and all(c["input_ids"].equal(calls[0]["input_ids"]) for c in calls)
    assert max(sizes) < 1.5 * sizes[1]


def test_no_weight_depends_on_the_schema(encoder):
    few, many = (create(encoder, schema).state_dict() for schema in (SCHEMA, multiwoz_schema()))
    assert all(weight.equal(many[name]) for name, weight in few.items())


@given(st.lists(st.tuples(st.text(max_size=40), st.text(max_size=40)), min_size=1, max_size=4))
def test_changes_are_valid_and_point_into_the_text(untrained, turns):
    chat, state = untrained.start(), {}
    for system, user in turns:
        result = chat.step(user, system)
        state = updated(state, {change.slot: change.value for change in result.changes})
        assert result.state == state
        assert state.get("hotel-area", "north") in (*toy.AREAS, "dontcare")
        for change in result.changes:
            assert 0 <= change.confidence <= 1
            if at := change.evidence:
                assert turns[at.turn][at.speaker == "user"][at.start : at.end] == at.text
            else:
                assert not (system or user)


def test_modulation_touches_only_new_domains_on_their_turns(encoder):
    def memory(beta, domains):
        model = create(encoder, modulation_beta=beta, trained_domains=["hotel"])
        chat = Tracker(model).start()
        chat.step("a taxi to the north", domains=domains)
        return np.array(chat.to_dict()["arrays"]["slots"])

    plain = memory(1, ["taxi"])
    assert (memory(0, []) == plain).all() and (memory(0, ["hotel"]) == plain).all()
    for other in (plain, memory(0, ["taxi"])):
        assert (memory(0.5, ["taxi"]) != other).any(1).tolist() == [False] * 3 + [True] * 2


@pytest.mark.parametrize(
    "damage",
    [
        {"offers": {"hotel-name": {"turn": 0}}},
        {"offers": {"a-b": dict.fromkeys(("turn", "speaker", "start", "end", "text"), 0)}},
        {"unnormalized": {"pizza-size": "small"}},
    ],
)
def test_a_damaged_conversation_is_refused_when_resumed(untrained, damage):
    with pytest.raises(DSTError, match="is damaged"):
        untrained.resume(untrained.start().to_dict() | damage)


def test_the_recipe_learns_and_stores_half_weights_that_load_whole(streaming):
    summary = read_summary(streaming)
    assert summary["best"]["joint_goal_accuracy"] == 100
    assert {w.dtype for w in load_file(streaming / "model.safetensors").values()} == {torch.half}
    assert AutoModel.from_pretrained(streaming).dtype == torch.float32
    assert Tracker.from_pretrained(streaming).fingerprint == summary["weights_sha256"]


def test_calibration_maps_confidences(streaming):
    tracker = Tracker.from_pretrained(streaming, calibration=[[0, 0.1], [0, 0.25]])
    assert [change.confidence for change in tracker.start().step("some thai food").changes] == [
        0.25
    ]


def test_an_augmented_run_resumes_exactly(streaming_settings, dataset, tmp_path, cli, monkeypatch):
    command = ["train", "streaming/cpu", *streaming_settings, "epochs=3", "save_steps=2"]
    command += ["--data", dataset, "--out"]
    update = Loop.update
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Loop, "update", lambda s, b: update(s, b) / (s.progress.step != 9))
        cli(*command, tmp_path / "resumed")
    for name in ("resumed", "whole"):
        cli(*command, tmp_path / name)
    resumed, whole = (read_summary(tmp_path / name) for name in ("resumed", "whole"))
    assert resumed["weights_sha256"] == whole["weights_sha256"]


@pytest.mark.slow
def test_two_processes_train_in_bf16(streaming_settings, dataset, tmp_path):
    settings = [*streaming_settings, "epochs=1", "mixed_precision=bf16", "--data", dataset]
    script = ["train_sumbt.py", "--recipe", "streaming/cpu", *settings, "--out", tmp_path]
    assert json.loads(launch(script, processes=2))["dialogues"] == len(toy.SPLITS["train"])
