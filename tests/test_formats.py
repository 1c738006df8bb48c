"""What users stored with a release must open in every later one.

`formats/VERSION` has what that version wrote from tiny models of the toy corpus. Never change it.
"""

import gzip
import json
import shutil

import datasets
import pytest
from conftest import ROOT

from hf_dst import DSTError, Tracker
from hf_dst.cards.card import model_card
from hf_dst.cards.record import read_record
from hf_dst.data.labeled import checksum, load_labeled
from hf_dst.formats.schemas import load_schema

FROZEN = ROOT / "tests" / "formats" / "1"
SAVED = json.loads((FROZEN / "conversations.json").read_text())
SAMPLES = [
    *(("1", method, method, "torch") for method in SAVED),
    ("1", "streaming", "export", "onnx"),
    ("2", "general", "general", "torch"),
    ("2", "general", "export", "onnx"),
    ("3", "general", "export", "onnx"),
]


@pytest.mark.parametrize(("version", "method", "folder", "backend"), SAMPLES)
def test_checkpoints_and_conversations(version, method, folder, backend):
    frozen = FROZEN.with_name(version)
    tracker = Tracker.from_pretrained(frozen / folder, backend=backend)
    sample = json.loads((frozen / "conversations.json").read_text())[method]
    result = tracker.resume(sample["saved"]).step(**sample["next"])
    assert len(result.state) == 2 and result.state == sample["state"]
    [change] = result.changes
    assert change.confidence == pytest.approx(sample["confidence"], abs=0.002)


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_conversation_of_earlier_bundled_weights_goes_on(bundled, version):
    file = FROZEN.with_name(version) / "bundled-conversation.json.gz"
    saved = json.loads(gzip.decompress(file.read_bytes()))
    chat = bundled.resume(saved)
    again = chat.to_dict()
    kept = saved.keys() - {"format_version", "model", "arrays", "unnormalized"}
    assert all(again[part] == saved[part] for part in kept if saved[part])
    assert again["arrays"]["ages"] == saved["arrays"]["ages"]
    state = chat.step("Yes, book it for two people on Monday.", "Of course.").state
    assert state.items() > saved["state"].items() and state["restaurant-bookday"] == "monday"
    with pytest.raises(DSTError, match="another model"):
        Tracker.from_pretrained(FROZEN / "streaming", schema=bundled.schema).resume(saved)


def test_schema():
    schema = load_schema(FROZEN / "schema.json")
    assert (
        schema.to_dict()["domains"] == json.loads((FROZEN / "schema.json").read_text())["domains"]
    )


def test_dataset_and_run_record(cli):
    record, data = read_record(FROZEN / "record"), load_labeled(FROZEN / "dataset")
    result = record["results"]["test"]
    assert checksum(data.dialogues) == result["data_checksum"]
    assert all(span.evidence for span in data.dialogues[0].labels[0].spans)
    assert len(datasets.load_dataset(str(FROZEN / "dataset"), split="test")) == result["dialogues"]
    predictions = FROZEN / "record" / "predictions.jsonl.gz"
    scores = json.loads(cli("score", predictions, "--data", FROZEN / "dataset", "--json"))
    assert scores["slot_f1"] == result["slot_f1"] > 0
    assert f"{result['slot_f1']:.2f}" in model_card(record)


OPENERS = {
    "savn": Tracker.from_pretrained,
    "export": lambda folder: Tracker.from_pretrained(folder, backend="onnx"),
    "dataset": load_labeled,
    "record": read_record,
    "schema.json": load_schema,
}
VERSIONED = [
    *("savn/config.json", "savn/schema.json", "export/export.json", "dataset/manifest.json"),
    *("record/metrics.json", "schema.json"),
]
OTHERS = [
    "savn/model.safetensors",
    "savn/tokenizer.json",
    "dataset/data/test-*",
    "export/step.onnx",
]


def refusal(tmp_path, name, damage):
    top = name.partition("/")[0]
    [file] = shutil.copytree(FROZEN, tmp_path / "copy").glob(name)
    damage(file)
    with pytest.raises(DSTError) as error:
        OPENERS[top](tmp_path / "copy" / top)
    [line] = str(error.value).splitlines()
    assert f"copy/{top}" in line and "; " in line
    return line


@pytest.mark.parametrize("name", VERSIONED)
def test_a_newer_version_is_refused(tmp_path, name):
    def newer(file):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))

    assert "upgrade hf-dst" in refusal(tmp_path, name, newer)


@pytest.mark.parametrize("name", VERSIONED + OTHERS)
def test_a_truncated_or_missing_file_is_refused(tmp_path, name):
    refusal(tmp_path / "cut", name, lambda file: file.write_bytes(file.read_bytes()[:-40]))
    refusal(tmp_path / "gone", name, lambda file: file.unlink())


@pytest.mark.parametrize("key", ["arrays", "history", "state", "turns", "unnormalized"])
def test_a_truncated_conversation_is_refused(key):
    saved = {name: part for name, part in SAVED["streaming"]["saved"].items() if name != key}
    with pytest.raises(DSTError, match="is damaged"):
        Tracker.from_pretrained(FROZEN / "streaming").resume(saved)
