"""Modulation on every model, where a turn's domain comes from, and the leave-one-out study."""

import copy
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import toy
import yaml
from conftest import restless

from hf_dst import DSTError, Tracker
from hf_dst.cli.main import main
from hf_dst.core.dialogue import Dialogue, LabeledDialogue, Turn, TurnLabel
from hf_dst.corpora.multiwoz.builder import build_multiwoz
from hf_dst.data.labeled import read_split
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.formats.schemas import load_schema
from hf_dst.models.domain_detector import DomainDetector
from hf_dst.models.sumbt.modeling import SumbtModel
from hf_dst.registry.methods import get_method
from hf_dst.research.experiments.study import load_study
from hf_dst.research.experiments.zero_shot.measure import detector_figures
from hf_dst.research.experiments.zero_shot.special_tokens import special_shares
from hf_dst.research.experiments.zero_shot.sweep import Sweep
from hf_dst.scoring.metrics import MetricCounter, empty_share, gain
from hf_dst.scoring.protocols import ScoringProtocol
from hf_dst.tracking.evaluation import predict
from hf_dst.training.data import load_data
from hf_dst.training.recipe import load_recipe, normalizer_recipe

CASES = [
    *(("sumbt", {"variant": name}) for name in ("original", "triple-query", "triple-attention")),
    ("savn", {}),
    ("streaming", {"head_size": 24}),
    ("streaming", {"head_size": 24, "word_cues": True, "anonymous_slots": True}),
]
SHOP = {
    "domains": {
        "pizza": {"description": "order food for delivery", "slots": ["size"]},
        "flowers": {"description": "order a bouquet of roses", "slots": ["size", "colour"]},
    }
}


@pytest.fixture(scope="module", params=CASES, ids=str)
def model(request, encoder):
    method, options = request.param
    torch.manual_seed(0)
    return get_method(method).model_class.from_encoder(
        encoder(), toy.SCHEMA, trained_domains=["hotel"], **options
    )


def attended(model, beta, text="some thai food", **given):
    model.config.modulation_beta = beta
    return Tracker(model).start().step(text, output_attentions=True, **given).attentions


def test_attentions_are_a_distribution_and_change_nothing(model):
    found = attended(model, 1)
    assert {"thai", "[CLS]"} <= set(found.tokens)
    assert list(found.weights) == ["hotel-area", "restaurant-food"]
    for weights in found.weights.values():
        assert len(weights) == len(found.tokens) and sum(weights) == pytest.approx(1, abs=1e-5)
    plain, shown = (Tracker(model).start().step("thai", output_attentions=on) for on in (0, 1))
    assert "attentions" not in plain.to_dict() and plain.changes == shown.changes
    assert json.loads(json.dumps(shown.to_dict()))["attentions"]["tokens"]


def test_modulation_moves_only_a_new_domain_on_its_turns(model):
    both = ["hotel", "restaurant"]
    plain, half, off = (attended(model, beta, domains=both).weights for beta in (1, 0.5, 0))
    assert plain == attended(model, 1, domains=[]).weights
    assert plain == attended(model, 0, domains=["hotel"]).weights
    assert plain["hotel-area"] == half["hotel-area"] == off["hotel-area"]
    assert plain["restaurant-food"] != half["restaurant-food"] != off["restaurant-food"]


def test_the_detector_stands_in_for_the_caller(model):
    for text, domain in (("a restaurant please", "restaurant"), ("a hotel please", "hotel")):
        assert attended(model, 0, text) == attended(model, 0, text, domains=[domain])
    assert attended(model, 0, "a restaurant") != attended(model, 0, "a restaurant", domains=[])


def test_a_resumed_conversation_remembers_its_domain(model):
    model.config.modulation_beta = 0
    tracker = Tracker(model)
    chat = tracker.start()
    chat.step("hm", domains="restaurant")
    saved = json.loads(json.dumps(chat.to_dict()))
    guessed, told, other = (
        tracker.resume(saved).step("thai", domains=domains, output_attentions=True)
        for domains in (None, ["restaurant"], [])
    )
    assert guessed == told != other


