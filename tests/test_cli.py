"""The commands, run in process on tiny models."""

import io
import json
import subprocess
import sys

import pytest
import toy

from hf_dst.cards.card import model_card
from hf_dst.cards.record import read_record
from hf_dst.cards.tables import markdown_text
from hf_dst.core.outputs import locked
from hf_dst.core.prediction import Prediction
from hf_dst.formats.schemas import load_schema
from hf_dst.registry.methods import NAMED_MODELS

ROWS = toy.SPLITS["train"]


@pytest.fixture
def dialogues(tmp_path):
    return toy.write_lines(tmp_path / "dialogues.jsonl", ROWS)


def feed(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_help_and_scoring_need_no_torch(dialogues):
    for command in (["--help"], ["score", dialogues, "--data", dialogues]):
        python = [sys.executable, "-X", "importtime", "-m", "hf_dst"]
        done = subprocess.run([*python, *command], capture_output=True, text=True, check=True)
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "hf_dst.cli.main" in imported and not imported & {"torch", "transformers"}


def test_track_then_score_equals_evaluate(cli, trained, dataset, dialogues, tmp_path, monkeypatch):
    printed = cli("track", dialogues, "--model", trained)
    first = json.loads(printed.splitlines()[0])
    assert list(first) == ["id", "turn", "state", "changes"]
    assert list(first["changes"][0]) == ["slot", "value", "confidence", "evidence"]
    feed(monkeypatch, dialogues.read_text())
    assert cli("track", "-", "--model", trained, "--out", tmp_path / "out.jsonl") == ""
    assert (tmp_path / "out.jsonl").read_text() == printed
    data = ("--data", dataset, "--split", "train", "--json")
    scores = json.loads(cli("score", tmp_path / "out.jsonl", *data))
    evaluated = json.loads(cli("evaluate", "--model", trained, *data))
    assert evaluated.pop("calibration")["changes"] == printed.count('"confidence"')
    assert scores == evaluated
    assert (scores["protocol"], scores["slots"], scores["joint_goal_accuracy"]) == (
        "strict",
        30,
        100,
    )


def test_a_terminal_gets_a_table_of_plain_text(cli, trained, tmp_path, monkeypatch):
    row = {"id": "\x1b[2J", "turns": [{"user": "some thai food"}]}
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True, raising=False)
    printed = cli("track", toy.write_lines(tmp_path / "in.jsonl", [row]), "--model", trained)
    assert "\x1b" not in printed
    assert printed.splitlines()[2].split()[:7] == [
        "0",
        "some",
        "thai",
        "food",
        "restaurant-food",
        "=",
        "thai",
    ]


def test_a_bad_line_leaves_no_output_file(refused, trained, dialogues, tmp_path):
    dialogues.write_text(dialogues.read_text() + "oops\n")
    flags = ("--model", trained, "--out", tmp_path / "out.jsonl", "--batch-size", 2)
    assert "line 25: invalid JSON" in refused("track", dialogues, *flags)
    assert [path.name for path in tmp_path.iterdir()] == [dialogues.name]


def test_outputs_are_checked_and_locked_before_any_work(refused, dialogues, tmp_path):
    no_model = ("--model", tmp_path / "gone")
    mine, out = tmp_path / "mine.jsonl", tmp_path / "out"
    mine.write_text(dialogues.read_text())
    for command in (
        ("track", dialogues, *no_model),
        ("report", "--data", dialogues, *no_model),
        ("data", "schema", tmp_path / "gone"),
    ):
        assert "mine.jsonl: exists, and" in refused(*command, "--out", mine)
        assert "cannot be written" in refused(*command, "--out", mine / "out")
        with locked(tmp_path, "out"):
            assert "another command is writing it" in refused(*command, "--out", out)
    with locked(out):
        line = refused("evaluate", "--data", dialogues, *no_model, "--record", out)
    assert "another command is writing it" in line
    assert mine.read_text() == dialogues.read_text()
    assert sorted(tmp_path.iterdir()) == [dialogues, mine]


def test_track_replaces_its_own_output_and_keeps_its_mode(cli, trained, dialogues, tmp_path):
    out = tmp_path / "out.csv"
    out.touch(0o600)
    for _ in range(2):
        cli("track", dialogues, "--model", trained, "--out", out)
    assert (out.stat().st_mode & 0o777, out.read_text("utf-8-sig")[:11]) == (0o600, '"id","turn"')


