"""The training loop, its recipes, and the folder that a run writes."""

import json
import signal
import subprocess
import sys
import time
from itertools import pairwise

import pytest
import torch
import toy
from conftest import launch
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from hf_dst import DSTError, Tracker
from hf_dst.core.outputs import locked
from hf_dst.models.base import TrackerModel
from hf_dst.models.processing import Example
from hf_dst.registry.methods import registered_methods
from hf_dst.tracking.backends import load_model
from hf_dst.training.batches import plan_epoch
from hf_dst.training.checkpoint import STATE_FILE
from hf_dst.training.loop import Loop
from hf_dst.training.recipe import bundled_recipes, current_name, load_recipe
from hf_dst.training.run import train


@pytest.fixture
def run(tiny, dataset, tmp_path):
    def run(*overrides, out="out", recipe="sumbt/cpu"):
        return train(load_recipe(recipe, [*tiny, *overrides]), dataset, tmp_path / out)

    return run


def summary(folder):
    return json.loads((folder / "training.json").read_text())


def assert_close_weights(one, other):
    weights = [load_file(folder / "model.safetensors") for folder in (one, other)]
    torch.testing.assert_close(*weights, atol=2e-3, rtol=0)


def test_fits_its_training_dialogues(trained):
    rows = toy.SPLITS["train"]
    tracked = Tracker.from_pretrained(trained).track(rows)
    assert [[p.state for p in one] for one in tracked] == [
        [t["state"] for t in r["turns"]] for r in rows
    ]


@pytest.mark.slow
def test_killed_run_resumes_to_the_same_weights(run, tiny, dataset, tmp_path):
    settings = ["epochs=12", "save_steps=5", "validate_steps=72", "model.encoder_dropout=true"]
    command = ["train", "sumbt/cpu", *tiny, *settings, "--data", dataset, "--out", tmp_path / "out"]
    with subprocess.Popen([sys.executable, "-m", "hf_dst", *command]) as process:
        while process.poll() is None and not (tmp_path / "out" / STATE_FILE).exists():
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (tmp_path / "out" / "training.json").exists()
    resumed, whole = run(*settings), run(*settings, out="whole")
    assert resumed["weights_sha256"] == whole["weights_sha256"]
    assert resumed["validations"] == whole["validations"]


def test_resuming_skips_finished_steps(run, monkeypatch):
    first = run()
    monkeypatch.setattr("hf_dst.training.loop.FeatureCache", lambda *_: pytest.fail("cached again"))
    monkeypatch.setattr(Loop, "update", lambda *_: pytest.fail("trained again"))
    assert run()["weights_sha256"] == first["weights_sha256"]


def test_a_run_that_restarts_its_schedule_can_be_given_more_epochs(run, tmp_path):
    restarts = "restart_schedule=true"
    first = run(restarts, "epochs=1")
    assert first["weights_sha256"] == run("epochs=1", out="plain")["weights_sha256"]
    longer, whole = run(restarts, "epochs=2"), run(restarts, "epochs=2", out="whole")
    assert longer["steps"] == 2 * first["steps"]
    torch.testing.assert_close(
        *(load_file(tmp_path / out / STATE_FILE) for out in ("out", "whole"))
    )
    assert longer["validations"] == whole["validations"]
    (tmp_path / "out" / "training.json").unlink()
    with pytest.raises(DSTError, match="has trained for over 1 epochs"):
        run(restarts, "epochs=1")


def test_a_finished_run_can_be_given_another_round(run, tmp_path):
    settings = ("epochs=1.5", "validate_steps=100")
    first = run(*settings)
    longer, whole = run(*settings, "rounds=2"), run(*settings, "rounds=2", out="whole")
    assert [one["step"] for one in whole["validations"]] == [first["steps"], 2 * first["steps"]]
    assert longer["validations"] == whole["validations"]
    torch.testing.assert_close(
        *(load_file(tmp_path / out / STATE_FILE) for out in ("out", "whole"))
    )
    (tmp_path / "out" / "training.json").unlink()
    with pytest.raises(DSTError, match="raise rounds"):
        run(*settings)