def test_the_detector_needs_only_descriptions():
    detect = DomainDetector(load_schema(SHOP))
    assert detect(Turn("", "Two PIZZAS, please")) == {"pizza"}
    assert detect(Turn("Any pizza?", "A rose for my aunt")) == {"flowers"}
    assert detect(Turn("We have bouquets.", "Nice")) == {"flowers"}
    assert detect(Turn("", "Pizza and flowers")) == {"pizza", "flowers"}
    assert detect(Turn("", "I want to order one of a large size")) == set()
    assert detect(Turn("", "Large"), frozenset(["pizza"])) == {"pizza"}
    alone = DomainDetector(load_schema({"domains": {"pizza": SHOP["domains"]["pizza"]}}))
    assert alone(Turn("", "Large")) == {"pizza"}


@pytest.mark.parametrize("source", ["oracle", "detector"])
def test_a_sweep_gives_what_a_new_tracker_would(model, source):
    texts = ("a hotel", "a restaurant with thai food", "some thai food please")
    turns = tuple(Turn("", text) for text in texts)
    labels = tuple(TurnLabel({}, (name,)) for name in ("restaurant", "restaurant", "hotel"))
    model = restless(copy.deepcopy(model))
    dialogues = [LabeledDialogue(Dialogue(str(n), turns[n:]), labels[n:]) for n in range(3)]
    sweep = Sweep(copy.deepcopy(model), model.schema, "restaurant")
    found = []
    for beta in (1, -1000, 1000):
        model.config.modulation_beta = beta
        expected = predict(Tracker(model), dialogues, oracle_domains=source == "oracle")
        sides = [
            [[c for c in p.changes if c.slot == "restaurant-food"] for p in predictions]
            for predictions in (sweep(dialogues, source, beta), expected)
        ]
        assert sides[0] == sides[1]
        found.append(sides[0])
    assert any(other != found[0] for other in found)


def test_the_oracle_is_off_by_default_and_needs_its_labels(model, dataset):
    model.config.modulation_beta = 0
    tracker, seen = Tracker(model), []
    advance = tracker._engine.advance
    tracker._engine.advance = lambda ids, steps: seen.extend(steps) or advance(ids, steps)
    labeled = read_split(dataset, "test")[:1]
    for oracle in (False, True):
        predict(tracker, labeled, oracle_domains=oracle)
    gold = [set(label.domains) for label in labeled[0].labels]
    assert [step.domains for step in seen] == [None] * len(gold) + gold
    with pytest.raises(DSTError, match="what a turn is about"):
        predict(tracker, [parse_labeled(toy.SPLITS["test"][0])], oracle_domains=True)


def test_acts_give_the_oracle_its_domains(tmp_path):
    turns = [
        {"system": "", "user": "north", "state": {"hotel-area": "north"}},
        {"system": "ok", "user": "a taxi", "state": {"hotel-area": "north"}},
    ]
    acted = [turns[0], turns[1] | {"acts": {"Taxi-Request": []}}]
    for name, rows in (("plain", turns), ("acts", acted)):
        splits = {"validation": [], "test": [{"id": "T", "turns": rows}]}
        toy.write_folder(tmp_path / name, toy.official_files(splits))
    build_multiwoz(tmp_path / "out", tmp_path / "plain", acts=tmp_path / "acts")
    [labeled] = read_split(tmp_path / "out", "test")
    assert [label.domains for label in labeled.labels] == [("hotel",), ("taxi",)]
    with pytest.raises(DSTError, match="JSON that has dialogue acts"):
        build_multiwoz(tmp_path / "out", tmp_path / "plain", acts=tmp_path / "plain")
    schema = load_schema({"domains": {name: {"slots": ["area"]} for name in ("hotel", "taxi")}})
    assert detector_figures(schema, "taxi", [labeled]) == {"precision": 100, "recall": 100}
    assert detector_figures(schema, "hotel", [labeled])["recall"] == 0


