"""What fine-tuning promises: never worse on validation, honest about gains, and distillation."""

import json

import pytest
import torch
import toy
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_dst import Tracker, fine_tune
from hf_dst.cards.summary import read_summary
from hf_dst.core.prediction import Prediction
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.formats.schemas import load_schema
from hf_dst.models.general.modeling import GeneralModel
from hf_dst.models.streaming.modeling import StreamingModel
from hf_dst.training import finishing
from hf_dst.training.comparison import compare, describe
from hf_dst.training.data import load_data
from hf_dst.training.generated import for_epoch
from hf_dst.training.loop import Loop
from hf_dst.training.recipe import load_recipe
from hf_dst.training.starting import fine_tuning_recipe

SLOTS = {"area": {"values": toy.AREAS, "closed": True}, "food": {}}
SCHEMA = {"domains": {"meal": {"slots": SLOTS}}}
ROWS = [
    {
        "id": row["id"],
        "turns": [
            turn | {"state": {key.split("-")[1]: value for key, value in turn["state"].items()}}
            for turn in row["turns"]
        ],
    }
    for row in toy.SPLITS["train"][:15]
]
LEARNS = {"learning_rate": 5e-3, "encoder_learning_rate": 5e-3, "batch_size": 4, "epochs": 24}
LEARNS |= {"validate_steps": 999, "rehearsal": 0.1}


@pytest.fixture(scope="module")
def start(tmp_path_factory, encoder):
    tiny = encoder()  # before the seed, since only its first call draws random numbers
    torch.manual_seed(0)
    model = GeneralModel.from_encoder(tiny, SCHEMA, screen_layers=1, max_tokens=128)
    model.config.calibration = [[0.0, 1.0], [0.0, 0.5]]
    model.save_pretrained(folder := tmp_path_factory.mktemp("start"))
    return folder


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, start):
    """A model that has learnt the rows, and each stage's ids of pseudo-labelled dialogues."""
    out, stages, use = tmp_path_factory.mktemp("tuned"), [], Loop._use

    def noting(loop, data, *lengths):
        stages.append({one.id for one in data.train if one.labels[0].marks_offers})
        use(loop, data, *lengths)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Loop, "_use", noting)
        fine_tune(ROWS, SCHEMA, out, model=start, **LEARNS)
    return out, stages


def test_a_schema_starts_from_general_unless_the_options_are_the_earlier_defaults():
    assert fine_tuning_recipe(None, ["epochs=1", "model.max_slots=9"]).checkpoint == "general"
    older = fine_tuning_recipe(None, ["model.match_threshold=0.9"])
    assert (older.method, older.checkpoint) == ("streaming", "bundled")


def test_tuning_gains_and_then_learns_the_dialogues_that_were_set_aside(tuned):
    out, (first, last) = tuned
    summary = read_summary(out)
    comparison = summary["comparison"]
    assert comparison["gain"]["points"] > 0 and not comparison["kept_start"]
    set_aside = {row["id"] for row in ROWS} - first
    assert len(set_aside) == comparison["dialogues"] == 3
    assert set_aside < last and summary["final_steps"] > 0
    assert Tracker.from_pretrained(out).fingerprint == summary["weights_sha256"]


def test_a_tuned_model_is_the_same_with_the_users_schema(tuned):
    own, saved = (Tracker.from_pretrained(tuned[0], schema=one) for one in (SCHEMA, None))
    assert own.schema == saved.schema == load_schema(SCHEMA)
    assert own.track(ROWS) == saved.track(ROWS)


def test_harmful_training_leaves_the_starting_model(tuned, tmp_path, caplog):
    wrong = [
        {"id": row["id"], "turns": [t | {"state": {"area": "east"}} for t in row["turns"]]}
        for row in ROWS
    ]
    options = LEARNS | {"epochs": 2, "validation": ROWS[:5]}
    tracker = fine_tune(wrong, SCHEMA, tmp_path, model=tuned[0], **options)
    summary = read_summary(tmp_path)
    assert summary["comparison"]["gain"]["points"] < 0 and summary["best"]["step"] == 0
    assert tracker.fingerprint == Tracker.from_pretrained(tuned[0]).fingerprint
    assert "starting weights are kept" in caplog.text and "too few dialogues" in caplog.text


