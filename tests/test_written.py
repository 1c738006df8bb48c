"""Marked dialogues: their labels, their check, their training source and their dataset folder."""

import json
import random
import runpy
import subprocess
import sys

import datasets
import pytest
from conftest import ROOT
from huggingface_hub import DatasetCard

from hf_dst import DSTError
from hf_dst.core.dialogue import NO_INTENT
from hf_dst.formats.schemas import load_schema
from hf_dst.simulation.corpus import counts, parse_written, read_written
from hf_dst.simulation.labelling import labelled
from hf_dst.simulation.material import gather
from hf_dst.simulation.swapping import swapped
from hf_dst.sources.simulated import SimulatedSource
from hf_dst.sources.written import WrittenSource

SCRIPT = ROOT / "dataset_scripts/many_domains.py"
EXAMPLE = (ROOT / "docs/writing-dialogues.md").read_text().split("```")[1].removeprefix("text\n")
HEADER = EXAMPLE.split("---")[0] + "---\n"
FIRST_LINE = HEADER.count("\n") + 1
main = runpy.run_path(str(SCRIPT))["main"]


def labels(text):
    file = parse_written(HEADER + text, "bikes")
    assert file.problems == []
    return labelled(file.schema, file.scripts[0], "").labels


def updates(label):
    return [(s.slot.removeprefix("bikes-"), s.value, s.evidence.text) for s in label.spans]


def write_corpus(folder):
    """Enough files for both splits, each with a conversation of its own."""
    folder.mkdir()
    for number in range(24):
        text = f"U@book: order {number} is my [Brompton](bike)\nS: When?\nU: [Monday](day)\n"
        (folder / f"shop_{number}.txt").write_text(HEADER + text)
    (folder / "cycles.txt").write_text(EXAMPLE)
    return folder


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus")


def test_the_example_of_the_manual():
    file = parse_written(EXAMPLE, "bikes")
    first, second = (labelled(file.schema, script, "") for script in file.scripts)
    opening, offer, correction = first.labels
    assert first.dialogue.turns[1].user == "the second one, and nah I'll walk. how much?"
    assert opening.state == {
        "bikes-bike": "Trek FX 3",
        "bikes-work": "brakes, chain",
        "bikes-speed": "express",
    }
    assert (opening.intent, opening.domains) == ("bikes-book", ("bikes",))
    assert updates(offer) == [
        ("day", "friday", "the second one"),
        ("loaner", "no", "nah I'll walk"),
    ]
    assert [(o.value, o.evidence.speaker) for o in offer.offers] == [
        ("tuesday", "system"),
        ("friday", "system"),
    ]
    assert offer.marks_offers and offer.requested == ("bikes-quote",)
    assert [(s.value, s.removed) for s in correction.spans] == [("10:30", False), ("chain", True)]
    assert [(o.value, o.evidence.speaker) for o in correction.offers] == [
        ("$60", "system"),
        ("09:00", "user"),
    ]
    assert correction.state["bikes-work"] == "brakes"
    assert [label.intent for label in second.labels] == [NO_INTENT, "bikes-status"]
    assert [label.assigned for label in second.labels] == [{"bikes-ticket": "R-2291"}, {}]
    assert [label.state["bikes-ticket"] for label in second.labels] == ["R-2291", "R-2219"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("[MONDAY](Day) and [gears](work)", []),
        ("[whenever](day=*)", [("day", "dontcare", "whenever")]),
        ("[no day](day=-), [no speed](speed=-)", [("day", None, "no day")]),
        ("[only](work=-) [BRAKES](work)", [("work", None, "only"), ("work", "brakes", "BRAKES")]),
        ("[12:30](arrive_at)", [("arrive_at", "12:30", "12:30")]),
        ("[Sunday](day), no, [Friday](day)", [("day", "friday", "Friday")]),
        ("[my old racer](bike=Bianchi)", [("bike", "my old racer", "my old racer")]),
        ("[ok](speed=Express; loaner=true)", [("speed", "express", "ok"), ("loaner", "yes", "ok")]),
    ],
)
def test_updates(line, expected):
    text = f"U@book: [Monday](day) [gears](work)\nS: Or [warp](speed)?\nU: {line}"
    label = labels(text)[1]
    assert updates(label) == expected
    assert all(offer.slot != "bikes-speed" for offer in label.offers)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hello", "no speaker"),
        ("U: [a] (bike)", "square bracket"),
        ("U: [x](bkie)", "did you mean 'bike'"),
        ("U@buy: hello", "no intent 'buy'"),
        ("U: [warp](speed)", "not a value of bikes-speed"),
        ("U: [$5](quote)", "not informable"),
        ("U: [chain](-work)", "holds no item"),
        ("U: [Monday](day) and [Friday](day)", "two values"),
        ("U: [that one](bike=Trek)", "no earlier mark"),
        ("U: [chain, bell](work)", "separator"),
        ("U@none: [Monday](day)", "U@none"),
        ("SET: day", "slot=value"),
    ],
)
def test_a_problem_names_its_line_and_costs_only_its_conversation(line, cause):
    file = parse_written(f"{HEADER}U@book: hi\n{line}\n\nU: fine", "bikes", "bikes.txt")
    (problem,) = file.problems
    assert problem.startswith(f"bikes.txt:{FIRST_LINE + 1}: ") and cause in problem
    assert (file.texts, file.faulty) == (["U: fine"], 1)


