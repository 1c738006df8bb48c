"""`hf-dst experiment`: a study's figures, records and page, and the checks of its file."""

import json
import shutil

import pytest
import toy
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hf_dst import Normalizer, Tracker
from hf_dst.cli.main import main
from hf_dst.core.schema import SCHEMA_FILE
from hf_dst.corpora.multiwoz.builder import build_multiwoz
from hf_dst.corpora.ontology import thinned
from hf_dst.formats.schemas import load_schema
from hf_dst.research.experiments.entries import Run
from hf_dst.research.experiments.matching import FuzzyMatcher
from hf_dst.research.experiments.measure import Measurer, normalized
from hf_dst.research.experiments.study import bundled_studies, load_study

RUNS = {
    "own": {"tracker": "savn"},
    "bare": {"tracker": "savn", "normalizer": "none"},
    "grid": {"tracker": "savn", "threshold": [-1, 1], "ontology": [0.34, 1]},
    "spans": {"oracle_spans": True, "normalizer": "fuzzy", "choose_threshold": [0, 1]},
}
TABLES = [
    {"title": "<b>Scores</b>", "runs": ["own", "bare"], "paper": {"own": 12.34}},
    {"title": "Grid $x^$", "kind": "grid", "runs": "grid", "paper": {-1: [1, 2], 1: [3, 4]}},
    {"title": "Slots", "kind": "slots", "runs": ["own", "bare"]},
    {"title": "Spans", "kind": "spans", "runs": "spans"},
]
SOUTH = {"domains": {"hotel": {"slots": {"area": {"values": ["Southside", "Northside"]}}}}}


