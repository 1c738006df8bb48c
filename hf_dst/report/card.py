"""A model card, written from a run record and nothing else."""

import textwrap
from collections.abc import Mapping
from typing import Any

import yaml

from hf_dst.report import tables
from hf_dst.report.tables import markdown_text

CREDIT = (
    "MultiWOZ was written and labelled by Budzianowski et al. (2018) and corrected by Eric et al. "
    "(2019); MIT licence. Its supporting spans here are automatically derived."
)


def results_table(record: Mapping[str, Any]) -> str:
    rows = [
        (
            *(name, scores["protocol"], tables.with_interval(scores, "joint_goal_accuracy")),
            *(f"{scores['baseline']['joint_goal_accuracy']:.2f}", f"{scores['slot_f1']:.2f}"),
        )
        for name, scores in record["results"].items()
    ]
    header = (
        "split",
        "protocol",
        "joint goal accuracy (95% interval)",
        "predict nothing",
        "slot F1",
    )
    return tables.table(header, rows)


def _differences(record: Mapping[str, Any]) -> list[str]:
    if record["recipe"]["method"] == "streaming":  # our own method, which has no paper
        return []
    rows = [
        (name, *(f"{v:g}" if isinstance(v, float) else markdown_text(v) for v in values))
        for name, values in record["differences_from_paper_recipe"].items()
    ]
    table = tables.table(("setting", "this run", "`paper` recipe"), rows)
    title = "## Differences from the paper's setup"
    return [title, table if rows else "This run used the `paper` recipe."]


def _training(record: Mapping[str, Any]) -> str:
    machine, best = record["hardware"], record["best"]
    facts = [
        f"{record['train_dialogues']:,} training dialogues, seed {record['seed']}.",
        f"{record['steps']:,} steps in {record['training_seconds'] / 60:.0f} minutes, feature "
        f"caching and validation included ({record['stopped']}).",
        f"{markdown_text(machine['device'])}, {machine['cores']} cores, {machine['processes']} "
        f"process(es), {record['peak_memory_gib']} GiB of memory at most.",
        f"The weights are those of step {best['step']:,}, which had the best joint goal accuracy "
        f"on {best['dialogues']:,} validation dialogues: {best['joint_goal_accuracy']:.2f}.",
        f"Commit {', '.join(record['commits'])}. `metrics.json` has the recipe and checksums.",
    ]
    if record["recipe"].get("augment"):
        facts.append("Each epoch rewrote some dialogues; their labels are automatically derived.")
    if record["recipe"].get("calibrate"):
        facts.append("Confidences were then calibrated on the same validation dialogues.")
    if normalizer := record.get("normalizer"):
        facts.append(
            f"The value normaliser trained first, for {normalizer['training_seconds'] / 60:.0f} "
            "minutes more. Results named `unnormalized` leave it out."
        )
    return "\n".join(f"- {fact}" for fact in facts)


def model_card(record: Mapping[str, Any]) -> str:
    recipe = record["recipe"]
    metadata = {
        "library_name": "hf-dst",
        "language": ["en"],
        "base_model": recipe["encoder"],
        "tags": ["dialogue-state-tracking", recipe["method"]],
    }
    scores = next(iter(record["results"].values()))
    sections = [
        f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---",
        f"# {markdown_text(record['name'])}",
        f"A `{recipe['method']}` dialogue state tracker on {markdown_text(recipe['encoder'])}. "
        "This card is generated from `metrics.json`.",
        "## Results",
        results_table(record),
        f"### {markdown_text(scores['split'])}",
        tables.heading(scores),
        tables.overall_table(scores),
        *([tables.calibration_line(scores["calibration"])] if "calibration" in scores else []),
        *(tables.domain_table(scores), tables.slot_table(scores)),
        "## Training",
        _training(record),
        *_differences(record),
        "Known values come from the training labels alone, never from validation or test labels.",
        "## Data",
        textwrap.fill(CREDIT, 100),
    ]
    return "\n\n".join(sections) + "\n"
