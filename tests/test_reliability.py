"""Threads, odd text, limits, and commands that are cut short."""

import json
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime

import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_dst import DSTError, Tracker
from hf_dst.core import limits
from hf_dst.formats.schemas import load_schema

ROWS = toy.SPLITS["train"]
ODD = [
    "",
    " ",
    "🍜",
    "👩‍👩‍👧",
    "食べ物",
    "مطعم",
    "İß",
    "e\u0301",
    "[SEP]",
    "[CLS]",
    "</s>",
    "\x00",
    "\n",
]
COMMAND = [sys.executable, "-m", "hf_dst"]


@pytest.fixture(scope="module", params=["trained", "savn", "streaming", "exported"])
def tracker(request):
    backend = "onnx-int8" if request.param == "exported" else "torch"
    return Tracker.from_pretrained(request.getfixturevalue(request.param), backend=backend)


def test_many_threads_get_what_each_would_alone(tracker):
    def converse(row):
        chat = tracker.start(row["id"], now=datetime(2027, 3, 1, 9))
        return [chat.step(turn["user"], turn["system"]) for turn in row["turns"]], chat.to_dict()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(converse, ROWS))
    finally:
        sys.setswitchinterval(interval)
    assert together == list(map(converse, ROWS))
    assert len({json.dumps(saved["state"]) for _, saved in together}) > 3


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.sampled_from(ODD)] * 3), min_size=1, max_size=3))
def test_odd_text_is_text(tracker, parts):
    turns = [{"system": a, "user": f"{b} some thai food {c}" if b else c} for a, b, c in parts]
    [predictions] = tracker.track([{"turns": turns}])
    assert len(predictions) == len(turns)
    for at in (change.evidence for p in predictions for change in p.changes if change.evidence):
        assert turns[at.turn][at.speaker][at.start : at.end] == at.text


@pytest.mark.parametrize("odd", ODD)
def test_offsets_count_characters(bundled, odd):
    user = f"{odd} I'd like some Korean food."
    result = bundled.start().step(user, output_attentions=True)
    [change] = result.changes
    assert (change.evidence.start, change.evidence.text) == (user.index("Korean"), "Korean")
    assert [result.attentions.tokens.count(token) for token in ("[CLS]", "[SEP]")] == [1, 2]


def test_a_conversation_resumes_in_a_new_process(trained, savn, streaming):
    saved, expected = {}, []
    for folder in (trained, savn, streaming):
        chat = Tracker.from_pretrained(folder).start()
        chat.step("some thai food")
        saved[str(folder)] = chat.to_dict()
        expected.append(chat.step("a hotel in the east please", "anything else").to_dict())
    code = (
        "import json, sys, hf_dst; print(json.dumps(["
        "hf_dst.Tracker.from_pretrained(folder).resume(saved)"
        ".step('a hotel in the east please', 'anything else').to_dict()"
        "for folder, saved in json.load(sys.stdin).items()]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code], input=json.dumps(saved).encode()
    )
    assert json.loads(printed) == expected
    assert all(len(result["state"]) == 2 for result in expected)


def test_limits_on_values():
    def schema(values):
        return load_schema({"domains": {"a": {"slots": {"b": {"values": values}}}}})

    with pytest.raises(DSTError, match="slot 'a-b': over the limit of 500 characters"):
        schema(["x" * (limits.MAX_VALUE_CHARACTERS + 1)])
    with pytest.raises(DSTError, match="over the limit of 500,000 values"):
        schema(list(range(limits.MAX_VALUES + 1)))


@contextmanager
def tracking(exported, *flags, **streams):
    """`track` on a pipe, with the backend that starts soonest."""
    command = [*COMMAND, "track", "-", "--model", exported, "--backend", "onnx-int8", *flags]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams

    def restore_interrupt():  # a shell starts its background jobs with it ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, text=True, preexec_fn=restore_interrupt, **pipes) as process:
        print(json.dumps(ROWS[0]), file=process.stdin, flush=True)
        yield process


def test_ctrl_c_leaves_the_old_output(exported, tmp_path):
    old = '{"id": "old", "turn": 0, "state": {}, "changes": []}'
    (tmp_path / "out").write_text(old)
    with tracking(exported, "--out", tmp_path / "out") as process:
        while len(list(tmp_path.glob("*/*/out"))) == 0:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.05)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == [old]


def test_a_closed_pipe_is_no_error(exported):
    with tracking(exported) as process:
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_standard_output_on_a_full_disk(exported):
    with open("/dev/full", "w") as full, tracking(exported, stdout=full) as process:
        assert process.wait() == 1
        [line] = process.stderr.read().splitlines()
    assert "No space left on device" in line


@contextmanager
def room_for(size):
    """Writes past this size of file fail, as they do on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("job", ["track", "report", "record", "train", "cache", "data", "export"])
def test_a_full_disk_leaves_nothing_half_written(
    job, refused, trained, streaming, tiny, dataset, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python would cache a truncated module
    model, train = ("--model", trained), ("train", "sumbt/cpu", *tiny, "--data", dataset)
    command = {
        "track": ("track", dataset, "--split", "train", *model, "--out"),
        "report": ("report", "--data", dataset, *model, "--out"),
        "record": ("evaluate", "--data", dataset, *model, "--record"),
        "train": (*train, "cache_features=false", "--out"),
        "cache": (*train, "--out"),
        "data": ("data", "multiwoz", "--source", dataset.parent / "all.zip", "--out"),
        "export": ("export", "--model", streaming, "--out"),
    }[job]
    with room_for(2000):
        line = refused(*command, tmp_path / "out")
    assert "free space" in line
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
