"""Measuring a tracker with only a schema: the scoring rules, and the published figures."""

import json

import pytest
from conftest import ROOT

from hf_dst.cards.summary import read_summary
from hf_dst.core.dialogue import NO_INTENT
from hf_dst.core.prediction import Prediction
from hf_dst.corpora.sgd import Frame
from hf_dst.formats.schemas import load_schema
from hf_dst.registry.methods import NAMED_MODELS
from hf_dst.research.experiments.any_schema.bfcl import arguments_match
from hf_dst.research.experiments.any_schema.services import score_intents
from hf_dst.research.experiments.any_schema.tables import any_schema_tables

RECORDS = ROOT / "model_cards" / "experiments" / "any-schema"
ACCEPTED = {"city": ["New York", "NYC"], "days": [1], "metric": ["", True], "at": ["", {"x": [2]}]}


@pytest.mark.parametrize(
    ("given", "is_right"),
    [
        ({"city": "new-york", "days": 1}, True),
        ({"city": "NYC", "days": 1.0, "metric": True, "at": {"x": 2}}, True),
        ({"city": "NYC"}, False),
        ({"city": "NYC", "days": "1"}, False),
        ({"city": "NYC", "days": True}, False),
        ({"city": "NYC", "days": 1, "at": {"x": 3}}, False),
        ({"city": "NYC", "days": 1, "other": 1}, False),
    ],
)
def test_a_call_is_right_when_every_argument_is_accepted(given, is_right):
    assert arguments_match(given, ACCEPTED) == is_right


def test_intents_and_requests_are_scored_by_frame():
    domains = {name: {"intents": {f"{name}_go": {}}, "slots": ["x", "y"]} for name in "ab"}
    told = [("a_go", ["a-x"]), ("b_go", ["a-y", "b-x"]), ("a_go", [])]
    predictions = [
        Prediction("d", turn, {}, [], intent=intent, requested=asked)
        for turn, (intent, asked) in enumerate(told)
    ]
    frames = [
        (Frame("a", "a-a_go", ("a-x",)),),
        (Frame("a", "a-a_go", ("a-x",)), Frame("b", "b-b_go", ())),
        (Frame("a", NO_INTENT, ()),),
    ]
    tracked = {"d": (load_schema({"domains": domains}), predictions)}
    scores = score_intents(tracked, {"d": frames}, ["a"])
    assert scores["intent_accuracy"]["value"] == pytest.approx(200 / 3)
    assert scores["intent_accuracy"]["baseline"] == pytest.approx(100 / 3)
    assert scores["requested_f1"]["value"] == 50


def test_the_manual_shows_the_recorded_figures():
    page = (ROOT / "docs" / "general.md").read_text()
    tables = any_schema_tables(RECORDS)
    assert len(tables) == 2
    assert all(table in page for table in tables)


def test_the_prose_quotes_the_records():
    readme, page = ((ROOT / name).read_text() for name in ("README.md", "docs/general.md"))
    new_domains = json.loads((RECORDS / "general/new-domains.json").read_text())
    shipped = read_summary(NAMED_MODELS["general"])
    assert new_domains["weights_sha256"] == shipped["weights_sha256"]
    assert f"**{new_domains['scores']['joint_goal_accuracy']:.2f}%**" in readme
    assert f"is {new_domains['calibration']['error']:.3f}" in page
    held_out = f"{shipped['best']['joint_goal_accuracy']:.2f}"
    assert held_out in readme and held_out in page
    large = read_summary(NAMED_MODELS["general-large"])
    assert f"{large['best']['joint_goal_accuracy']:.2f}, against {held_out}" in page


@pytest.mark.parametrize("name", ["general", "general-large"])
def test_the_records_are_of_the_shipped_weights(name):
    recorded = {
        json.loads(path.read_text())["weights_sha256"] for path in RECORDS.glob(f"{name}/*")
    }
    assert recorded == {read_summary(NAMED_MODELS[name])["weights_sha256"]}
