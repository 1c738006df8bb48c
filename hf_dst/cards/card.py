"""Write a model card, the README of a model, from the record of the run that trained it."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from hf_dst.cards import tables
from hf_dst.cards.provenance import bullets, provenance_sections
from hf_dst.cards.runs import Record, corpora, has_only_sources, is_trained, main_corpus, runs
from hf_dst.cards.tables import markdown_text
from hf_dst.registry.methods import Method, get_method

_TRACKER_USAGE = """from hf_dst import Tracker

chat = Tracker.from_pretrained({location}).start()
print(chat.step(user={utterance}).state)"""
_SCHEMA_USAGE = """from hf_dst import Tracker

slots = {{"city": {{"description": "Where the parcel goes"}}, "time": {{"type": "time"}}}}
schema = {{"domains": {{"delivery": {{"slots": slots}}}}}}
chat = Tracker.from_pretrained({location}, schema=schema).start()
print(chat.step(user="Deliver my parcel to Leeds at 6pm, please.").state)"""
_NORMALIZER_USAGE = """from hf_dst import Normalizer

normalize = Normalizer.from_pretrained({location})
print(normalize(normalize.schema.keys[0], "center"))"""
_PROTOCOL = (
    "Under the `strict` protocol a value must equal its label but for letter case, and joint goal "
    "accuracy is the percentage of turns whose whole state is right."
)
_EVERY_MODELS_LIMIT = (
    "Its figures hold for the domains and the language of its data; expect less on others."
)


def results_table(record: Record) -> str:
    """A Markdown table with one row for each result of a run record."""
    rows = [
        (
            name,
            scores["protocol"],
            tables.with_interval(scores, "joint_goal_accuracy"),
            f"{scores['baseline']['joint_goal_accuracy']:.2f}",
            f"{scores['slot_f1']:.2f}",
        )
        for name, scores in record["results"].items()
    ]
    accuracy = "joint goal accuracy (95% interval)"
    return tables.table(("split", "protocol", accuracy, "predict nothing", "slot F1"), rows)


def _dataset(record: Record, scores: Record) -> dict[str, str]:
    """What a result was scored on. One that does not say so used the run's own `--data`."""
    corpus = main_corpus(record)
    if "dataset" in scores:
        return {"type": scores["dataset"]["type"], "name": scores["dataset"]["title"]}
    if corpus:
        return {"type": corpus["name"], "name": corpus["title"]}
    if has_only_sources(record):
        return {"type": "custom", "name": "Domains held out of the training sources"}
    is_generated = (record.get("comparison") or {}).get("validation") == "generated"
    name = "Generated dialogues" if is_generated else "The publisher's own dialogues"
    return {"type": "custom", "name": name}


def _model_index(record: Record, method: Method) -> list[dict[str, Any]]:
    """The results in the Hub's metadata format. A run with none gives its validation figures."""
    results = record.get("results")
    if not results and is_trained(record) and method.is_tracker and not record.get("final_steps"):
        split = record["recipe"]["validation_split"]
        results = {split: {**record["best"], "split": split, "protocol": "strict"}}
    return [
        {
            "task": {"type": "dialogue-state-tracking"},
            "dataset": {**_dataset(record, scores), "config": name, "split": scores["split"]},
            "metrics": [
                {
                    "type": metric,
                    "name": f"{tables.METRIC_NAMES[metric]} ({scores['protocol']})",
                    "value": round(scores[metric], 2),
                }
                for metric in ("joint_goal_accuracy", "slot_f1")
            ],
        }
        for name, scores in (results or {}).items()
    ]


def _base_model(record: Record) -> str | None:
    return record.get("base_model", record["recipe"].get("encoder"))


def _metadata(record: Record, method: Method, tags: Sequence[str]) -> str:
    results = _model_index(record, method)
    metadata = {
        "library_name": "hf-dst",
        "language": ["en"] if main_corpus(record) or has_only_sources(record) else None,
        "base_model": _base_model(record),
        "tags": list(dict.fromkeys(["dialogue-state-tracking", method.name, *tags])),
        "model-index": results and [{"name": record["name"], "results": results}],
    }
    given = {key: value for key, value in metadata.items() if value}
    return f"---\n{yaml.safe_dump(given, sort_keys=False)}---"


def _usage(record: Record, method: Method, location: str | None) -> list[str]:
    location = location or record.get("named_model") or record.get("folder")
    template = _TRACKER_USAGE if method.is_tracker else _NORMALIZER_USAGE
    template = _SCHEMA_USAGE if has_only_sources(record) else template
    utterance = (main_corpus(record) or {}).get("example", "What the user said.")
    code = template.format(
        location=json.dumps(location or "runs/mine"), utterance=json.dumps(utterance)
    )
    where = "" if location else ", and the trained folder at `runs/mine`"
    return ["## Usage", f"With hf-dst installed{where}:", f"```python\n{code}\n```"]


def _results(record: Record) -> list[str]:
    """Every result in one table, and then the first one in detail."""
    if not record.get("results"):
        return ["## Results", "No test result is recorded for these weights."]
    name, scores = next(iter(record["results"].items()))
    return [
        "## Results",
        results_table(record),
        textwrap.fill(_PROTOCOL, 100),
        f"### {markdown_text(name)}",
        tables.heading(scores),
        tables.overall_table(scores),
        *([tables.calibration_line(scores["calibration"])] if "calibration" in scores else []),
        tables.domain_table(scores),
        tables.slot_table(scores),
    ]


def _citations(record: Record, method: Method) -> list[str]:
    sources = (source for run in runs(record) for source in run.get("sources", ()))
    credits = [*corpora(record), *sources]
    papers = [*method.papers, *(paper for one in credits for paper in one.get("papers", ()))]
    return ["## Citations", bullets(map(markdown_text, dict.fromkeys(papers)))] if papers else []


def model_card(record: Record, location: str | None = None, tags: Sequence[str] = ()) -> str:
    """Write the card of a model.

    Args:
        record: A run record, or a training summary with a `name` added.
        location: The Hub id or folder that the card's example loads the model from.
        tags: More tags for the card's metadata.

    Returns:
        The card as Markdown, with the Hub's metadata at its top.
    """
    method, base = get_method(record["recipe"]["method"]), _base_model(record)
    kind = f"`{method.name}` dialogue state tracker" if method.is_tracker else "value normaliser"
    origin = f" built on {markdown_text(base)}" if base else ""
    paragraphs = [
        _metadata(record, method, tags),
        f"# {markdown_text(record['name'])}",
        f"A {kind}{origin}. hf-dst generated this card from the run's record.",
        *_usage(record, method, location),
        *_results(record),
        *provenance_sections(record, method),
        "## Limits",
        bullets(filter(None, [method.limits, _EVERY_MODELS_LIMIT])),
        *_citations(record, method),
    ]
    return "\n\n".join(paragraphs) + "\n"