def test_final_steps_that_lose_on_validation_are_undone(tuned, tmp_path, monkeypatch):
    def ruin(loop, *_):
        loop.load_weights({name: torch.zeros_like(one) for name, one in loop.weights.items()})
        return 1

    def as_if_better(before, after, samples, kind):
        comparison = compare(before, after, samples, kind)
        assert comparison["after"]["joint_goal_accuracy"] > 0
        return comparison | {"kept_start": False}

    monkeypatch.setattr(Loop, "train_further", ruin)
    monkeypatch.setattr(finishing, "compare", as_if_better)
    tracker = fine_tune(ROWS, SCHEMA, tmp_path, model=tuned[0], epochs=0.1)
    assert "final_steps" not in read_summary(tmp_path)
    assert any(one[-1].state for one in tracker.track(ROWS))


def test_with_a_schema_alone_it_generates_and_keeps_the_start_if_nothing_is_gained(
    start, tmp_path, cli, caplog
):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    flags = ("--schema", tmp_path / "schema.json", "--model", start, "--out", tmp_path / "out")
    small = ("generated_dialogues=3", "validation_dialogues=4", "epochs=1", "learning_rate=1e-9")
    result = json.loads(cli("train", *flags, *small, "encoder_learning_rate=1e-9"))
    summary = read_summary(tmp_path / "out")
    assert (summary["train_dialogues"], summary["generated_dialogues"]) == (0, 3)
    assert (result["comparison"]["validation"], result["dialogues"]) == ("generated", 4)
    for text in ("before tuning", "starting weights are kept", "not a gain on people's text"):
        assert text in caplog.text
    kept, first = (GeneralModel.from_pretrained(one) for one in (tmp_path / "out", start))
    assert Tracker(kept).fingerprint == Tracker(first).fingerprint
    assert kept.config.calibration == first.config.calibration


def test_generated_dialogues_alone_move_the_weights_only_part_of_the_way(
    start, tmp_path, monkeypatch
):
    monkeypatch.setattr(finishing, "compare", lambda *a: compare(*a) | {"kept_start": False})
    small = {
        "generated_dialogues": 2,
        "validation_dialogues": 2,
        "epochs": 1,
        "half_weights": False,
    }
    for name, trust in (("whole", 1), ("part", 0.25)):
        options = small | {"generated_trust": trust, "needs_real_validation": False}
        fine_tune(None, SCHEMA, tmp_path / name, model=start, **options)
    first, whole, part = (
        GeneralModel.from_pretrained(one).heads.gate.weight
        for one in (start, tmp_path / "whole", tmp_path / "part")
    )
    assert not torch.allclose(first, whole)
    torch.testing.assert_close(part - first, (whole - first) / 4, atol=1e-7, rtol=1e-3)


def test_a_gain_that_only_the_simulator_shows_leaves_the_start(
    start, tmp_path, monkeypatch, caplog
):
    clear = {"kept_start": False, "gain": {"points": 50, "interval": [40, 60]}}
    monkeypatch.setattr(finishing, "compare", lambda *a: compare(*a) | clear)
    small = {"generated_dialogues": 2, "validation_dialogues": 2, "epochs": 1}
    first = Tracker.from_pretrained(start).fingerprint
    assert fine_tune(None, SCHEMA, tmp_path / "alone", model=start, **small).fingerprint == first
    assert "No real dialogue shows a gain" in caplog.text
    judged = fine_tune(None, SCHEMA, tmp_path / "judged", model=start, validation=ROWS, **small)
    assert judged.fingerprint != first


def test_a_step_budget_leaves_whole_epochs_and_gives_way_to_the_users_own(start, tmp_path):
    def steps(name, **options):
        fine_tune(ROWS[:5], SCHEMA, tmp_path / name, model=start, rehearsal=0, **options)
        return read_summary(tmp_path / name)["steps"]

    epoch = steps("one", epochs=1)
    assert steps("fitted", step_budget=4 * epoch - 1) == 3 * epoch
    assert steps("fewest", step_budget=1) == 2 * epoch
    assert load_recipe("general/finetune").step_budget
    assert load_recipe("general/finetune", ["epochs=40"]).step_budget is None
    assert load_recipe("general/finetune", ["step_budget=9", "epochs=40"]).step_budget == 9


