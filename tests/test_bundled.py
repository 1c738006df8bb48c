"""How the bundled model behaves on text that is not MultiWOZ's."""

import re

import pytest
import yaml
from conftest import ROOT

from hf_dst import Tracker
from hf_dst.tracking.tracker import BUNDLED_MODEL

CONVERSATIONS = yaml.safe_load((ROOT / "tests" / "conversations.yaml").read_text())


@pytest.fixture(scope="module")
def tracker():
    return Tracker.from_pretrained()


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_conversation(tracker, name):
    chat = tracker.start()
    for system, user, expected in CONVERSATIONS[name]:
        changes = chat.step(user, system).changes
        assert {c.slot: c.value and c.value.lower() for c in changes} == expected, user
        assert all(change.evidence for change in changes)


def test_an_unknown_name_comes_through_as_typed(tracker):
    [change] = tracker.start().step("Is there a restaurant called McGinty's Wharf?").changes
    assert change.value == change.evidence.text == "McGinty's Wharf"


def test_it_is_small_and_loads_offline(monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("used the network"))
    assert len(Tracker.from_pretrained().schema.slots) == 30
    assert sum(file.stat().st_size for file in BUNDLED_MODEL.iterdir()) < 50 * 2**20


def test_the_readme_shows_real_output(cli, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True, raising=False)
    monkeypatch.setenv("COLUMNS", "100")
    printed = cli("track", ROOT / "examples" / "dinner.jsonl").strip()
    readme = (ROOT / "README.md").read_text()
    assert re.sub(r" \(\d\.\d\d\)", "", printed) in re.sub(r" \(\d\.\d\d\)", "", readme)
