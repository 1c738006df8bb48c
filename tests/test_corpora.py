"""The committed records, and the real corpora where they are at hand."""

import json
import re
from functools import cache
from itertools import chain

import pytest
from conftest import PAPER_CHECKPOINTS, ROOT, load_shipped

from hf_dst import Tracker, score
from hf_dst.cards.card import model_card, results_table
from hf_dst.cards.record import predictions_file, read_record
from hf_dst.cards.tables import with_interval
from hf_dst.corpora.dataset_folder import read_manifest
from hf_dst.corpora.multiwoz.builder import build_multiwoz
from hf_dst.corpora.multiwoz.card import split_table
from hf_dst.corpora.multiwoz.labels import multiwoz_schema
from hf_dst.corpora.multiwoz.reading import read_multiwoz
from hf_dst.corpora.multiwoz.unseen import NAMES
from hf_dst.data.labeled import checksum, load_labeled
from hf_dst.data.streams import json_rows
from hf_dst.research.benchmarks.tables import benchmark_tables
from hf_dst.research.experiments.page import page
from hf_dst.research.experiments.records import read_records
from hf_dst.research.experiments.study import load_study
from hf_dst.research.experiments.zero_shot.tables import answers_table, cells, special_tokens_table
from hf_dst.tracking.locations import model_location

MULTIWOZ_RECORDS = sorted(
    path.parent
    for path in ROOT.glob("model_cards/*/metrics.json")
    if not path.parent.name.startswith("general")
)
ZERO_SHOT = ROOT / "model_cards/experiments/zero-shot"


@pytest.fixture(scope="module")
def multiwoz(corpora, tmp_path_factory):
    out = tmp_path_factory.mktemp("multiwoz_sp")
    sources = (corpora / "multiwoz-2.1-tsv", corpora / "multiwoz-2.0-tsv")
    build_multiwoz(out, *sources, unseen=True, acts=corpora / "multiwoz-2.1-json")
    return out


@cache
def split_checksum(folder, split):
    return checksum(load_labeled(folder, split).dialogues)


@pytest.mark.slow
def test_sizes_and_span_coverage(multiwoz):
    manifest = read_manifest(multiwoz)
    sizes = [(split["dialogues"], split["turns"]) for split in manifest["splits"].values()]
    assert sizes == [(7904, 54984), *[(1000, 7371), (999, 7368)] * 3]
    kinds = manifest["splits"]["validation"]["span_kinds"]
    assert kinds["none"] / sum(kinds.values()) <= 0.04
    assert split_table(manifest) in (ROOT / "docs" / "data.md").read_text()


@pytest.mark.slow
def test_audited_spans_are_still_derived(multiwoz):
    labels = {item.id: item.labels for item in load_labeled(multiwoz, "validation").dialogues}
    audit = [
        row for _, row in json_rows(ROOT / "model_cards/experiments/supporting-spans/audit.jsonl")
    ]
    for row in audit:
        [at] = [s.evidence for s in labels[row["id"]][row["turn"]].spans if s.slot == row["slot"]]
        assert [at.turn, at.speaker, at.start, at.end] == row["span"]
    right = sum(row["right"] for row in audit)
    assert f"{right} of {len(audit)}" in (ROOT / "docs" / "data.md").read_text()


@pytest.mark.slow
def test_gold_scores_100_and_nothing_1_53(multiwoz):
    data = load_labeled(multiwoz)
    scores = score(data.dialogues, data.dialogues, schema=data.schema, resamples=0)
    assert (scores["slots"], scores["joint_goal_accuracy"], scores["slot_f1"]) == (30, 100, 100)
    assert round(scores["baseline"]["joint_goal_accuracy"], 2) == 1.53


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("multiwoz-2.0-tsv", [23.31, 19.97, 16.85, 60.33, 22.82]),
        ("multiwoz-2.1-json", [22.71, 19.45, 16.37, 59.19, 22.53]),
    ],
)
@pytest.mark.slow
def test_zero_shot_baselines(corpora, source, expected):
    test = read_multiwoz(corpora / source)["test"]
    domains = score(test, test, schema=multiwoz_schema(), resamples=0)["by_domain"].values()
    assert [round(scores["baseline"]["joint_goal_accuracy"], 2) for scores in domains] == expected


@pytest.mark.parametrize("folder", MULTIWOZ_RECORDS, ids=lambda folder: folder.name)
@pytest.mark.slow
def test_recorded_predictions_give_the_recorded_scores(folder, multiwoz, cli):
    record = read_record(folder)
    assert record["data_checksums"]["train"] == split_checksum(multiwoz, "train")
    for name, result in record["results"].items():
        assert result["data_checksum"] == split_checksum(multiwoz, result["split"])
        flags = ("--data", multiwoz, "--split", result["split"], "--protocol", result["protocol"])
        scores = json.loads(cli("score", folder / predictions_file(name), *flags, "--json"))
        for key in ("joint_goal_accuracy", "slot_f1", "turn_update_accuracy", "baseline"):
            assert scores[key] == pytest.approx(result[key])


@pytest.mark.parametrize("folder", MULTIWOZ_RECORDS, ids=lambda folder: folder.name)
def test_cards_and_docs_come_from_records(folder):
    record = read_record(folder)
    assert (folder / "README.md").read_text() == model_card(record)
    assert results_table(record) in (ROOT / "docs" / "results.md").read_text()
    typed, test = (record["results"][split] for split in ("test_as_typed", "test"))
    figures = with_interval(test, "joint_goal_accuracy"), f"{typed['joint_goal_accuracy']:.2f}"
    assert " | ".join(figures) in (ROOT / "README.md").read_text()


