"""Load an experiment file as a `Study`, checking all of it before any model is trained."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from hf_dst.core.errors import DSTError, located, suggest
from hf_dst.core.files import check_version, fields, read_settings
from hf_dst.core.limits import MAX_GRID_CELLS, check_limit
from hf_dst.registry.methods import get_method, registered_methods
from hf_dst.research.experiments.entries import FUZZY, NO_NORMALIZER, Entry, Model, Run, Table
from hf_dst.research.experiments.zero_shot.plan import LeaveOneOut, expanded
from hf_dst.training.recipe import Recipe, bundled_recipes, load_recipe, normalizer_recipe

FORMAT_VERSION = 1

_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,99}")


class _File(Entry):
    format_version: Any = None
    title: str
    note: str = ""
    models: dict[str, Model] = Field({})
    runs: dict[str, Run] = Field({})
    tables: list[Table] = Field([])
    leave_one_out: LeaveOneOut | None = None


@dataclass(frozen=True)
class Study:
    """An experiment file, with its recipes loaded and its runs and tables checked."""

    title: str
    note: str
    variant: str  # which of each method's bundled recipes it uses
    recipes: dict[str, Recipe]
    runs: dict[str, Run]
    tables: list[Table]
    leave_one_out: LeaveOneOut | None


def bundled_studies() -> dict[str, Path]:
    """Return the files of the studies that come with the package, by name."""
    return {file.stem: file for file in sorted(Path(__file__).parent.glob("studies/*.yaml"))}


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or name in (NO_NORMALIZER, FUZZY):
        raise DSTError(
            "this name is also a file's; use lower-case letters, digits and '-', "
            f"and not {NO_NORMALIZER!r} or {FUZZY!r}"
        )


def _recipe(model: Model, variant: str, overrides: Sequence[str], folder: Path) -> Recipe:
    variants = sorted({name.partition("/")[2] for name in bundled_recipes()})
    for name in model.overrides_for:
        if name not in variants:
            raise DSTError(f"no method has a recipe {name!r}; {suggest(name, variants)}")
    name = model.recipe
    if name in registered_methods():
        name = f"{name}/{variant}"
    elif (folder / name).is_file():
        name = str(folder / name)
    return load_recipe(name, [*model.overrides, *model.overrides_for.get(variant, []), *overrides])


def _resolved(run: Run, recipes: dict[str, Recipe]) -> Run:
    """Check a run, and fill in the normaliser that it uses by default."""
    for name in run.model_copy(update={"retrain_normalizer": False}).models:
        if name not in recipes:
            raise DSTError(f"unknown model {name!r}; {suggest(name, recipes)}")
    if run.oracle_spans == bool(run.tracker):
        raise DSTError("needs one source of spans; give either tracker or oracle_spans: true")
    trackers = [name for name, recipe in recipes.items() if get_method(recipe.method).is_tracker]
    if run.tracker and run.tracker not in trackers:
        raise DSTError(f"{run.tracker!r} is no tracker; give it as the normalizer")
    normalizers = [
        name for name, r in recipes.items() if name not in trackers or normalizer_recipe(r)
    ]
    normalizer = run.normalizer or (run.tracker if run.tracker in normalizers else NO_NORMALIZER)
    if normalizer not in (*normalizers, NO_NORMALIZER, FUZZY):
        raise DSTError(f"{normalizer!r} has no value normaliser; name a model that has")
    if run.choose_threshold and (run.threshold or run.is_grid):
        raise DSTError("choose_threshold gives one result; leave out threshold and other lists")
    has_threshold = bool(run.threshold or run.choose_threshold)
    if normalizer == NO_NORMALIZER and (has_threshold or run.ontology != [1]):
        raise DSTError("a threshold or ontology needs a normalizer; name one")
    if run.retrain_normalizer and normalizer in (NO_NORMALIZER, FUZZY):
        raise DSTError("retrain_normalizer needs a trained normalizer; name one")
    if normalizer == FUZZY and not has_threshold:
        raise DSTError("fuzzy matching has no threshold of its own; give one, or choose_threshold")
    cells = len(run.threshold or run.choose_threshold or [0]) * len(run.ontology)
    check_limit(cells, MAX_GRID_CELLS, "cells", "split the run")
    return run.model_copy(update={"normalizer": normalizer})


def _retrained(run: Run, recipes: dict[str, Recipe]) -> Iterator[tuple[str, Recipe]]:
    """The normalisers that train with the run's incomplete ontologies, as in Wang et al. (2020)."""
    for share in run.ontology:
        if (name := run.normalizer_at(share)) and name != run.normalizer:
            given = recipes[str(run.normalizer)]
            recipe = normalizer_recipe(given) or given
            options = recipe.model | {"dropped_values": 0}
            yield name, recipe.model_copy(update={"ontology": share, "model": options})


