"""What a benchmark counts. How fast anything is, no test asserts."""

import json

import pytest
import toy
import yaml
from transformers import AutoModel, AutoTokenizer, T5Config, T5ForConditionalGeneration

from hf_dst.corpora.multiwoz.labels import multiwoz_schema
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.formats.schemas import load_schema
from hf_dst.research.benchmarks import schema_size
from hf_dst.research.benchmarks.ontology import count_values, enlarged, multiplied
from hf_dst.research.benchmarks.tables import benchmark_tables
from hf_dst.training.data import load_data
from hf_dst.training.epochs import Epochs
from hf_dst.training.recipe import Recipe


def test_the_bundled_model_needs_neither_its_corpora_nor_its_machine(dataset, cli, monkeypatch):
    monkeypatch.chdir(dataset)
    flags = ("--model", "bundled", "--data", dataset, "--dialogues", 1, "--values", 300, "--json")
    [result] = json.loads(cli("benchmark", *flags, "--only", "training"))["models"]
    assert result["recipe"]["sgd"] is result["recipe"]["mixed_precision"] is None
    assert result["training"]["tokens"] > 0


def test_every_token_and_turn_is_counted_once(savn, trained, dataset, cli):
    flags = ("--model", trained, "--model", savn, "--data", dataset, "--values", 300, "--json")
    record = json.loads(cli("benchmark", *flags, "--only", "training"))
    for folder, result in zip((trained, savn), record["models"], strict=True):
        recipe = Recipe(**result["recipe"])
        epochs = Epochs(AutoModel.from_pretrained(folder), load_data(recipe, dataset), recipe)
        epochs.draw(0)  # SAVN's recipe augments its dialogues
        examples, speed = epochs.examples, result["training"]
        assert speed["tokens"] == sum(len(text) for example in examples for text in example.texts)
        assert speed["ratio"] == pytest.approx(
            speed["tokens_a_second"] / speed["bare_tokens_a_second"]
        )
        assert result["step"]["steps"] == sum(len(row["turns"]) for row in toy.SPLITS["validation"])
    sizes = [model["step"].get("large_ontology", {}).get("values") for model in record["models"]]
    assert sizes == [None, 300]
    assert benchmark_tables(record).count(savn.name) == 2


@pytest.mark.parametrize("freeze", [False, True])
def test_a_recipe_is_timed_untrained(encoder, dataset, tmp_path, cli, freeze):
    recipe = {"method": "savn", "encoder": str(encoder()), "normalizer": "normalizer/cpu"}
    (tmp_path / "mine.yaml").write_text(
        yaml.safe_dump(recipe | {"model": {"freeze_encoder": freeze}})
    )
    flags = ("--model", tmp_path / "mine.yaml", "--data", dataset, "--dialogues", 2, "--values", 99)
    assert cli("benchmark", *flags, "--only", "training").count("mine.yaml (untrained)") == 2


@pytest.mark.slow
def test_serving_times_every_backend_and_contender(
    streaming, savn, encoder, dataset, tmp_path, cli, monkeypatch
):
    monkeypatch.setattr("hf_dst.research.benchmarks.serving._MOST_STARTS", 2)
    tokenizer = AutoTokenizer.from_pretrained(encoder(), model_input_names=["input_ids"])
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **sizes)
    T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    flags = ("--model", streaming, "--reference", savn, "--generator", tmp_path, "--streamed", 30)
    record = json.loads(cli("benchmark", *flags, "--data", dataset, "--only", "serving", "--json"))
    rows = record["serving"]["contenders"]
    assert [(row["kind"], row["backend"]) for row in rows] == [
        *(("tracker", backend) for backend in ("torch", "onnx", "onnx-int8")),
        *((kind, "torch") for kind in ("encoder", "tracker", "generator")),
    ]
    turns = sum(len(row["turns"]) for row in toy.SPLITS["validation"])
    assert {row["steps"] for row in rows} == {turns}
    assert record["serving"]["reference"] == savn.name
    assert [row["dialogues"] for row in record["serving"]["streams"]] == [30]
    assert benchmark_tables(record).count(streaming.name) == 12
    exact, small = (row["weight_megabytes"] for row in rows[1:3])
    assert 0 < small < exact
    assert all("ratio" in row for row in rows if row["kind"] == "tracker")


def test_ratios_compare_only_like_with_like():
    def row(name, backend, step, start):
        figures = {"turns_a_second": 1, "peak_mib": 1, "late_ratio": 1, "cold_start_seconds": start}
        times = {"milliseconds": {"median": step, "p95": step}}
        return {"name": name, "kind": "tracker", "backend": backend} | figures | times

    rows = [row("ours", "torch", 20, 8), row("ours", "onnx", 5, 2), row("other", "torch", 50, 4)]
    serving = {"reference": "other", "contenders": rows, "streams": []}
    record = {"hardware": {"device": "CPU"}, "threads": 1, "commit": "abc", "serving": serving}
    speed_ups, starts = (
        [line.split("|")[-2].strip() for line in table.splitlines()[2:]]
        for table in benchmark_tables(record).split("\n\n")[2:]
    )
    assert speed_ups == ["2.5", "-", "1.0"]
    assert starts == ["-", "0.25", "-"]


def test_the_same_turns_are_timed_with_few_slots_and_among_many_tools(streaming, monkeypatch):
    def tool(name):
        return load_schema({"domains": {name: {"slots": list("abcdefgh")}}})

    model, schemas, tracker = AutoModel.from_pretrained(streaming), [], schema_size.Tracker
    monkeypatch.setattr(schema_size, "Tracker", lambda m, s: schemas.append(s) or tracker(m, s))
    samples = [(one, parse_labeled(toy.SPLITS["test"][0])) for one in (tool("own"), model.schema)]
    others = [tool(f"tool{number}") for number in range(120)]
    result = schema_size.measure_schema_sizes(model, model, samples, others)
    assert [(len(s.domains), len(s.slots)) for s in schemas] == [(1, 8), (1, 8), (100, 600)]
    assert result["steps"] == len(toy.SPLITS["test"][0]["turns"])
    means = {name: times["mean"] for name, times in result["milliseconds"].items()}
    assert result["many_over_few_slots"] == means["many_slots"] / means["few_slots"]


def test_a_large_ontology_has_the_asked_size_and_keeps_closed_slots():
    schema = multiwoz_schema()
    large = enlarged(schema, 5000)
    assert count_values(large) == 5000
    assert [slot for slot in large.slots if slot.closed] == [s for s in schema.slots if s.closed]


def test_a_streaming_model_is_timed_with_ten_times_its_slots(streaming, dataset, cli):
    flags = ("--data", dataset, "--only", "training", "--dialogues", 2, "--values", 300, "--json")
    record = json.loads(cli("benchmark", "--model", streaming, *flags))
    step = record["models"][0]["step"]
    means = (figures["milliseconds"]["mean"] for figures in (step["many_slots"], step))
    assert step["many_slots"]["ratio"] == next(means) / next(means)
    assert step["many_slots"]["slots"] == len(set(multiplied(multiwoz_schema(), 10).keys)) == 300
    assert "with its own schema" in benchmark_tables(record)


def test_refusals(savn, dataset, refused):
    command = ("benchmark", "--data", dataset)
    assert "value normaliser" in refused(*command, "--model", savn / "normalizer")
    assert "--dialogues" in refused(*command, "--dialogues", 0)
    assert "lower --values" in refused(*command, "--values", 10**9)
