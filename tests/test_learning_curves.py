"""The studies of new domains, on tiny models, and the manual's figures from their records."""

import json
import re
from functools import partial

import pytest
import toy
from conftest import ROOT
from test_sgd import write_sgd

from hf_dst import DSTError, Tracker
from hf_dst.models.general.modeling import GeneralModel
from hf_dst.models.streaming.modeling import StreamingModel
from hf_dst.research.experiments.own_domain import OwnDomain
from hf_dst.research.experiments.own_domain_curves import Cell, LearningCurves, read_cells
from hf_dst.research.experiments.own_domain_data import hr_domain, sgd_domain, study_domains
from hf_dst.research.experiments.own_domain_tables import (
    curves_table,
    own_domain_tables,
    refresh_page,
)

RECORDS = ROOT / "model_cards/experiments"
QUICK = ["epochs=1", "generated_dialogues=1", "validation_dialogues=2", "rehearsal=0"]
QUICK += ["student.epochs=1", "student.rehearsal=0.5", "student.calibrate=false"]


@pytest.fixture(scope="module")
def models(tmp_path_factory, encoder):
    """Untrained models of two methods."""
    folder = tmp_path_factory.mktemp("models")
    general = GeneralModel.from_encoder(encoder(), toy.SCHEMA, screen_layers=1)
    general.save_pretrained(folder / "general")
    student = StreamingModel.from_encoder(encoder(), toy.SCHEMA, head_size=24)
    student.save_pretrained(folder / "streaming")
    return str(folder / "general"), str(folder / "streaming")


def write_hr(folder):
    texts = ["HR Assistant: Topic?", "Employee: Greek.", "HR Assistant: Size?", "Employee: Three."]
    row = {"utterance": texts, "state": [{"topic": "Greek"}, {"size": "Three"}]}
    rows = [row | {"service": [name]} for name in ("course", "other", "course", "course", "course")]
    form = {
        "course": {"topic": ["Which topic?", "string", []], "size": ["How many?", "number", []]}
    }
    lines = "\n".join(map(json.dumps, rows))
    return toy.write_folder(folder, {"template.json": json.dumps(form), "sgd_dataset.jsonl": lines})


def test_the_study_has_every_cell_and_reads_pizza(tmp_path):
    domains = study_domains(ROOT / "examples/pizza", tmp_path, tmp_path)
    cells = list(LearningCurves(domains).cells((), (), range(3)))
    assert len(set(cells)) == 3 * (5 * 4 + 1)
    assert {cell.domain for cell in cells if cell.point == "distilled"} == {"pizza"}
    train, test = domains["pizza"]().split(50, seed=1)
    assert (len(train), len(test)) == (50, 15)
    with pytest.raises(DSTError, match="did you mean 'hotels_4'"):
        list(LearningCurves(domains).cells(["hotel_4"], (), [0]))


def test_hr_labels_become_whole_states_and_test_on_the_dialogues_not_drawn(tmp_path):
    domain = hr_domain(write_hr(tmp_path), "course")
    train, [test] = domain.split(3, seed=0)
    assert test.id not in {one.id for one in train}
    assert test.labels[-1].state == {"course-topic": "Greek", "course-size": "Three"}
    with pytest.raises(DSTError, match="has only 4 dialogues"):
        domain.split(4, seed=0)


@pytest.mark.slow
def test_cells_are_recorded_once_and_only_for_one_model(models, tmp_path, monkeypatch):
    domains = {
        "course": partial(hr_domain, write_hr(tmp_path / "hr"), "course"),
        "ferry": partial(sgd_domain, write_sgd(tmp_path / "sgd"), "Ferry_2"),
    }
    study = LearningCurves(domains, *models, sizes=[3], overrides=QUICK)
    study.run(tmp_path, ["ferry"], ["0", "3"], [0])
    assert set(read_cells(tmp_path)) == {Cell("ferry", "0", 0), Cell("ferry", "3", 0)}
    study.run(tmp_path, seeds=[0])
    cells = read_cells(tmp_path)
    assert len(cells) == 7 and len({record["data_checksum"] for record in cells.values()}) == 2
    assert cells["ferry", "generated", 0]["training"]["comparison"]["validation"] == "generated"
    assert cells["ferry", "3", 0]["scores"]["protocol"] == "sgd"
    assert "distilled (teacher " in curves_table(tmp_path)
    monkeypatch.setattr(LearningCurves, "_measure", lambda *_: pytest.fail("measured again"))
    study.run(tmp_path, seeds=[0])
    with pytest.raises(DSTError, match="another model"):
        LearningCurves(domains, models[1], sizes=[3]).run(tmp_path)


