"""Run a study: train and score each run that has no record yet, and redraw the study's page."""

import logging
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hf_dst.core.errors import DSTError, located, suggest
from hf_dst.core.schema import SCHEMA_FILE
from hf_dst.corpora.holdout import find_domain
from hf_dst.data.labeled import checksum, read_split
from hf_dst.formats.schemas import load_schema
from hf_dst.research.experiments.measure import Measurer
from hf_dst.research.experiments.page import write_page
from hf_dst.research.experiments.records import check_same, read_records, write_record
from hf_dst.research.experiments.study import Study
from hf_dst.research.experiments.zero_shot.measure import HeldOut, oracle_checksum
from hf_dst.research.experiments.zero_shot.plan import HeldOutRun
from hf_dst.training import provenance
from hf_dst.training.features import FeatureCache
from hf_dst.training.recipe import Recipe
from hf_dst.training.run import train
from hf_dst.training.starting import with_typed_options

logger = logging.getLogger(__name__)

_FEATURES = "_features"  # among the models' folders, none of which can have this name


def _sharing_features(recipe: Recipe, folder: Path) -> Recipe:
    """Models whose whole encoder is frozen encode the corpus once between them."""
    if not with_typed_options(recipe).model.get("freeze_encoder"):
        return recipe
    return recipe.model_copy(update={"feature_folder": str(folder)})


def run_study(study: Study, data: Path, out: Path, models: Path, only: Sequence[str] = ()) -> str:
    """Finish a study's runs, skipping those that have a record.

    Args:
        study: The study, from `load_study`.
        data: The dataset folder.
        out: The folder for the records and the page.
        models: The folder for trained models.
        only: The names of the runs to do. By default, all of them.

    Returns:
        The Markdown of the study's page.
    """
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise DSTError("an experiment runs in one process; start it without `accelerate launch`")
    for name in only:
        if name not in study.runs:
            raise DSTError(f"unknown run {name!r}; {suggest(name, study.runs)}")
    for name, recipe in study.recipes.items():
        with located(f"model {name!r}"):
            with_typed_options(recipe)

    read = cache(lambda split: read_split(data, split))
    split_checksum = cache(lambda split: checksum(read(split)))
    checksums = {
        name: {
            f"{split} split": split_checksum(split) for split in ("train", "validation", run.split)
        }
        for name, run in study.runs.items()
    }
    schema = load_schema(data / SCHEMA_FILE)
    for name, run in study.runs.items():
        if isinstance(run, HeldOutRun):
            find_domain(schema, run.domain)
            checksums[name]["oracle"] = oracle_checksum([*read("validation"), *read(run.split)])
    records = read_records(study, out)
    for name, record in records.items():
        check_same(out, name, record["data_checksums"], checksums[name])
    page = write_page(study, records, out)

    measure = Measurer(data, models)
    features = models / _FEATURES

    @cache
    def trained(model: str) -> dict[str, Any] | None:
        recipe = study.recipes[model]
        summary = train(_sharing_features(recipe, features), data, models / model)
        if summary:  # the shared folder is a path of one machine, which a record should not have
            summary["recipe"]["feature_folder"] = recipe.feature_folder
        return summary

    for name in dict.fromkeys(only or study.runs):
        if name in records:
            logger.info("Run %s is finished", name)
            continue
        logger.info("Run %s begins", name)
        run = study.runs[name]
        facts = {
            "commit": provenance.commit(),
            "data_checksums": checksums[name],
            "models": {model: trained(model) for model in run.models},
        }
        if isinstance(run, HeldOutRun):
            held_out = HeldOut(run, models, schema)
            precision = (trained(str(run.tracker)) or {}).get("mixed_precision", "no")
            with FeatureCache(held_out.model, features, precision).tracking():
                facts |= held_out.measure(read("validation"), read(run.split), out)
        else:
            facts |= measure(run)
        write_record(study, out, name, facts)
        page = write_page(study, read_records(study, out), out)
    return page
