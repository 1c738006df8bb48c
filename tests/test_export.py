"""Exports to ONNX: what they hold, that they agree with torch, and the cache of them."""

import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
import toy
from conftest import ROOT, restless
from huggingface_hub import HfApi
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from onnxruntime.quantization import quantize_dynamic
from test_models import DIALOGUES, assert_same

from hf_dst import DSTError, StreamingModel, Tracker
from hf_dst.data.streams import json_rows
from hf_dst.export.embeddings import SCALES, TABLE, quantized_table
from hf_dst.export.onnx import export_onnx
from hf_dst.tracking.exported import ExportedModel, weight_files

EXAMPLES = ROOT / "examples" / "dialogues.jsonl"
ROWS = [row for _, row in json_rows(EXAMPLES)]
VERSION_1 = ROOT / "tests" / "formats" / "1"
ONE_SLOT = {"domains": {"pizza": {"slots": ["size"]}}}


@pytest.mark.parametrize("schema", [None, ROOT / "examples" / "schema.yaml", ONE_SLOT])
def test_fp32_equals_torch_on_any_schema(exported, schema):
    onnx = Tracker.from_pretrained(exported, schema=schema, backend="onnx")
    expected = Tracker.from_pretrained("bundled", schema=schema).track([*ROWS, *DIALOGUES])
    for tracked, wanted in zip(onnx.track([*ROWS, *DIALOGUES]), expected, strict=True):
        assert_same(tracked, wanted)


@pytest.mark.slow
def test_another_encoder_and_modulation_export_too(encoder, tmp_path):
    options = {"head_size": 24, "modulation_beta": 0.0}
    model = restless(StreamingModel.from_encoder(encoder("roberta"), toy.SCHEMA, **options))
    export_onnx(model, tmp_path)
    chats = [Tracker.from_pretrained(tmp_path, backend="onnx").start(), Tracker(model).start()]
    for text in ("some thai food", "north " * 99):
        assert_same(*([chat.step(text, domains=["hotel"])] for chat in chats))
    with pytest.raises(DSTError, match="use the torch backend"):
        chats[0].step("hi", output_attentions=True)
    memory, expected = (sum(chat.to_dict()["arrays"]["slots"], []) for chat in chats)  # noqa: RUF017
    assert memory == pytest.approx(expected, abs=1e-4)


def test_int8_batches_equal_steps_and_a_conversation_can_change_backend(exported):
    small, exact = Tracker.from_pretrained(exported, backend="onnx-int8"), Tracker.from_pretrained()
    batched, chat = small.track(ROWS)[0], small.start(ROWS[0]["id"])
    *earlier, last = ROWS[0]["turns"]
    assert [chat.step(**turn) for turn in earlier] == batched[:-1]
    state = exact.resume(chat.to_dict()).step(**last).state
    assert state == batched[-1].state == exact.track(ROWS)[0][-1].state