def test_a_fraction_of_an_epoch(run):
    assert run("epochs=1.5")["steps"] == 9  # 24 dialogues in batches of 4


@pytest.mark.slow
def test_two_processes_equal_one_that_accumulates(tiny, dataset, tmp_path):
    settings = [*tiny, "validate_steps=100", "learning_rate=1e-3"]
    script = ["train_sumbt.py", "--recipe", "sumbt/cpu", *settings, "--data", dataset, "--out"]
    train(load_recipe("sumbt/cpu", settings, gradient_accumulation=2), dataset, tmp_path / "one")
    assert json.loads(launch([*script, tmp_path / "two"], processes=2))["stopped"] == "finished"
    one, two = summary(tmp_path / "one"), summary(tmp_path / "two")
    assert (one["hardware"]["processes"], two["hardware"]["processes"]) == (1, 2)
    rows = toy.SPLITS["validation"]  # an odd number, so the shares are uneven
    assert two["best"]["dialogues"] == len(rows)
    assert two["best"]["turns"] == sum(len(row["turns"]) for row in rows)
    assert two["best"] == one["best"]
    assert_close_weights(tmp_path / "one", tmp_path / "two")


def test_early_stopping_keeps_the_best_weights(run, monkeypatch, tmp_path):
    figures, fingerprints = iter([10, 30, 20, 30, 99]), []

    def scripted(*_, **__):
        scores = {"dialogues": 7, "turns": 9, "joint_goal_accuracy": next(figures), "slot_f1": 0}
        return scores | {"baseline": scores}

    monkeypatch.setattr("hf_dst.training.validation.score", scripted)
    monkeypatch.setattr(
        "hf_dst.training.validation.predict",
        lambda tracker, *_, **__: fingerprints.append(tracker.fingerprint) or [],
    )
    result = run("validate_steps=1", "patience=2")
    assert (result["stopped"], result["steps"], result["best"]["step"]) == ("early stopping", 4, 2)
    assert len(set(fingerprints)) == 4
    assert Tracker.from_pretrained(tmp_path / "out").fingerprint == fingerprints[1]


def test_time_limit_leaves_a_model_and_can_be_lifted(run, tmp_path):
    assert run("max_minutes=1e-9")["stopped"] == "time limit"
    Tracker.from_pretrained(tmp_path / "out")
    assert (run()["stopped"], run()["steps"]) == ("finished", 12)


def test_frozen_encoder_runs_once_however_many_epochs(run, monkeypatch, tmp_path):
    settings = ("model.freeze_encoder=true", "validate_steps=100", "learning_rate=1e-4")
    run(*settings, "cache_features=false", out="live")
    original = TrackerModel.token_states

    def only_cached(self, *inputs):
        assert not self.training or inputs[3] is not None
        return original(self, *inputs)

    monkeypatch.setattr(TrackerModel, "token_states", only_cached)
    run(*settings)
    assert_close_weights(tmp_path / "live", tmp_path / "out")


def test_runs_that_share_features_encode_only_new_text(run, monkeypatch, tmp_path):
    shared = ("model.freeze_encoder=true", f"feature_folder={tmp_path / 'shared'}")
    alone = run("model.freeze_encoder=true", "seed=1", out="alone")
    assert not list((tmp_path / "alone").rglob("features-*"))
    run(*shared, out="first")
    monkeypatch.setattr(TrackerModel, "frozen_states", lambda *_: pytest.fail("encoded again"))
    assert run(*shared, "seed=1")["weights_sha256"] == alone["weights_sha256"]
    assert run(*shared, "train_dialogues=9", out="fewer")["stopped"] == "finished"
    [file] = (tmp_path / "shared").iterdir()
    file.write_text("Something else. " * 99)
    with pytest.raises(DSTError, match=r"sqlite: cannot be used .* delete it"):
        run(*shared, out="damaged")


def test_features_are_computed_in_the_precision_of_the_run(run, monkeypatch, tmp_path):
    shared = ("model.freeze_encoder=true", "epochs=0.2", f"feature_folder={tmp_path / 'shared'}")
    compute, is_mixed = TrackerModel.frozen_states, set()

    def watched(*arguments):
        is_mixed.add(torch.is_autocast_enabled("cpu"))
        return compute(*arguments)

    monkeypatch.setattr(TrackerModel, "frozen_states", watched)
    run(*shared, "mixed_precision=bf16", out="mixed")
    assert is_mixed == {True}
    run(*shared)
    assert is_mixed == {True, False}


