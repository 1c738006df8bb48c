"""A benchmark's record as Markdown tables."""

from collections.abc import Mapping
from typing import Any

from hf_dst.report.tables import markdown_text, table

_TRAINING = ("model", "training tokens a second", "bare encoder", "ratio")
_STEPS = ("model", "median step (ms)", "p95", "bare encoder's median", "ratio")
_ONTOLOGY = ("model", "values", "encoding (s)", "mean step (ms)", "with its own ontology", "ratio")


def benchmark_tables(record: Mapping[str, Any]) -> str:
    training, steps, ontology = [], [], []
    for model in record["models"]:
        name = model["name"] + ("" if model["trained"] else " (untrained)")
        speed, step = model["training"], model["step"]
        rates = (f"{speed[key]:,.0f}" for key in ("tokens_a_second", "bare_tokens_a_second"))
        training.append((name, *rates, f"{speed['ratio']:.2f}"))
        own = step["milliseconds"]
        times = (own["median"], own["p95"], step["bare_milliseconds"]["median"])
        steps.append((name, *(f"{time:.1f}" for time in times), f"{step['ratio']:.2f}"))
        if large := step.get("large_ontology"):
            times = (large["encoding_seconds"], large["milliseconds"]["mean"], own["mean"])
            figures = (f"{large['values']:,}", *(f"{time:.1f}" for time in times))
            ontology.append((name, *figures, f"{large['ratio']:.2f}"))
    parts = [
        f"{markdown_text(record['hardware']['device'])}, {record['threads']} thread(s).",
        *(table(_TRAINING, training), table(_STEPS, steps)),
        *([table(_ONTOLOGY, ontology)] if ontology else []),
    ]
    return "\n\n".join(parts)
