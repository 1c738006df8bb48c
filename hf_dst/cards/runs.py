"""Read from a run record which runs made a model's weights, and what each of them trained on."""

from collections.abc import Mapping
from typing import Any

from hf_dst.corpora import sgd
from hf_dst.corpora.identify import MULTIWOZ

Record = Mapping[str, Any]  # a run record, or the training summary that one starts from

_SGD: Record = {"title": "SGD", "credit": sgd.CREDIT, "papers": sgd.PAPERS}


def runs(record: Record) -> list[Record]:
    """The runs that made these weights, oldest first. The last is the record's own."""
    return [*(runs(record["earlier"]) if "earlier" in record else []), record]


def is_trained(run: Record) -> bool:
    """False for the record of a model that is published without any training summary."""
    return "best" in run


def has_only_sources(run: Record) -> bool:
    """Whether the run had no `--data`, and trained on its recipe's weighted sources alone."""
    return run.get("train_dialogues") == 0 and not run.get("own_data")


def main_corpus(run: Record) -> Record | None:
    """The public corpus that was the run's `--data`, if it was one."""
    if "corpus" in run:
        return run["corpus"]
    # Summaries without that key are from when a dataset folder could hold only one corpus.
    had_folder = run.get("train_dialogues") and not run.get("own_data")
    return MULTIWOZ if had_folder else None


def has_own_data(run: Record) -> bool:
    """Whether the run's `--data` was the publisher's dialogues, and no corpus that we know."""
    return bool(run.get("train_dialogues")) and main_corpus(run) is None


def corpora(record: Record) -> list[Record]:
    """The credits of the public corpora that were trained on, other than as weighted sources."""
    found: dict[str, Record] = {}
    for run in runs(record):
        used = main_corpus(run), _SGD if run.get("sgd_dialogues") else None
        found |= {corpus["title"]: corpus for corpus in used if corpus}
    return list(found.values())


def dialogues_drawn(run: Record, source: Record) -> int:
    """How many different dialogues of a weighted source the run's epochs cover."""
    epochs = run["recipe"]["epochs"] * run["recipe"].get("rounds", 1)
    return round(source["dialogues"] * min(1, source["weight"] * epochs))