@pytest.mark.parametrize(
    "folder", [ROOT / "model_cards/streaming", *PAPER_CHECKPOINTS], ids=lambda folder: folder.name
)
@pytest.mark.slow
def test_the_multiwoz_weights_reproduce_their_record(folder, multiwoz):
    weights = model_location("bundled") if folder.name == "streaming" else folder
    record, tracker = read_record(folder), Tracker(load_shipped(weights))
    assert record["weights_sha256"] == tracker.fingerprint
    for split in {result["split"] for result in record["results"].values()}:
        rows = json_rows(folder / predictions_file(split))
        recorded = {(row["id"], row["turn"]): row["state"] for _, row in rows}
        sample = [labeled.dialogue for labeled in load_labeled(multiwoz, split).dialogues[::25]]
        for prediction in chain.from_iterable(tracker.track(sample)):
            assert prediction.state == recorded[prediction.id, prediction.turn]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "every"), [("general", 1), ("general-large", 6)])
def test_the_general_weights_reproduce_their_record(corpora, name, every):
    """The large model is slow, so it is checked on two of the domains."""
    folder, model = ROOT / "model_cards" / name, load_shipped(model_location(name))
    record = read_record(folder)
    assert record["weights_sha256"] == Tracker(model).fingerprint
    schemas = sorted((corpora / "new-domains").glob("*.yaml"))
    assert len(schemas) == len(record["results"]) == 12
    for schema in schemas[::every]:
        rows = json_rows(folder / predictions_file(f"new-domains-{schema.stem}"))
        recorded = {(row["id"], row["turn"]): row["state"] for _, row in rows}
        tracker = Tracker(model, schema)
        data = load_labeled(schema.with_suffix(".jsonl"), None, tracker.schema)
        tracked = chain.from_iterable(tracker.track(one.dialogue for one in data.dialogues))
        assert {(one.id, one.turn): one.state for one in tracked} == recorded


@pytest.mark.slow
def test_no_training_text_or_label_has_the_unseen_names(multiwoz):
    train = load_labeled(multiwoz, "train")
    text = " ".join(f"{t.system} {t.user}" for one in train.dialogues for t in one.dialogue.turns)
    known = {value for slot in train.schema.slots for value in slot.values}
    names = {name.lower() for pool in NAMES.values() for name in pool}
    assert not [name for name in names if name in known or name in text]
    labels = [one.labels[-1] for one in load_labeled(multiwoz, "test_unseen_names").dialogues]
    venues = [v for label in labels for slot, v in label.state.items() if slot.endswith("-name")]
    assert sum(venue in names for venue in venues) / len(venues) > 0.9


def test_the_savn_study_is_whole_and_its_page_comes_from_records():
    study, folder = load_study("savn"), ROOT / "model_cards/experiments/savn"
    records = read_records(study, folder)
    assert records.keys() == study.runs.keys()
    assert (folder / "README.md").read_text(encoding="utf-8") == page(study, records)
    # The study normalises after tracking, and the card's run did so live.
    results = read_record(ROOT / "model_cards/savn")["results"]
    for run, result in (("savn", "test"), ("savn-unnormalized", "test-unnormalized")):
        [cell] = records[run]["cells"]
        assert cell["joint_goal_accuracy"] == pytest.approx(results[result]["joint_goal_accuracy"])


def test_the_zero_shot_study_is_whole_and_its_pages_come_from_records():
    study = load_study("zero-shot")
    records = read_records(study, ZERO_SHOT)
    assert records.keys() == study.runs.keys()
    assert (ZERO_SHOT / "README.md").read_text(encoding="utf-8") == page(study, records)
    manual = (ROOT / "docs/zero-shot.md").read_text(encoding="utf-8")
    found = cells(records)
    assert all(answers_table(found, model) in manual for model in ("frozen-bert", "streaming"))
    of_the_paper = {cell: seeds for cell, seeds in found.items() if cell[0] == "frozen-bert"}
    assert special_tokens_table(of_the_paper) in manual
    claims = r"averages (\S+) over the five domains, against (\S+) for .* best row averages (\S+),"
    means = re.search(claims, " ".join(manual.split()))
    assert all(f"| {figure} " in page(study, records) for figure in means.groups())


@pytest.mark.parametrize("domain", multiwoz_schema().domains)
@pytest.mark.slow
def test_zero_shot_predictions_give_the_recorded_scores(domain, multiwoz, cli):
    record = json.loads((ZERO_SHOT / f"records/streaming-{domain}-0.json").read_text())["test"]
    flags = ("--data", multiwoz, "--protocol", "zero-shot", "--domain", domain, "--json")
    scores = json.loads(cli("score", ZERO_SHOT / f"streaming-{domain}.jsonl.gz", *flags))
    for key in ("joint_goal_accuracy", "slot_f1"):
        assert scores[key] == pytest.approx(record["detector-chosen"][key])
        assert scores["baseline"][key] == pytest.approx(record["nothing"][key])


@pytest.mark.parametrize("part", ["serving", "training"])
def test_published_speeds_come_from_their_record(part):
    record = json.loads((ROOT / f"model_cards/experiments/speed/{part}.json").read_text())
    assert benchmark_tables(record) in (ROOT / "docs/speed.md").read_text(encoding="utf-8")


def test_the_recorded_onnx_states_are_those_of_torch():
    files = (ROOT / "model_cards/streaming" / predictions_file(n) for n in ("test", "test-onnx"))
    with_torch, with_onnx = ([row for _, row in json_rows(file)] for file in files)
    assert with_torch == with_onnx