def test_a_drafted_schema_has_the_format_of_its_extension(cli, dialogues, tmp_path):
    for name in ("a.json", "a.yaml"):
        cli("data", "schema", dialogues, "--out", tmp_path / name)
    assert load_schema(tmp_path / "a.json") == load_schema(tmp_path / "a.yaml")


def test_no_changes_have_no_calibration_figure(cli, trained, tmp_path, monkeypatch):
    def nothing(tracker, labeled, *_, **__):
        return [Prediction(one.id, n, {}, []) for one in labeled for n in range(len(one.labels))]

    monkeypatch.setattr("hf_dst.cli.evaluate.predict", nothing)
    labels = toy.write_lines(tmp_path / "labels.jsonl", ROWS[:2])
    printed = cli("evaluate", "--model", trained, "--data", labels)
    assert "changed no slot" in printed and "0 changes" not in printed


def test_chat(cli, trained, monkeypatch):
    lines = "some thai food\nsystem: anything else\nno thanks\n/reset\na hotel in the east please\n"
    feed(monkeypatch, lines)
    states = [json.loads(x) for x in cli("chat", "--model", trained).splitlines() if x[0] == "{"]
    assert states == [{"restaurant-food": "thai"}] * 2 + [{"hotel-area": "east"}]
    feed(monkeypatch, "/set hotel-name The Old Mill\n/clear hotel-name\n")
    assert cli("chat", "--model", trained) == '{"hotel-name": "The Old Mill"}\n{}\n'


def test_record(cli, refused, trained, dataset, tmp_path):
    folder = tmp_path / "toy"
    command = ("evaluate", "--model", trained, "--data", dataset, "--record", folder)
    assert "predict nothing" in cli(*command)
    cli(*command, "--split", "validation")
    record = read_record(folder)
    assert list(record["results"]) == ["test", "validation"]
    rescored = json.loads(
        cli("score", folder / "predictions.jsonl.gz", "--data", dataset, "--json")
    )
    assert rescored.items() <= record["results"]["test"].items()
    assert (folder / "README.md").read_text() == model_card(record)
    (folder / "metrics.json").write_text(json.dumps(record | {"weights_sha256": "0"}))
    assert "is about other weights" in refused(*command)


def test_users_text_stays_text_in_markdown():
    assert markdown_text("<b>[a](b)|\n") == r"\<b\>\[a\](b)\|\\n"


def test_mistakes_get_one_line(refused, trained, dataset, dialogues, tmp_path):
    (tmp_path / "empty").write_text("\n")
    model = ("--model", trained)
    for cause, command in {
        "unknown backend": ("track", dialogues, "--backend", "abacus"),
        "No such file": ("track", tmp_path / "gone", *model),
        "has no dialogues": ("track", tmp_path / "empty", *model),
        "is an input": ("track", dialogues, *model, "--out", dialogues),
        "not a plain file": ("track", dialogues, *model, "--out", tmp_path),
        "cannot be used": ("track", dialogues, *model, "--device", "abacus"),
        "1 or more": ("track", dialogues, *model, "--batch-size", 0),
        "hf-dst train": ("track", dialogues, "--model", tmp_path),
        "is not in the labels": ("score", dialogues, "--data", dataset),
        "has no splits": ("score", dialogues, "--data", dialogues, "--split", "test"),
        "is not a dataset folder": ("evaluate", *model, "--data", tmp_path),
        "did you mean 'sumbt/cpu'": ("train", "sumbt-cpu"),
        "hf-dst data multiwoz": ("train", "sumbt/cpu", "--data", tmp_path / "gone", "epochs=1"),
    }.items():
        assert cause in refused(*command)


def test_general_needs_a_schema_from_a_flag_or_a_dataset_folder(
    cli, refused, dataset, tiny_general, monkeypatch
):
    monkeypatch.setitem(NAMED_MODELS, "general", tiny_general)
    for name in ("general", "general-large"):
        assert "pass --schema" in refused("chat", "--model", name)
    assert json.loads(cli("evaluate", "--model", "general", "--data", dataset, "--json"))["turns"]