def test_other_frozen_weights_have_features_of_their_own(run, encoder, tmp_path):
    shared = ("epochs=0.2", f"feature_folder={tmp_path / 'shared'}")
    run(*shared)
    run(*shared, "model.freeze_encoder=true", out="deeper")
    run(*shared, f"encoder={encoder('distilbert')}", out="other")
    assert len(list((tmp_path / "shared").iterdir())) == 3


@pytest.mark.parametrize("recipe", ["sumbt/cpu", "savn/cpu"])
def test_a_difference_in_half_precision(recipe, tiny, dataset, tmp_path):
    settings = [one for one in tiny if "gru" not in one]
    settings += ["model.store_difference=true", "half_weights=true", "epochs=0.2"]
    if recipe == "savn/cpu":
        settings += ["model.max_tokens=64", "normalizer.epochs=0.2"]
        settings += ["normalizer.model.encoder_layers=2", "normalizer.model.frozen_layers=1"]
    trained = train(load_recipe(recipe, settings), dataset, tmp_path)
    stored = load_file(tmp_path / "model.safetensors")
    assert {weight.dtype for weight in stored.values()} == {torch.float16}
    assert not [name for name in stored if "embeddings" in name]
    assert load_model(str(tmp_path), "cpu").weights_digest() == trained["weights_sha256"]


def test_each_run_has_its_own_precision(run, caplog):
    settings = ("epochs=0.5", "validate_steps=100")
    mixed = run(*settings, "mixed_precision=bf16", out="bf16")
    off, exact = run(*settings, "mixed_precision=fp16", out="fp16"), run(*settings)
    assert (mixed["mixed_precision"], exact["mixed_precision"]) == ("bf16", "no")
    assert mixed["weights_sha256"] != exact["weights_sha256"]
    if not torch.accelerator.is_available():
        assert (off["mixed_precision"], off["weights_sha256"]) == ("no", exact["weights_sha256"])
        assert "fp16 needs a GPU" in caplog.text


