"""The tables of `docs/general.md`, from the records that two scripts write.

They are `scripts/any_schema.py` and `scripts/source_ablation.py`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_dst.cards.tables import table, with_interval
from hf_dst.core.files import read_versioned
from hf_dst.registry.methods import default_model

FORMAT_VERSION = 1

_STATES_HEADER = ("test", "model", "joint goal accuracy", "predict nothing", "slot F1")
_STATES = (
    ("new-domains", "scores", "new domains"),
    ("new-domains-together", "scores", "new domains, all schemas at once"),
    ("sgd", "scores", "SGD unseen, fuzzy"),
    ("sgd", "exact_match", "SGD unseen, exact"),
    ("sgd-sample", "scores", "SGD sample, fuzzy"),
    ("sgd-sample", "exact_match", "SGD sample, exact"),
)
_SHARES_HEADER = ("measure", "model", "percent", "predict nothing")
_SHARES = (
    ("sgd", "intent_accuracy", "SGD unseen: intent accuracy"),
    ("sgd", "requested_f1", "SGD unseen: requested-slot micro F1"),
    ("sgd-sample", "intent_accuracy", "SGD sample: intent accuracy"),
    ("sgd-sample", "requested_f1", "SGD sample: requested-slot micro F1"),
    ("bfcl", "right_tool", "BFCL multiple: the right tool"),
    ("bfcl", "no_call", "BFCL irrelevance: no call"),
    ("bfcl", "whole_call", "BFCL simple: the whole call"),
)
_ABLATED = {"joint_goal_accuracy": "joint goal accuracy", "slot_f1": "slot F1"}


def _records(folder: Path, part: str) -> dict[str, Mapping[str, Any]]:
    """A part's records by model, starting with the one that a new user gets."""
    paths = sorted(folder.glob(f"*/{part}.json"), reverse=True)
    paths.sort(key=lambda path: path.parent.name != default_model(has_schema=True))
    return {p.parent.name: read_versioned(p, FORMAT_VERSION, "experiment record") for p in paths}


def any_schema_tables(folder: Path) -> list[str]:
    """`folder` has a folder of records for each model. A table without records is left out."""
    states = [
        (
            *(title, model, with_interval(scores, "joint_goal_accuracy")),
            *(f"{scores['baseline']['joint_goal_accuracy']:.2f}", with_interval(scores, "slot_f1")),
        )
        for part, key, title in _STATES
        for model, record in _records(folder, part).items()
        for scores in [record[key]]
    ]
    shares = [
        (
            *(title, model),
            "{:.2f} ({:.2f} to {:.2f})".format(share["value"], *share["interval"]),
            f"{share['baseline']:.2f}",
        )
        for part, key, title in _SHARES
        for model, record in _records(folder, part).items()
        if (share := record.get(key))
    ]
    tables = ((_STATES_HEADER, states), (_SHARES_HEADER, shares))
    return [table(header, rows) for header, rows in tables if rows]


def ablation_table(folder: Path, runs: Sequence[str]) -> str:
    """The table of those `runs` of the source ablation that have a record in `folder`."""
    paths = {run: path for run in runs if (path := folder / f"{run}.json").exists()}
    scores = {
        run: read_versioned(path, FORMAT_VERSION, "experiment record")["scores"]
        for run, path in paths.items()
    }
    first = next(iter(scores.values()))
    header = ["run", *(f"{name}: {title}" for name in first for title in _ABLATED.values())]
    rows = [
        [run, *(with_interval(sets[name], metric) for name in first for metric in _ABLATED)]
        for run, sets in scores.items()
    ]
    nothing = (f"{one['baseline'][metric]:.2f}" for one in first.values() for metric in _ABLATED)
    return table(header, [*rows, ["predict nothing", *nothing]])