def write_study(folder, overrides=(), **changes):
    models = {"savn": {"recipe": "savn", "overrides": list(overrides)}}
    study = {"title": "Toy", "models": models, "runs": RUNS, "tables": TABLES} | changes
    (folder / "toy.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "toy.yaml"


def cells(out, run):
    return json.loads((out / "records" / f"{run}.json").read_text())["cells"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, savn, savn_settings, dataset):
    """A study that finds its model already trained."""
    out = tmp_path_factory.mktemp("study")
    shutil.copytree(savn, out / "models" / "savn")
    file = write_study(out, savn_settings)
    assert main(["experiment", str(file), "--data", str(dataset), "--out", str(out)]) == 0
    return out


def test_figures_are_those_of_evaluate(finished, savn, dataset, cli):
    for run, flags in (("own", ()), ("bare", ("--normalizer", "none"))):
        scores = json.loads(cli("evaluate", "--model", savn, "--data", dataset, "--json", *flags))
        del scores["calibration"]  # a study keeps states, and no confidences
        [cell] = cells(finished, run)
        assert {key: cell[key] for key in scores} == scores
    trained = (folder / "training.json" for folder in (savn, finished / "models" / "savn"))
    assert len({path.read_text() for path in trained}) == 1


def test_the_grid_shows_what_a_missing_value_costs(finished):
    grid = {(c["threshold"], c["ontology"]): c["slot_f1"] for c in cells(finished, "grid")}
    assert grid[1, 0.34] == grid[1, 1] == cells(finished, "bare")[0]["slot_f1"]
    assert grid[-1, 0.34] < grid[-1, 1]


def test_the_page_comes_from_records_with_no_model(finished, dataset, tmp_path, cli):
    shutil.copytree(finished / "records", tmp_path / "records")
    page = cli("experiment", finished / "toy.yaml", "--data", dataset, "--out", tmp_path)
    assert page == (finished / "README.md").read_text() == (tmp_path / "README.md").read_text()
    assert not (tmp_path / "models").exists()
    assert "12.34" in page and "<b>" not in page and "not run" not in page
    for plot in ("grid-2.png", "slots-3.png"):
        assert f"]({plot})" in page and (tmp_path / plot).read_bytes().startswith(b"\x89PNG")


def test_a_normaliser_can_be_retrained_with_each_ontology(savn, savn_settings, dataset, tmp_path):
    shutil.copytree(savn, tmp_path / "models" / "savn")
    runs = {"grid": RUNS["grid"] | {"retrain_normalizer": True}}
    file = write_study(tmp_path, savn_settings, runs=runs, tables=[])
    assert main(["experiment", str(file), "--data", str(dataset), "--out", str(tmp_path)]) == 0
    folder = tmp_path / "models" / "savn-ontology-0.34"
    assert {*folder.parent.iterdir()} == {folder, folder.with_name("savn")}
    whole = load_schema(savn / "schema.json")
    assert load_schema(folder / "schema.json") == thinned(whole, 0.34) != whole
    assert json.loads((folder / "config.json").read_text())["dropped_values"] == 0
    assert len(cells(tmp_path, "grid")) == 4


def test_only_trains_what_a_run_needs(encoder, dataset, tmp_path, cli):
    settings = [f"encoder={encoder()}", "model.encoder_layers=0", "model.max_tokens=64"]
    command = ("experiment", write_study(tmp_path, settings), "--data", dataset, "--out", tmp_path)
    assert "| own  | not run" in cli(*command, "--only", "spans")
    assert not (tmp_path / "models").exists()
    page = cli(*command, "--only", "own")
    assert "| own  | not run" not in page and "| bare | not run" in page


def test_records_of_other_settings_or_data_are_kept(finished, dataset, tmp_path, refused):
    before = (finished / "records" / "own.json").read_bytes()
    command = ("experiment", finished / "toy.yaml", "--out", finished, "--data")
    assert "another model savn" in refused(*command, dataset, "seed=1")
    files = toy.official_files(toy.SPLITS | {"test": toy.SPLITS["test"][:2]})
    build_multiwoz(tmp_path / "other", toy.write_zip(tmp_path / "other.zip", files))
    assert "another test split" in refused(*command, tmp_path / "other")
    assert (finished / "records" / "own.json").read_bytes() == before


def test_someone_elses_readme_is_kept(dataset, tmp_path, refused):
    (tmp_path / "README.md").write_text("mine")
    line = refused("experiment", write_study(tmp_path), "--data", dataset, "--out", tmp_path)
    assert "another --out" in line and (tmp_path / "README.md").read_text() == "mine"


def test_a_threshold_is_chosen_on_validation(tmp_path):
    def said(name, text, food):
        return {"id": name, "turns": [{"system": "", "user": text, "state": {FOOD: food}}]}

    FOOD = "restaurant-food"
    splits = {
        "train": [said("TR", "portuguese food", "portuguese")],
        "validation": [said("VA", "portugese food", "portuguese")],
        "test": [said("TE", "polish food", "polish")],
    }
    build_multiwoz(tmp_path / "data", toy.write_zip(tmp_path / "a.zip", toy.official_files(splits)))
    run = Run(oracle_spans=True, normalizer="fuzzy", choose_threshold=[1, 0])
    result = Measurer(tmp_path / "data", tmp_path)(run)
    assert [cell["accuracy"] for cell in result["tried"]] == [0, 100]
    assert [(cell["threshold"], cell["accuracy"]) for cell in result["cells"]] == [(0, 0)]


@pytest.mark.parametrize("tracker", ["savn", "trained"])
def test_normalising_afterwards_equals_normalising_live(savn, request, tracker):
    path, rows = request.getfixturevalue(tracker), toy.SPLITS["train"]
    normalizer = Normalizer.from_pretrained(savn, schema=SOUTH, threshold=-1)
    live, bare = (
        [p for turns in Tracker.from_pretrained(path, normalizer=n).track(rows) for p in turns]
        for n in (normalizer, False)
    )
    states = [p.state for p in normalized(bare, normalizer)]
    assert states == [p.state for p in live] != [p.state for p in bare]


def test_fuzzy_matching():
    pairs = [("hotel-area", text) for text in ("southsde", "west", "dontcare")] + [("a-b", "c")]
    assert FuzzyMatcher(load_schema(SOUTH), 0.8).many(pairs) == [
        "Southside",
        "west",
        "dontcare",
        "c",
    ]
    assert FuzzyMatcher(load_schema(SOUTH), -1).many(pairs)[2:] == ["dontcare", "c"]


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_smaller_ontology_lies_within_a_larger(dataset, one, other):
    schema = load_schema(dataset / SCHEMA_FILE).with_values({"hotel-name": map(str, range(40))})
    small, large = (thinned(schema, share) for share in sorted([one, other]))
    for less, more, whole in zip(small.slots, large.slots, schema.slots, strict=True):
        assert set(less.values) <= set(more.values) <= set(whole.values)
        assert less == whole or not whole.closed
        if whole.key == "hotel-name":
            assert len(less.values) == round(40 * min(one, other))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"runs": {"a": {"traker": "savn"}}}, "runs.a: unknown key 'traker'; did you mean"),
        ({"runs": {"a": {"tracker": "sav"}}}, "run 'a': unknown model 'sav'; did you mean 'savn'"),
        ({"runs": {"a": {"tracker": "fuzzy"}}}, "is no tracker"),
        ({"runs": {"a": {}}}, "one source of spans"),
        ({"runs": {"../a": {"tracker": "savn"}}}, "also a file's"),
        ({"runs": {"a": {"tracker": "savn", "ontology": 30}}}, "runs.a.ontology"),
        ({"runs": {"a": {"oracle_spans": True, "threshold": 0}}}, "needs a normalizer"),
        ({"runs": {"a": {"oracle_spans": True, "retrain_normalizer": True}}}, "needs a trained"),
        ({"runs": {"a": {"oracle_spans": True, "normalizer": "fuzzy"}}}, "no threshold of its own"),
        ({"models": {"savn": {"recipe": "sumbt"}}}, "needs a normalizer"),
        ({"models": {"savn": {"recipe": "savn", "overrides": "model.window=x"}}}, "model.window"),
        ({"models": {"savn": {"recipe": "savn", "overrides_for": {"cpus": []}}}}, "mean 'cpu'"),
        ({"tables": [{"title": "t", "runs": "grid"}]}, "table 't': run 'grid' does not fit"),
        ({"tables": [TABLES[1] | {"paper": {0: [1]}}]}, "paper does not fit"),
        ({"format_version": 2}, "upgrade hf-dst"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, dataset, refused, changes, message):
    file = write_study(tmp_path, **changes)
    assert message in refused("experiment", file, "--data", dataset, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", bundled_studies())
def test_the_paper_version_of_a_study_uses_bert_and_all_data(name):
    recipes = load_study(name, "paper").recipes.values()
    assert {(r.encoder, r.train_dialogues) for r in recipes} == {
        ("google-bert/bert-base-uncased", None)
    }
