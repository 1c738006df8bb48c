"""A run's output folder: whether it is safe to write there, and whether the run there has ended."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pydantic

from hf_dst.cards.summary import SUMMARY_FILE, read_summary
from hf_dst.core.errors import DSTError
from hf_dst.core.outputs import check_apart, check_unused, discard_staged
from hf_dst.models.storage import CHECKPOINT_FILES, WEIGHT_FILES
from hf_dst.registry.methods import model_location
from hf_dst.training.checkpoint import STATE_FILE, WORK_FOLDER
from hf_dst.training.loop import TIME_LIMIT
from hf_dst.training.recipe import Recipe

NORMALIZER_FOLDER, STUDENT_FOLDER = "normalizer", "distilled"  # inside the tracker's folder


class _Summary(pydantic.BaseModel):
    """What is read from the summary of a run that has ended."""

    recipe: dict[str, Any]
    stopped: str
    best: dict[str, Any]


def check_folder(out: Path, recipe: Recipe, inputs: Sequence[object]) -> None:
    """Refuse a folder where a run would replace an input, or a file that it did not write."""
    written = [*CHECKPOINT_FILES, *WEIGHT_FILES, SUMMARY_FILE]
    check_unused(out / WORK_FOLDER, [], "a run")
    if not (out / STATE_FILE).exists():
        check_unused(out, written, "a run to resume")
    check_apart([file for pattern in written for file in out.glob(pattern)], inputs)
    check_apart([out], [model_location(recipe.checkpoint)] if recipe.checkpoint else [])


def finished_summary(out: Path, recipe: Recipe) -> dict[str, Any] | None:
    """The summary of the run in `out`, if that has ended and is given no more time or epochs."""
    if not (out / SUMMARY_FILE).exists():
        return None
    summary = read_summary(out)
    try:
        _Summary.model_validate(summary)
    except pydantic.ValidationError:
        raise DSTError(f"{out / SUMMARY_FILE}: is damaged; delete it, and train again") from None
    has_more_time = recipe.max_minutes != summary["recipe"].get("max_minutes")
    if summary["stopped"] == TIME_LIMIT and has_more_time:
        return None
    if recipe.restart_schedule and recipe.epochs > summary["recipe"].get("epochs", 0):
        return None
    if recipe.rounds > summary["recipe"].get("rounds", 1):
        return None
    del summary["format_version"]
    return summary


def reopen(out: Path) -> None:
    """Remove the summary that more training will outdate, and a killed run's scratch files."""
    (out / SUMMARY_FILE).unlink(missing_ok=True)
    discard_staged(out)
    discard_staged(out / WORK_FOLDER)
