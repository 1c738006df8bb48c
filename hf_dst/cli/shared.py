"""Helpers that several commands share: loading a tracker, reserving an output, and printing."""

import json
import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hf_dst.cards import tables
from hf_dst.core.errors import DSTError, located
from hf_dst.core.outputs import check_apart, locked
from hf_dst.core.prediction import Change, ListChange, Prediction
from hf_dst.core.schema import Schema
from hf_dst.corpora.holdout import schema_with
from hf_dst.data.labeled import LabeledData, check_exists, load_labeled
from hf_dst.data.splits import dataset_folder
from hf_dst.formats.schemas import load_schema
from hf_dst.registry.methods import default_model, method_of
from hf_dst.scoring.score import score
from hf_dst.tracking.normalizer import Normalizer
from hf_dst.tracking.tracker import Tracker

logger = logging.getLogger(__name__)


def _needs_schema(model: str | None) -> bool:
    """Whether this names a model for any schema, whose stored schema is only an example."""
    return model in method_of(default_model(has_schema=True)).named_models


def load_tracker(arguments: Namespace, schema: Schema | None = None) -> Tracker:
    """Load the tracker that a command's flags describe. `schema` replaces `--schema`."""
    options = {"schema": schema or arguments.schema, "device": arguments.device}
    if options["schema"] is None and _needs_schema(arguments.model):
        raise DSTError(f"the model {arguments.model} tracks a schema that you give; pass --schema")
    normalizer: Normalizer | bool = arguments.normalizer is None
    if arguments.normalizer not in (None, "none"):
        normalizer = Normalizer.from_pretrained(arguments.normalizer, **options)
    for name in ("modulation_beta", "revision"):
        if getattr(arguments, name) is not None:
            options[name] = getattr(arguments, name)
    return Tracker.from_pretrained(
        arguments.model, backend=arguments.backend, normalizer=normalizer, **options
    )


def load_for_scoring(arguments: Namespace) -> tuple[Tracker, LabeledData]:
    """Load a tracker, and the labels together with the schema to score them under.

    Labels that cannot be scored are refused here, before any dialogue is tracked.
    """
    check_exists(arguments.data)
    given = load_schema(arguments.schema) if arguments.schema else None
    # The columns of a user's table are read by the model's schema, unless another is given.
    tracker = None if given or dataset_folder(arguments.data) else load_tracker(arguments)
    read_by = tracker.schema if tracker else given
    data = load_labeled(arguments.data, arguments.split, read_by)
    rules = {"protocol": arguments.protocol, "domain": arguments.domain, "resamples": 0}
    with located(arguments.data):
        score(data.dialogues, data.dialogues, schema=read_by or data.schema, **rules)
    fallback = data.schema if _needs_schema(arguments.model) else None
    tracker = tracker or load_tracker(arguments, given or fallback)
    if arguments.domain and data.schema and not given:
        whole = schema_with(tracker.schema, data.schema, arguments.domain)
        tracker = tracker if whole is tracker.schema else load_tracker(arguments, whole)
    return tracker, LabeledData(data.dialogues, given or data.schema)


@contextmanager
def reserved_output(
    out: Path, inputs: Iterable[object], what: str, is_ours: Callable[[Path], bool]
) -> Iterator[Path]:
    """Check and lock the file that `--out` names, before the work that will write it begins.

    Args:
        out: The file. A symbolic link is followed.
        inputs: The files that the command reads, which it may not replace.
        what: What the command writes, such as "a report".
        is_ours: Says whether an existing file is an earlier output of the same command. Only such
            a file, or an empty one, may be replaced.

    Yields:
        The absolute path of the file.
    """
    target = out.resolve()
    if target.exists() and not target.is_file():
        raise DSTError(f"{out}: is not a plain file; give --out the name of one")
    check_apart([out], inputs)
    with locked(target.parent, target.name):
        if target.exists() and target.stat().st_size and not is_ours(target):
            raise DSTError(f"{out}: exists, and is not {what}; remove it, or choose another --out")
        yield target


def describe(change: Change) -> str:
    """Describe a change on one line, with the items of a list in brackets."""
    value = "removed" if change.value is None else f"= {change.value}"
    if isinstance(change, ListChange) and change.value is not None:
        value = f"= [{change.value}]"
    return tables.printable(f"{change.slot} {value} ({change.confidence:.2f})")


def describe_turn(prediction: Prediction) -> list[str]:
    """Return a line for each change, then for the intent and requests if the model gives them."""
    lines = list(map(describe, prediction.changes))
    if prediction.requested is not None:
        lines.append(tables.printable(f"intent: {prediction.intent or 'none'}"))
    if prediction.requested:
        lines.append(tables.printable(f"asks for: {', '.join(prediction.requested)}"))
    return lines


def note_missing_intent_head(tracker: Tracker) -> None:
    """Say on standard error why no intents are shown, if the model gives none."""
    if not tracker.start().reads_intents:
        note = "This model has no intent head, so it gives no intents or requests"
        print(f"{note}; --model {default_model(has_schema=True)} does.", file=sys.stderr)


def print_scores(scores: dict[str, Any], arguments: Namespace) -> None:
    """Print scores as tables, or as JSON with `--json`."""
    if unscored := tables.printable(", ".join(scores["unscored_slots"])):
        logger.warning("Not scored, because the schema lacks their domains: %s", unscored)
    if arguments.json:
        print(json.dumps(scores, indent=2))
        return
    parts = [tables.heading(scores), tables.overall_table(scores), tables.domain_table(scores)]
    if measured := scores.get("calibration"):
        parts.insert(2, tables.calibration_line(measured))
    print(*parts, *([tables.slot_table(scores)] if arguments.by_slot else []), sep="\n\n")
