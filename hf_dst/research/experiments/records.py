"""Read and write the JSON record of each finished run: its figures, settings and trained models."""

from pathlib import Path
from typing import Any

from hf_dst.core.errors import DSTError
from hf_dst.core.files import read_versioned
from hf_dst.core.outputs import write_json
from hf_dst.research.experiments.study import Study
from hf_dst.training.recipe import ADJUSTABLE, Recipe, normalizer_recipe

FORMAT_VERSION = 1

Records = dict[str, dict[str, Any]]


def _recipe_settings(recipe: Recipe) -> dict[str, Any]:
    """List a recipe's settings without its defaults, so that a new setting outdates no record."""
    settings = recipe.model_dump(exclude=ADJUSTABLE - {"max_minutes"}, exclude_defaults=True)
    if first := normalizer_recipe(recipe):
        settings["normalizer"] = _recipe_settings(first)
    return settings


def settings(study: Study, name: str) -> dict[str, Any]:
    """Return every setting in the study's file that affects a run's result."""
    run = study.runs[name]
    recipes = {f"model {key}": _recipe_settings(study.recipes[key]) for key in run.models}
    return run.model_dump(exclude_defaults=True) | recipes


def _path(folder: Path, name: str) -> Path:
    return folder / "records" / f"{name}.json"


def check_same(folder: Path, name: str, before: dict[str, Any], now: dict[str, Any]) -> None:
    """Refuse a record that was made with other settings or data than the present ones."""
    for key in before | now:
        if before.get(key) != now.get(key):
            raise DSTError(
                f"{_path(folder, name)}: was made with another {key}; "
                "delete it to run it again, or choose another --out"
            )


def read_records(study: Study, folder: Path) -> Records:
    """The study's finished runs. A record of other settings is refused, never replaced."""
    records = {}
    for name in study.runs:
        if _path(folder, name).exists():
            record = read_versioned(_path(folder, name), FORMAT_VERSION, "experiment record")
            check_same(folder, name, record.get("settings", {}), settings(study, name))
            records[name] = record
    return records


def write_record(study: Study, folder: Path, name: str, facts: dict[str, Any]) -> None:
    """Write a finished run's results, with the settings that gave them."""
    record = {"format_version": FORMAT_VERSION, "settings": settings(study, name), **facts}
    write_json(_path(folder, name), record)