@pytest.mark.parametrize("backend", ["onnx", "onnx-int8"])
def test_runs_without_torch_and_answers_a_pipe_at_once(exported, backend):
    code = (
        "import sys; from hf_dst.cli.main import main;"
        "sys.exit(main() or len({'torch', 'transformers'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, "track", "-", "--model", exported, "--backend", backend]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for area in ("north", "south"):
            row = {"turns": [{"user": f"Somewhere to stay in the {area}."}]}
            process.stdin.write(json.dumps(row).encode() + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["state"] == {"hotel-area": area}
    assert process.returncode == 0


def test_int8_needs_only_its_own_files_and_about_a_byte_a_weight(exported, tmp_path, bundled):
    own = weight_files(["schema", "step"], "onnx-int8")
    for name in (*own, "export.json", "schema.json", "tokenizer.json"):
        (tmp_path / name).symlink_to(exported / name)
    small = Tracker.from_pretrained(tmp_path, backend="onnx-int8")
    assert small.track(ROWS)[0][-1].state == bundled.track(ROWS)[0][-1].state
    weights = bundled._engine.backend.model.num_parameters()
    assert sum((exported / name).stat().st_size for name in own) < 1.15 * weights


@given(arrays(np.float32, (5, 8), elements=st.integers(-4096, 4096).map(lambda n: n / 1024)))
def test_each_embedding_is_rounded_at_its_own_scale(table):
    stored = quantized_table(table)
    errors = np.abs(stored[TABLE] * stored[SCALES] - table).max(1)
    assert stored[TABLE].dtype == np.int8 and (errors <= np.abs(table).max(1) / 253).all()


def test_trackers_of_one_export_share_its_graphs(exported, monkeypatch):
    model = ExportedModel(exported, "onnx-int8")
    Tracker(model)
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda *_, **__: pytest.fail("opened"))
    chat = Tracker(
        model, {"domains": {"hotel": {"slots": {"area": {"values": ["north"]}}}}}
    ).start()
    assert chat.step("A hotel in the north, please.").state == {"hotel-area": "north"}


@pytest.fixture(scope="module")
def old_export(tmp_path_factory):
    """A whole export of version 1. The frozen sample has no int8 graph, so this makes one."""
    folder = shutil.copytree(VERSION_1 / "export", tmp_path_factory.mktemp("old") / "export")
    graph = onnx.load(folder / "step.onnx")
    del graph.graph.value_info[:]
    quantize_dynamic(graph, folder / "step-int8.onnx", ["MatMul"], True, reduce_range=True)
    return folder


@pytest.mark.parametrize("backend", ["onnx", "onnx-int8"])
def test_an_export_of_version_1_still_agrees_with_torch(old_export, backend):
    rows = [{"turns": [{"user": turn["user"]} for turn in r["turns"]]} for r in toy.SPLITS["test"]]
    tracked = Tracker.from_pretrained(old_export, backend=backend).track(rows)
    expected = Tracker.from_pretrained(VERSION_1 / "streaming").track(rows)
    assert [one[-1].state for one in tracked] == [one[-1].state for one in expected]
    assert any(one[-1].state for one in tracked)


@pytest.fixture
def exports(old_export, monkeypatch, tmp_path):
    """The checkpoints that the cache has exported. Each gets a ready export of the same weights."""
    exported = []

    def export(command, **_):
        exported.append(command[command.index("--model") + 1])
        shutil.copytree(old_export, command[-1])
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr("hf_dst.tracking.export_cache.subprocess.run", export)
    return exported


def test_a_folder_is_exported_again_only_when_it_changes(exports, tmp_path):
    folder = shutil.copytree(VERSION_1 / "streaming", tmp_path / "mine")
    for backend in ("onnx", "onnx-int8", "onnx"):
        Tracker.from_pretrained(folder, backend=backend)
    assert exports == [str(folder)]
    (folder / "model.safetensors").touch()
    Tracker.from_pretrained(folder, backend="onnx")
    assert len(exports) == 2


@pytest.mark.parametrize(("pushed", "count"), [("streaming", 1), ("export", 0)])
def test_a_hub_id_names_a_model_to_export_or_an_export(exports, old_export, hub, pushed, count):
    name = HfApi().create_repo(f"onnx-of-{pushed}").repo_id
    HfApi().upload_folder(repo_id=name, folder_path=VERSION_1 / pushed if count else old_export)
    expected = Tracker.from_pretrained(VERSION_1 / "streaming").fingerprint
    for backend in ("onnx", "onnx-int8"):
        assert Tracker.from_pretrained(name, backend=backend).fingerprint == expected
    assert len(exports) == count


def test_a_cache_that_cannot_be_written_is_refused(exports, tmp_path):
    (tmp_path / "assets").write_text("not a folder")
    with pytest.raises(DSTError, match=r"cannot be written .*; set HF_HOME"):
        Tracker.from_pretrained(VERSION_1 / "streaming", backend="onnx")


def test_graphs_name_no_path_of_the_exporting_machine(exported):
    for file in exported.iterdir():
        assert str(ROOT).encode() not in file.read_bytes(), file.name


def test_refusals(exported, trained, savn, streaming, tmp_path, refused):
    for cause, command in {
        "a sumbt model has no ONNX export": ("export", "--model", trained, "--out", tmp_path),
        "a savn model has no ONNX export": ("export", "--model", savn, "--out", tmp_path),
        "choose another --out": ("export", "--model", streaming, "--out", trained),
        "choose the backend onnx": ("track", EXAMPLES, "--model", exported),
    }.items():
        assert cause in refused(*command)
    assert not list(tmp_path.iterdir())
    with pytest.raises(DSTError, match="device is for the torch backend"):
        Tracker.from_pretrained(exported, backend="onnx", device="cuda")


@pytest.mark.slow
def test_a_failed_export_on_first_use_gives_its_cause(trained, refused):
    line = refused("track", EXAMPLES, "--model", trained, "--backend", "onnx")
    assert line.count("hf-dst") == 1 and "a sumbt model has no ONNX export" in line


@pytest.mark.parametrize(
    "name", [*weight_files(["schema", "step"], "onnx"), "tokenizer.json", "export.json"]
)
def test_a_damaged_export_is_refused(exported, tmp_path, name):
    folder = tmp_path
    for file in exported.iterdir():
        (folder / file.name).symlink_to(file)
    (folder / name).unlink()
    (folder / name).write_text('{"format_version": 1}')
    with pytest.raises(DSTError, match=f"{name}: .*export it again"):
        Tracker.from_pretrained(folder, backend="onnx")