def test_each_epoch_rehearses_new_dialogues_with_no_value_from_validation():
    rows = [
        {"id": n, "turns": [{"user": f"dish{n}", "state": {"food": f"dish{n}"}}]} for n in "abcde"
    ]
    recipe = load_recipe("general/finetune", rehearsal=2, epochs=3)
    data = load_data(recipe, rows, SCHEMA)
    epochs = [for_epoch(data.generated, recipe, len(data.train), number) for number in range(3)]
    assert [len(one) for one in epochs] == [8] * 3
    assert len({labeled.id for one in epochs for labeled in one}) == 24
    said = {label.state.get("meal-food") for one in data.generated for label in one.labels}
    assert said & {f"dish{one.id}" for one in data.train}
    assert f"dish{data.validation[0].id}" not in said
    real = load_data(recipe.model_copy(update={"generated_dialogues": 1}), None, SCHEMA, rows)
    assert (real.validation_kind, len(real.validation), len(real.generated)) == ("given", 5, 3)


@pytest.mark.slow
def test_a_finished_run_can_be_distilled(tuned, start, encoder, tmp_path, monkeypatch):
    out, tiny = tuned[0], encoder()
    torch.manual_seed(0)
    StreamingModel.from_encoder(tiny, SCHEMA, head_size=24).save_pretrained(tmp_path)
    student = ["learning_rate=5e-3", "encoder_learning_rate=5e-3", "epochs=24", "augment=0"]
    lessons, use = [], Loop._use
    monkeypatch.setattr(
        Loop, "_use", lambda loop, data, *n: lessons.append(data.generated) or use(loop, data, *n)
    )
    options = {"distill_into": str(tmp_path), "student_overrides": [*student, "rehearsal=0.05"]}
    teacher = fine_tune(ROWS, SCHEMA, out, model=start, **LEARNS, **options)
    tracked = teacher.track(one.dialogue for one in lessons[0])
    assert [[label.state for label in one.labels] for one in lessons[0]] == [
        [prediction.state for prediction in one] for one in tracked
    ]
    summary = read_summary(out / "distilled")
    assert summary["recipe"]["method"] == "streaming" and summary["generated_dialogues"] == 24
    assert summary["comparison"]["gain"]["points"] > 0


def compared(pairs, kind="given"):
    """Compare two models on one-turn dialogues. Each pair says which of the two is right."""
    state, schema = {"meal-food": "thai"}, load_schema(SCHEMA)
    rows = [{"id": str(n), "turns": [{"user": "thai", "state": state}]} for n in range(len(pairs))]
    before, after = (
        [Prediction(str(n), 0, state if pair[side] else {}, []) for n, pair in enumerate(pairs)]
        for side in (0, 1)
    )
    return compare(before, after, [(schema, parse_labeled(row)) for row in rows], kind)


@settings(max_examples=12)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=14))
def test_the_start_is_kept_unless_the_tuned_model_is_better(pairs):
    comparison = compared(pairs)
    before, after = (100 * sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    gain = comparison["gain"]
    assert gain["points"] == pytest.approx(after - before)
    assert gain["interval"][0] <= gain["points"] <= gain["interval"][1]
    assert comparison["kept_start"] == (after <= before)


def test_what_is_said_depends_on_the_evidence():
    won, tied = (False, True), (True, True)
    assert "too few" in describe(compared([won] * 3))
    assert "too few" in describe(compared([won, *[tied] * 19]))
    clear = describe(compared([won] * 10 + [tied] * 10))
    assert "too few" not in clear and "+50.00 (" in clear
    assert compared([won, *[tied] * 19], "generated")["kept_start"]
    simulated = compared([won] * 10 + [tied] * 10, "generated")
    assert not simulated["kept_start"] and "people's text" in describe(simulated)


def test_fine_tuning_without_rehearsal_over_frozen_layers(encoder, tmp_path):
    """Every epoch then has the same text, which the general model encodes in its own way."""
    options = {"frozen_layers": 1, "screen_layers": 0, "max_tokens": 128}
    GeneralModel.from_encoder(encoder(), SCHEMA, **options).save_pretrained(tmp_path / "start")
    fine_tune(ROWS, SCHEMA, tmp_path / "out", model=tmp_path / "start", rehearsal=0, epochs=0.2)
    assert read_summary(tmp_path / "out")["steps"] > 0
