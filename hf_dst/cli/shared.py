"""What several commands load and print."""

import json
import logging
from argparse import Namespace
from typing import Any

from hf_dst.core.prediction import Change
from hf_dst.core.schema import Schema
from hf_dst.report import tables
from hf_dst.tracking.normalizer import Normalizer
from hf_dst.tracking.tracker import Tracker

logger = logging.getLogger(__name__)


def load_tracker(arguments: Namespace, schema: Schema | None = None) -> Tracker:
    options = {"schema": schema or arguments.schema, "device": arguments.device}
    normalizer: Normalizer | bool = arguments.normalizer is None
    if arguments.normalizer not in (None, "none"):
        normalizer = Normalizer.from_pretrained(arguments.normalizer, **options)
    if arguments.modulation_beta is not None:
        options["modulation_beta"] = arguments.modulation_beta
    return Tracker.from_pretrained(
        arguments.model, backend=arguments.backend, normalizer=normalizer, **options
    )


def describe(change: Change) -> str:
    value = "removed" if change.value is None else f"= {change.value}"
    return tables.printable(f"{change.slot} {value} ({change.confidence:.2f})")


def print_scores(scores: dict[str, Any], arguments: Namespace) -> None:
    if unscored := tables.printable(", ".join(scores["unscored_slots"])):
        logger.warning("Not scored, because the schema lacks their domains: %s", unscored)
    if arguments.json:
        print(json.dumps(scores, indent=2))
        return
    parts = [tables.heading(scores), tables.overall_table(scores), tables.domain_table(scores)]
    if measured := scores.get("calibration"):
        parts.insert(2, tables.calibration_line(measured))
    print(*parts, *([tables.slot_table(scores)] if arguments.by_slot else []), sep="\n\n")