def _check_table(table: Table, runs: dict[str, Run]) -> None:
    for name in table.runs:
        if name not in runs:
            raise DSTError(f"unknown run {name!r}; {suggest(name, runs)}")
        fitting = _kinds(runs[name])
        if table.kind not in fitting:
            raise DSTError(f"run {name!r} does not fit this table; set kind: {fitting[0]}")
    if table.kind == "grid":
        run = runs[table.runs[0]]
        shape = [len(run.ontology)] * len(run.threshold)
        if len(table.runs) > 1:
            raise DSTError("a grid shows one run; give each its own table")
        if table.paper and list(map(len, table.paper.values())) != shape:
            raise DSTError("paper does not fit the grid; give a whole row for each threshold")
    elif table.kind != "slots":
        for name in table.paper:
            if name not in table.runs:
                raise DSTError(f"paper names {name!r}; {suggest(name, table.runs)}")


def _kinds(run: Run) -> list[str]:
    """Return the kinds of table that can show a run, the default first."""
    return ["grid"] if run.is_grid else ["spans"] if run.oracle_spans else ["scores", "slots"]


def load_study(name: str, variant: str = "cpu", overrides: Sequence[str] = ()) -> Study:
    """Load and check a study.

    Args:
        name: A bundled study such as `savn`, or the path of a file.
        variant: Which recipe of each method to use, such as `cpu` or `paper`.
        overrides: `KEY=VALUE` settings for every model.

    Returns:
        The study, with a run for each cell of any `leave_one_out` entry.

    Example:
        `load_study("savn", "paper").recipes["savn"].encoder`
    """
    path = bundled_studies().get(name, Path(name))
    if not path.is_file():
        raise DSTError(f"{name}: no such study or file; {suggest(name, bundled_studies())}")
    data = read_settings(path) or {}
    with located(name):
        check_version(fields(data, "an experiment"), FORMAT_VERSION, "experiment")
        try:
            file = _File.model_validate(data)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem.get("ctx", {}).get("error") or f"{problem['msg'].lower()}; correct it"
            location = ".".join(map(str, problem["loc"])) or "top level"
            raise DSTError(f"{location}: {cause}") from None
        if not (file.runs or file.leave_one_out):
            raise DSTError("has nothing to run; add runs or leave_one_out")
        recipes, runs = {}, {}
        for key, model in file.models.items():
            with located(f"model {key!r}"):
                _check_name(key)
                recipes[key] = _recipe(model, variant, overrides, path.parent)
        for key, run in file.runs.items():
            with located(f"run {key!r}"):
                _check_name(key)
                runs[key] = _resolved(run, recipes)
                for model_name, recipe in _retrained(runs[key], recipes):
                    if model_name in file.models:
                        raise DSTError(f"makes {model_name!r}, which is named already; rename that")
                    recipes[model_name] = recipe
        for table in file.tables:
            with located(f"table {table.title!r}"):
                _check_table(table, runs)
        tables = file.tables or [
            Table.model_validate({"title": key, "kind": _kinds(run)[0], "runs": key})
            for key, run in runs.items()
        ]
        with located("leave_one_out"):
            for key, recipe, run in expanded(file.leave_one_out, dict(recipes), variant):
                _check_name(key)
                if key in file.models or key in file.runs:
                    raise DSTError(f"makes {key!r}, which is named already; rename that one")
                recipes[key], runs[key] = recipe, run
    return Study(file.title, file.note, variant, recipes, runs, tables, file.leave_one_out)
