"""Round trips through the real client, against the tests' own Hub."""

import json
import os
import re
import shutil
import subprocess
import sys

import datasets
import pytest
import toy
from conftest import PAPER_CHECKPOINTS, load_shipped
from hub import TOKEN
from huggingface_hub import ModelCard
from transformers import AutoModel, pipeline

from hf_dst import DSTError, Normalizer, SumbtModel, Tracker
from hf_dst.cards.record import read_record
from hf_dst.cli.main import main
from hf_dst.corpora.multiwoz.builder import build_multiwoz

ROWS = toy.SPLITS["test"]
TASK = "dialogue-state-tracking"


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def usage(card):
    return re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]


@pytest.fixture
def pushed(hub, cli, trained, savn, streaming):
    folders = {"org/sumbt": trained, "org/savn": savn, "org/streaming": streaming}
    for name, folder in folders.items():
        assert f"/{name}/commit/" in cli("push", name, "--model", folder)
    return folders


def test_a_pushed_model_is_complete_and_loads_every_way(hub, pushed, capsys, tmp_path):
    for name, folder in pushed.items():
        files = hub.files(name)
        assert files.keys() == {
            *("README.md", "config.json", "model.safetensors", "schema.json", "training.json"),
            *("tokenizer.json", "tokenizer_config.json", "load_with_hf_dst.py"),
        }
        assert not any(TOKEN.encode() in data for data in files.values())
        expected = Tracker.from_pretrained(folder).track(ROWS)
        assert any(prediction.state for dialogue in expected for prediction in dialogue)
        model = AutoModel.from_pretrained(name, token=TOKEN)
        assert Tracker(model).track(ROWS) == Tracker.from_pretrained(name).track(ROWS) == expected
        assert pipeline(TASK, model=name)(ROWS) == [[p.to_dict() for p in d] for d in expected]
        capsys.readouterr()
        exec(usage(files["README.md"].decode()))
        assert "hotel-area" in capsys.readouterr().out
        model.save_pretrained(tmp_path)
        saved = (tmp_path / "config.json").read_text()
        assert "auto_map" not in saved and TOKEN not in saved


@pytest.mark.parametrize("folder", PAPER_CHECKPOINTS, ids=lambda folder: folder.name)
@pytest.mark.slow
def test_a_papers_checkpoint_is_small_and_is_pushed_whole(folder, hub, cli, monkeypatch, tmp_path):
    name = folder.name
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 35e6
    expected = Tracker(load_shipped(folder)).track(ROWS)
    monkeypatch.setattr("hf_dst.tracking.backends.load_model", lambda at, _: load_shipped(at))
    cli("push", f"org/{name}", "--model", folder)
    files = hub.files(f"org/{name}")
    assert files["model.safetensors"] == (folder / "model.safetensors").read_bytes()
    assert json.loads(files["metrics.json"]) == json.loads((folder / "metrics.json").read_text())
    assert f'"org/{name}"' in usage(files["README.md"].decode())
    for file, content in files.items():
        (tmp_path / file).write_bytes(content)
    assert Tracker(load_shipped(tmp_path)).track(ROWS) == expected


@pytest.mark.parametrize(
    ("first", "load"),
    [
        ("org/sumbt", "pipeline(task, model=name, trust_remote_code=True)"),
        ("org/savn", "pipeline(task, AutoModel.from_pretrained(name, trust_remote_code=True))"),
        ("org/streaming", "pipeline(task, model=name, trust_remote_code=True)"),
    ],
)
def test_remote_code_needs_no_import(pushed, first, load, tmp_path):
    code = f"""
import json, os, sys
from transformers import AutoModel, pipeline
task, name, out = sys.argv[1:]
assert "hf_dst" not in sys.modules
track = {load}
track.model.save_pretrained(out)
print(json.dumps([track("some thai food")[0]["state"], sorted(os.listdir(out))]))
"""
    [(state, saved)] = python(code, TASK, first, tmp_path)
    assert state == {"restaurant-food": "thai"}
    assert not [name for name in saved if name.endswith(".py")]


def test_later_loads_work_offline(hub, pushed):
    for name in pushed:
        pipeline(TASK, model=name, trust_remote_code=True)
    code = """
import json, sys, hf_dst
from transformers import AutoModel, pipeline
for name in sys.argv[1:]:
    trackers = hf_dst.Tracker.from_pretrained(name), hf_dst.Tracker(AutoModel.from_pretrained(name))
    states = [tracker.start().step("some thai food").state for tracker in trackers]
    piped = pipeline("dialogue-state-tracking", model=name)("some thai food")
    print(json.dumps([*states, piped[0]["state"]]))
"""
    hub.requests.clear()
    assert python(code, *pushed, HF_HUB_OFFLINE="1") == [[{"restaurant-food": "thai"}] * 3] * 3
    assert not hub.requests