def test_nothing_of_the_held_out_domain_reaches_training(tmp_path):
    def row(name, **state):
        labels = {key.replace("_", "-"): value for key, value in state.items()}
        return {
            "id": name,
            "turns": [{"system": "", "user": " ".join(state.values()), "state": labels}],
        }

    def split(name):
        return [
            row(f"{name}1", taxi_destination="the mill"),
            row(f"{name}2", restaurant_name="secret diner", taxi_destination="secret diner"),
        ]

    files = toy.official_files({name: split(name) for name in ("train", "validation")})
    build_multiwoz(tmp_path / "data", toy.write_folder(tmp_path / "source", files))
    assert "secret" in repr(load_data(load_recipe("savn/cpu"), tmp_path / "data").schema)
    recipe = load_recipe("savn/cpu", ["hold_out=Restaurant"])
    for own in (recipe, normalizer_recipe(recipe)):
        data = load_data(own, tmp_path / "data")
        assert [one.id for one in (*data.train, *data.validation)] == ["train1", "validation1"]
        assert "secret" not in repr(data) and "restaurant" not in repr(data)
        assert "the mill" in repr(data.schema)
    for domain, cause in (("taxi", "every dialogue"), ("taxis", "did you mean 'taxi'")):
        with pytest.raises(DSTError, match=cause):
            load_data(load_recipe("savn/cpu", [f"hold_out={domain}"]), tmp_path / "data")


def test_a_gain_pairs_the_same_dialogues():
    counter, full = MetricCounter(ScoringProtocol(), ["a-b", "a-c"], ()), {"a-b": "x"}
    right, wrong = counter.count([(full, full)]), counter.count([({}, full)])
    assert (empty_share(right), empty_share(wrong)) == (50, 100)
    assert gain([right, wrong], [right, wrong], 50) == {"points": 0, "interval": [0, 0]}
    assert gain([wrong, wrong], [right, wrong], 200) == {"points": -50, "interval": [-100, 0]}


def write_study(folder, settings=(), **changes):
    plan = {
        "domains": ["hotel", "restaurant"],
        "stages": {"cpu": [{"models": "small", "domains": "restaurant", "seeds": [0, 1]}]},
        "betas": [0, 2],
        "predictions": "small",
        "examples": {"restaurant": "some $thai^$ food"},
        "paper": {"small": {"oracle": [12.34, 20]}},
    }
    models = {"small": {"recipe": "sumbt", "overrides": list(settings)}}
    study = {"title": "Toy", "models": models, "leave_one_out": plan | changes}
    (folder / "toy.yaml").write_text(yaml.safe_dump(study))
    return folder / "toy.yaml"


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny, dataset):
    out = tmp_path_factory.mktemp("zero-shot")
    file = write_study(out, [*tiny, "validation_split=train"])
    assert main(["experiment", str(file), "--data", str(dataset), "--out", str(out)]) == 0
    return out


def test_the_study_gives_the_figures_of_evaluate_and_score(finished, dataset, cli):
    record = json.loads((finished / "records" / "small-restaurant-0.json").read_text())
    folder = finished / "models" / "small-restaurant-0"
    assert json.loads((folder / "config.json").read_text())["trained_domains"] == ["hotel"]
    flags = ("--data", dataset, "--protocol", "zero-shot", "--domain", "restaurant", "--json")
    evaluate = ("evaluate", "--model", folder)
    commands = {
        "none": evaluate,
        "detector": (*evaluate, "--modulation-beta", 0),
        "oracle": (*evaluate, "--modulation-beta", 0, "--oracle-domains"),
        "detector-chosen": ("score", finished / "small-restaurant.jsonl.gz"),
    }
    for setup, command in commands.items():
        scores = json.loads(cli(*command, *flags))
        assert scores.get("oracle_domains", False) == (setup == "oracle")
        for key in ("joint_goal_accuracy", "slot_f1"):
            assert record["test"][setup][key] == pytest.approx(scores[key])
            assert record["test"]["nothing"][key] == pytest.approx(scores["baseline"][key])
    assert record["test"]["none"]["empty"] < 100
    swept = {cell["beta"]: cell["joint_goal_accuracy"] for cell in record["validation"]["oracle"]}
    assert swept.keys() == {0, 1, 2}
    assert swept[record["test"]["oracle-chosen"]["beta"]] == max(swept.values())
    before, after = (list(part["weights"].values()) for part in record["attentions"].values())
    assert not np.allclose(before, after)