def test_logs_to_tensorboard(run, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run("report_to=tensorboard", "log_steps=4")
    events = EventAccumulator(str(tmp_path / "out" / "logs" / "hf-dst")).Reload()
    assert [event.step for event in events.Scalars("train/loss")] == [4, 8, 12]
    assert len(events.Scalars("validation/joint_goal_accuracy")) == 2


def test_other_work_in_the_folder_is_never_overwritten(run, tmp_path):
    run()
    with pytest.raises(DSTError, match=r"began with epochs = 2\.0, not 3\.0"):
        run("epochs=3")
    (tmp_path / "out" / STATE_FILE).unlink()
    with pytest.raises(DSTError, match="is not part of a run to resume"):
        run()


@pytest.mark.parametrize("name", ["schema.json", "tokenizer.json", "training.json", "training"])
def test_a_file_of_the_user_stops_a_run(run, tmp_path, name):
    file = toy.write_folder(tmp_path / "out", {name: "mine"}) / name
    with pytest.raises(DSTError, match=f"{name}: .*choose another --out"):
        run()
    assert [path.read_text() for path in file.parent.iterdir()] == ["mine"]


def test_a_run_does_not_replace_its_own_input(run, tiny, tmp_path):
    run("max_minutes=1e-9")
    data = toy.write_lines(tmp_path / "data.jsonl", toy.SPLITS["train"])
    with pytest.raises(DSTError, match=r"schema\.json: is an input"):
        train(load_recipe("sumbt/cpu", tiny), data, tmp_path / "out", tmp_path / "out/schema.json")


def test_a_busy_or_unwritable_folder_is_refused_before_any_work(run, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_dst.training.run.load_data", lambda *_: pytest.fail("began"))
    with locked(tmp_path / "out"), pytest.raises(DSTError, match="another command is writing"):
        run()
    (tmp_path / "file").touch()
    with pytest.raises(DSTError, match="cannot be written"):
        run(out="file/out")


def test_a_damaged_run_is_not_resumed(run, tmp_path):
    settings, path = ("epochs=0.3", "validation_dialogues=1"), tmp_path / "out" / STATE_FILE
    run(*settings)
    (tmp_path / "out/training.json").write_text('{"format_version": 1}')
    with pytest.raises(DSTError, match=r"training\.json: is damaged"):
        run(*settings)
    (tmp_path / "out/training.json").unlink()
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    with safe_open(path, "pt") as file:
        progress = json.loads(file.metadata()["progress"])
    bias = tensors["weights/project.bias"]
    for changed, wrong in [
        *(({}, part) for part in ({"step": -1}, {"seconds": None}, {"validations": [{}]})),
        ({"weights/project.bias": bias * torch.nan}, {}),
        ({"best/project.bias": None}, {}),
        ({"optimizer/0/exp_avg": torch.zeros(1)}, {}),
    ]:
        kept = {name: one for name, one in (tensors | changed).items() if one is not None}
        save_file(kept, path, {"progress": json.dumps(progress | wrong)})
        with pytest.raises(DSTError, match=r"state\.safetensors: is damaged"):
            run(*settings)


def test_paper_recipe_starts(run):
    assert run("epochs=1", "model.frozen_layers=0", recipe="sumbt/paper")["steps"] == 6


def test_each_method_has_both_recipes():
    """One is for a BERT-base encoder or its like, and one for a small encoder on a CPU."""
    for method in ("sumbt", "savn", "streaming", "normalizer"):
        assert "bert-base" in load_recipe(f"{method}/paper").encoder
        assert "all-MiniLM-L6-v2" in load_recipe(f"{method}/cpu").encoder
    assert "roberta-base" in load_recipe("general/large").encoder
    assert "MiniLM-L6" in load_recipe("general/small").encoder
    assert all(name.startswith(f"{load_recipe(name).method}/") for name in bundled_recipes())
    for method in ("sumbt", "savn", "streaming", "general"):
        assert registered_methods()[method].is_tracker
        assert not load_recipe(f"{method}/finetune").encoder


def test_a_renamed_recipe_keeps_its_former_name():
    assert load_recipe("streaming/cpu-more") == load_recipe("streaming/cpu-continued")
    assert current_name("streaming/cpu-more") == "streaming/cpu-continued"  # its default --out


@pytest.mark.parametrize(("name", "start"), [("cpu-continued", "cpu"), ("cpu-rides", "cpu-sgd")])
def test_a_further_recipe_starts_from_the_folder_that_its_first_one_writes(name, start):
    assert load_recipe(f"streaming/{name}").checkpoint == f"runs/streaming-{start}"
    assert load_recipe(f"streaming/{start}").checkpoint is None


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("epoch=3", "did you mean 'epochs'"),
        ("epochs=many", "'epochs': input should be a valid number"),
        ("epochs", "has no value"),
        ("method=sumbat", "did you mean 'sumbt'"),
        ("model.freeze_encoder=perhaps", "'model.freeze_encoder': input should be a valid boolean"),
        ("model.varient=original", "did you mean 'variant'"),
        ("validation_split=dev", "has no split 'dev'"),
        ("student.epochs=1", "add --distill-into"),
        ("report_to=nowhere", "check mixed_precision and report_to"),
    ],
)
def test_wrong_settings(run, override, message):
    with pytest.raises(DSTError, match=message):
        run(override)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=40), st.integers(1, 5), st.integers(1, 3))
def test_an_epoch_uses_every_example_in_buckets(sizes, batch_size, batches_a_step):
    examples = [Example([[0]] * size, {}) for size in sizes]
    plan = plan_epoch(examples, batch_size, batches_a_step, seed=1, epoch=0)
    assert {len(step) for step in plan} == {batches_a_step}
    batches = [batch for step in plan for batch in step][: -(-len(sizes) // batch_size)]
    assert sorted(i for batch in batches for i in batch) == list(range(len(sizes)))
    in_order = sorted([sizes[i] for i in batch] for batch in batches)
    for shorter, longer in pairwise(in_order):
        assert max(shorter) <= min(longer)