def test_a_page_shows_the_errors_removed_and_the_worst_seed(tmp_path):
    accuracies = {("x", "0", 0): 30, ("x", "0", 1): 50, ("x", "10", 0): 62, ("x", "10", 1): 48}
    for key, accuracy in (accuracies | {("y", "0", 0): 0, ("y", "10", 0): 75}).items():
        cell, scores = Cell(*key), {"protocol": "strict", "joint_goal_accuracy": accuracy}
        scores |= {"dialogues": 7, "baseline": {"joint_goal_accuracy": 5}}
        scores |= {"intervals": {"joint_goal_accuracy": [0, 100]}}
        record = {"format_version": 1, "cell": cell._asdict(), "scores": scores}
        if cell.point != "0":
            record |= {"seconds": 90 * (1 + cell.seed), "threads": 2 - cell.seed}
            record |= {"training": {"comparison": {"kept_start": cell.seed == 1}}}
        toy.write_folder(tmp_path / "records", {f"{cell.name}.json": json.dumps(record)})
    page = tmp_path / "page.md"
    page.write_text("Above\n<!-- learning curves -->\nold\n<!-- end -->\nBelow\n")
    refresh_page(page, tmp_path)
    lines = [" ".join(line.replace("|", " ").split()) for line in page.read_text().splitlines()]
    assert (lines[0], lines[-1]) == ("Above", "Below") and "old" not in lines
    assert lines[5:7] == [
        "x 0 2 strict 7 40.00 (seeds 30.00 to 50.00) 5.00",
        "x 10 2 strict 7 55.00 (seeds 48.00 to 62.00) 5.00 25% -2.00 1 1.5 (2)",
    ]
    assert lines[9] == "mean of 2 10 50% -2.00"


@pytest.mark.slow
def test_other_corpora_are_recorded_once(models, tmp_path):
    turn = {"system_transcript": "", "transcript": "thai food", "turn_label": [["food", "thai"]]}
    rows = json.dumps([{"dialogue_idx": number, "dialogue": [turn]} for number in range(2)])
    names = (f"woz_{split}_en.json" for split in ("train", "validate", "test"))
    woz = toy.write_folder(tmp_path / "woz", dict.fromkeys(names, rows))
    sgd = write_sgd(tmp_path / "sgd")
    study = OwnDomain(sgd, woz, tmp_path / "models", models[1])
    study.run(tmp_path)
    records = {path.stem: json.loads(path.read_text()) for path in tmp_path.glob("records/*")}
    assert records["sgd"]["unseen_services"] == ["Cab_1", "Ferry_2"]
    assert [one["frames"] for one in records["sgd"]["by_service"].values()] == [3, 10]
    assert records["woz"]["trained"]["training"]["train_dialogues"] == 2
    assert re.search(r"unseen services +\| fuzzy, by frame", own_domain_tables(tmp_path))
    study.run(tmp_path)
    assert json.loads((tmp_path / "records" / "woz.json").read_text()) == records["woz"]
    with pytest.raises(DSTError, match="another model"):
        OwnDomain(sgd, woz, tmp_path, models[0]).run(tmp_path)


def test_the_manuals_figures_come_from_records_of_the_shipped_models(bundled):
    manual, folder = (ROOT / "docs/own-domain.md").read_text("utf-8"), RECORDS / "own-domain"
    assert own_domain_tables(folder) in manual
    starts = {json.loads(p.read_text())["settings"]["model"] for p in folder.glob("records/*")}
    assert starts == {bundled.fingerprint}
    [timed] = json.loads((folder / "many-slots.json").read_text())["models"]
    assert f"costs {timed['step']['many_slots']['ratio']:.2f} times" in manual
    assert curves_table(RECORDS / "learning-curves") in manual
    study = LearningCurves(study_domains(ROOT / "examples/pizza", ROOT, ROOT))
    cells, fingerprint = (
        read_cells(RECORDS / "learning-curves"),
        Tracker.from_pretrained("general").fingerprint,
    )
    assert {cell: record["settings"] for cell, record in cells.items()} == {
        cell: study._settings(cell, fingerprint) for cell in study.cells((), (), range(3))
    }