def test_a_file_from_windows_reads_the_same(tmp_path):
    (tmp_path / "bikes.txt").write_bytes(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_written([tmp_path])[0].scripts == parse_written(EXAMPLE, "bikes").scripts


def test_the_check_lists_every_problem(corpus, capsys, tmp_path):
    assert main(["--check", str(corpus)]) == 0
    assert "25 domains, 26 conversations, 53 turns, 0 problems" in capsys.readouterr().out
    (corpus / "ski_hire.txt").write_text(HEADER + "U: one")
    (corpus / "food.txt").write_text("domains: {pizzaOrder: {slots: [size]}}\n---\nU: two")
    (corpus / "twin.txt").write_text((corpus / "shop_3.txt").read_text().replace("When?", "when"))
    (corpus / "bare.txt").write_text("U: three")
    assert main(["--out", str(tmp_path / "out"), str(corpus)]) == 1
    told = capsys.readouterr().out
    assert all(cause in told for cause in ("'ski'", "'pizza'", "repeats", "no line is ---"))
    assert "26 conversations" in told and not (tmp_path / "out").exists()
    assert main(["--check", str(tmp_path / "missing.txt")]) == 2


def test_the_check_imports_no_torch(corpus):
    command = [sys.executable, "-X", "importtime", SCRIPT, "--check", corpus]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "hf_dst.simulation" in imports and " torch\n" not in imports


@pytest.mark.slow
def test_the_committed_corpus_is_sound_and_large():
    files = read_written([SCRIPT.with_suffix("")])
    assert [problem for file in files for problem in file.problems] == []
    assert counts(files)["domains"] >= 300 and counts(files)["conversations"] >= 2400


def swaps(text):
    file = parse_written(HEADER + text, "bikes")
    material = gather(file.schema, file.scripts)
    for seed in range(20):
        script = swapped(file.schema, file.scripts[0], material, random.Random(seed), share=1)
        yield labelled(file.schema, script, "")


def test_a_swap_reaches_offers_and_references():
    text = "S: [R-1111](ticket) or [R-2222](ticket)?\nU@status: [the second one](ticket=R-2222)"
    for labeled in swaps(text):
        (turn,), (label,) = labeled.dialogue.turns, labeled.labels
        assert turn.user == "the second one"
        assert label.state["bikes-ticket"] == label.offers[1].value != "R-2222"
        assert "R-2222" not in turn.system


@pytest.mark.parametrize(
    "text",
    [
        "S: [9am](arrive_at) or [3pm](arrive_at)?\nU@book: [the late one](arrive_at=15:00)",
        "U@book: at [3pm](arrive_at)\nU: [an hour later](arrive_at=16:00)",
        "U@book: on [Monday](day)\nS: Mondays are busy.\nU: never mind",
        "U@book: [asap](speed=express)",
    ],
)
def test_a_value_that_other_words_depend_on_stays(text):
    assert all(labeled.labels == labels(text) for labeled in swaps(text))


def test_held_out_files_are_only_for_validation(corpus):
    written, rng = WrittenSource(corpus), random.Random(0)
    held_out = {labeled.id.partition("-")[0] for _, labeled in written.validation()}
    assert held_out and written.validation() == WrittenSource(corpus).validation()
    assert len(written) + len(written.validation()) == 26
    for source in (written, SimulatedSource(corpus)):
        names = {source.sample(i, rng)[1].id.partition("-")[0] for i in range(len(source))}
        assert len(names) == 25 - len(held_out) and not names & held_out
    assert len(source) == 20 * len(names)


def test_samples_vary_with_the_seed_alone(corpus):
    source = WrittenSource(corpus / "cycles.txt")
    samples = [source.sample(0, random.Random(seed)) for seed in range(60)]
    assert samples[7] == source.sample(0, random.Random(7))
    assert {bool(schema.slot("bike").description) for schema, _ in samples} == {True, False}
    assert len({schema.slot("speed").values for schema, _ in samples}) > 2
    assert len({labeled.dialogue.turns for _, labeled in samples}) > 5
    assert all(d.labels[0].state["bikes-speed"] in s.slot("speed").values for s, d in samples)


def test_faulty_conversations_are_counted_or_refused(corpus, caplog):
    before = len(WrittenSource(corpus))
    (corpus / "cycles.txt").write_text(EXAMPLE + "\nU: [x](nothing)\n\nU: [y](nothing)\n")
    assert len(WrittenSource(corpus)) == before and "skipped 2 faulty" in caplog.text
    with pytest.raises(DSTError, match=r"cycles.txt:\d+: the schema has no slot"):
        WrittenSource(corpus, skip_faulty=False)


def test_the_dataset_folder(corpus, tmp_path, hub, cli, monkeypatch):
    out = tmp_path / "many_domains"
    assert main(["--out", str(out), str(corpus / "cycles.txt")]) == 0
    assert main(["--out", str(out), str(corpus)]) == 0
    assert len(list(out.glob("data/*"))) == 2
    assert "model-written and model-labelled" in DatasetCard.load(out / "README.md").text
    built, written = WrittenSource(out), WrittenSource(corpus)
    assert built.validation() == written.validation()
    assert built.sample(0, random.Random(0)) == written.sample(0, random.Random(0))
    cli("push", "org/many_domains", "--dataset", out)
    monkeypatch.setattr("datasets.config.USE_PARQUET_EXPORT", False)
    for name in (str(out), "org/many_domains"):
        loaded = datasets.load_dataset(name, cache_dir=tmp_path / "cache")
        assert loaded.num_rows == {"train": len(written), "validation": len(written.validation())}
        row = loaded["train"][0]
        assert load_schema(json.loads(row["schema"])) == parse_written(EXAMPLE, "").schema
        assert row["turns"][2]["state"]["bikes-arrive_at"] == "10:30"
        assert row["turns"][2]["spans"][1]["removed"]


def test_a_build_replaces_no_other_dataset(corpus, tmp_path, capsys):
    (tmp_path / "manifest.json").write_text('{"format_version": 1, "splits": {}}')
    assert main(["--out", str(tmp_path), str(corpus)]) == 2
    assert "holds the dataset multiwoz_sp" in capsys.readouterr().err
    with pytest.raises(DSTError, match="another dataset"):
        WrittenSource(tmp_path)