def test_private_repositories_and_tokens(hub, trained, monkeypatch, refused):
    monkeypatch.delenv("HF_TOKEN")
    assert "hf auth login" in refused("push", "org/secret", "--model", trained)
    model = AutoModel.from_pretrained(trained)
    model.push_to_hub("secret", private=True, token=TOKEN, tags="mine")
    assert ModelCard(hub.files("tester/secret")["README.md"].decode()).data.tags[-1] == "mine"
    with pytest.raises(DSTError, match="fails as a Hub id"):
        Tracker.from_pretrained("tester/secret")
    assert Tracker.from_pretrained("tester/secret", token=TOKEN).track(ROWS)[0][0].state
    model.push_to_hub("org/open", token=TOKEN)
    with pytest.raises(DSTError, match="exists and is public"):
        model.push_to_hub("org/open", private=True, token=TOKEN)


def test_revisions(hub, trained, savn, cli, tmp_path):
    cli("push", "org/both", "--model", trained)
    cli("push", "org/both", "--model", savn, "--revision", "next")
    cli("push", "org/both", "--model", savn / "normalizer", "--create-pr")
    revisions = {"main": "sumbt", "next": "savn", "refs/pr/1": "normalizer"}
    for revision, method in revisions.items():
        assert AutoModel.from_pretrained("org/both", revision=revision).config.model_type == method
    file = toy.write_lines(tmp_path / "in.jsonl", ROWS)
    tracked = cli("track", file, "--model", "org/both", "--revision", "next")
    assert tracked == cli("track", file, "--model", savn)


def test_a_normaliser_has_a_card_of_its_own(hub, savn, capsys):
    AutoModel.from_pretrained(savn / "normalizer").push_to_hub("org/values")
    card = ModelCard(hub.files("org/values")["README.md"].decode())
    capsys.readouterr()
    exec(usage(card.text))
    normalize = Normalizer.from_pretrained(savn)
    assert capsys.readouterr().out == normalize(normalize.schema.keys[0], "center") + "\n"
    assert "oracle" in card.text and not card.data.eval_results


def test_a_card_has_the_record_of_these_weights_alone(
    hub, trained, dataset, encoder, cli, tmp_path
):
    cli("evaluate", "--model", trained, "--data", dataset, "--record", tmp_path)
    cli("push", "org/scored", "--model", trained, "--record", tmp_path)
    [accuracy, _] = ModelCard(hub.files("org/scored")["README.md"].decode()).data.eval_results
    expected = read_record(tmp_path)["results"]["test"]["joint_goal_accuracy"]
    assert (accuracy.dataset_split, accuracy.metric_value) == ("test", round(expected, 2))
    other = SumbtModel.from_encoder(encoder(), toy.SCHEMA)
    with pytest.raises(DSTError, match="is about other weights"):
        other.push_to_hub("org/scored", record=tmp_path)
    other.push_to_hub("org/scored")
    assert not {"metrics.json", "training.json"} & hub.files("org/scored").keys()
    assert b"model-index" not in hub.files("org/scored")["README.md"]


def test_a_failed_upload_keeps_the_model_and_the_token(hub, tiny, dataset, tmp_path, cli, capsys):
    command = ["train", "sumbt/cpu", *tiny, "--data", str(dataset), "--out", str(tmp_path)]
    hub.commit_error = f"no room for {TOKEN}"
    assert main([*command, "--push-to-hub", "org/new", "--private"]) == 1
    printed = capsys.readouterr().err
    assert "no room for ***" in printed and TOKEN not in printed and not hub.files("org/new")
    hub.commit_error = ""
    cli(*re.search(r"run `hf-dst (.*--private)`", printed)[1].split())
    assert hub.repositories["model", "org/new"].private
    local = Tracker.from_pretrained(tmp_path).fingerprint
    assert Tracker.from_pretrained("org/new").fingerprint == local
    assert "/org/again/commit/" in json.loads(cli(*command, "--push-to-hub", "org/again"))["pushed"]


def test_a_wrong_destination_fails_before_training(hub, tmp_path, refused, monkeypatch):
    command = ("train", "sumbt/cpu", "--out", tmp_path / "out", "--push-to-hub")
    assert "is not a Hub id" in refused(*command, "a/b/c")
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    assert "status 401" in refused(*command, "org/new")
    assert not list(tmp_path.iterdir())


def test_the_dataset(hub, dataset, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.USE_PARQUET_EXPORT", False)  # it is on another host
    folder = shutil.copytree(dataset, tmp_path / "multiwoz_sp")
    (folder / "notes.txt").write_text("not for the public")
    cli("push", "org/multiwoz_sp", "--dataset", folder)
    loaded, local = datasets.load_dataset("org/multiwoz_sp"), datasets.load_dataset(str(dataset))
    assert {name: list(rows) for name, rows in loaded.items()} == {
        name: list(rows) for name, rows in local.items()
    }
    fewer = toy.official_files({name: rows[:2] for name, rows in toy.SPLITS.items()})
    manifest = build_multiwoz(folder, toy.write_zip(tmp_path / "fewer.zip", fewer))
    cli("push", "org/multiwoz_sp", "--dataset", folder)
    assert hub.files("org/multiwoz_sp", kind="dataset").keys() == {
        *("README.md", "manifest.json", "schema.json"),
        *(split["file"] for split in manifest["splits"].values()),
    }