def test_attention_on_special_tokens_is_sorted_by_slot_and_turn(encoder):
    model = SumbtModel.from_encoder(encoder(), toy.SCHEMA, gru_size=8)
    tracker, special = Tracker(model), ("[CLS]", "[SEP]")
    labeled = parse_labeled({"turns": [{"user": "a cheap hotel", "state": {}}]})
    labeled = replace(labeled, labels=(replace(labeled.labels[0], domains=("hotel",)),))
    shares = special_shares(tracker, special, "hotel", [labeled])
    assert shares.keys() == {"even attention", "unseen, own turns", "seen, other turns"}
    seen = tracker.start().step("a cheap hotel", output_attentions=True).attentions
    at = [index for index, token in enumerate(seen.tokens) if token in special]
    hotel = [weights for slot, weights in seen.weights.items() if slot.startswith("hotel-")]
    assert shares["even attention"] == pytest.approx(100 * len(at) / len(seen.tokens))
    assert shares["unseen, own turns"] == pytest.approx(100 * np.array(hotel)[:, at].sum(1).mean())


def test_frozen_cells_encode_each_text_once(tiny, dataset, tmp_path, cli, monkeypatch):
    encoded, encode = [], SumbtModel.frozen_states

    def noting(model, ids, types, lengths):
        encoded.append({tuple(piece.tolist()) for piece in ids.split(lengths.tolist())})
        return encode(model, ids, types, lengths)

    monkeypatch.setattr(SumbtModel, "frozen_states", noting)
    settings = [*tiny, "validation_split=train", "model.freeze_encoder=true", "epochs=0.5"]
    page = cli("experiment", write_study(tmp_path, settings), "--data", dataset, "--out", tmp_path)
    assert sum(map(len, encoded)) == len(set().union(*encoded)) > 0
    assert "## Attention on special tokens" in page
    for record in tmp_path.glob("records/*"):
        [training] = json.loads(record.read_text())["models"].values()
        assert training["recipe"]["feature_folder"] is None


def test_the_page_comes_from_records_and_shows_what_was_not_run(finished, dataset, tmp_path, cli):
    shutil.copytree(finished / "records", tmp_path / "records")
    page = cli("experiment", finished / "toy.yaml", "--data", dataset, "--out", tmp_path)
    assert page == (finished / "README.md").read_text() and not (tmp_path / "models").exists()
    first, second = [line for line in page.splitlines() if line.startswith("|")][2:4]
    assert first.startswith("| predict nothing") and "0.00 / 100.00" in first
    assert "not run" in second and "±" in second and "12.34" in page
    for plot in ("betas.png", "attention.png"):
        assert f"]({plot})" in page and (tmp_path / plot).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"predictions": "smal"}, "did you mean 'small'"),
        ({"examples": {"hotels": "hi"}}, "did you mean 'hotel'"),
        ({"stages": {"paper": []}}, "no stages for --recipe cpu"),
        ({"paper": {"small": {"none": [1]}}}, "a figure for each domain"),
        ({"stages": {"cpu": [{"models": "small"}]}, "domains": ["restaurant", "zoo"]}, "'zoo'"),
    ],
)
def test_a_wrong_plan_is_refused_before_training(dataset, tmp_path, refused, changes, cause):
    file = write_study(tmp_path, **changes)
    assert cause in refused("experiment", file, "--data", dataset, "--out", tmp_path)
    assert not (tmp_path / "models").exists()


def test_the_paper_version_has_six_variants_of_five_seeds():
    study = load_study("zero-shot", "paper")
    recipes = [study.recipes[name] for name in study.runs if study.recipes[name].method == "sumbt"]
    cells = {
        (r.model["variant"], r.model.get("freeze_encoder"), r.hold_out, r.seed) for r in recipes
    }
    assert len(cells) == 6 * 5 * 5
