"""From a recipe and a dataset folder to a saved model."""

import logging
import os
import random
from pathlib import Path
from typing import Any, NamedTuple

import pydantic
import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.errors import DSTError, first_line
from hf_dst.core.files import PathLike, discard_staged
from hf_dst.core.state import domain_of
from hf_dst.corpora.holdout import dialogues_without, find_domain, schema_without
from hf_dst.corpora.labeled import checksum, load_labeled, read_split
from hf_dst.corpora.ontology import pruned, with_training_values
from hf_dst.models.base import MODELS, SchemaModel, digest
from hf_dst.training import provenance
from hf_dst.training.checkpoint import load_checkpoint
from hf_dst.training.finishing import finish
from hf_dst.training.loop import STATE_FILE, WORK_FOLDER, Loop, TrainingData
from hf_dst.training.recipe import (
    ADJUSTABLE,
    Recipe,
    differences,
    invalid_setting,
    load_recipe,
    normalizer_recipe,
)
from hf_dst.training.summary import SUMMARY_FILE, read_summary, write_summary

logger = logging.getLogger(__name__)


class Trained(NamedTuple):
    model: SchemaModel
    summary: dict[str, Any]


def _sample(dialogues: list[LabeledDialogue], size: int | None) -> list[LabeledDialogue]:
    """The same subset whatever the run's seed, and a smaller one lies within a larger."""
    if size is None:
        return dialogues
    return sorted(dialogues, key=lambda dialogue: random.Random(dialogue.id).random())[:size]


def load_data(recipe: Recipe, folder: Path) -> TrainingData:
    if folder.is_file():
        raise DSTError(f"{folder}: is a file; train on a folder from `hf-dst data multiwoz`")
    labeled = load_labeled(folder, "train")
    assert labeled.schema is not None
    train, schema = labeled.dialogues, labeled.schema
    validation = read_split(folder, recipe.validation_split)
    if recipe.hold_out:
        domain = find_domain(schema, recipe.hold_out)
        train, validation = (dialogues_without(split, domain) for split in (train, validation))
        schema = schema_without(schema, domain)
    train = _sample(train, recipe.train_dialogues)
    validation = _sample(validation, recipe.validation_dialogues)
    schema = with_training_values(schema, train)
    return TrainingData(train, validation, pruned(schema, train) if recipe.prune_values else schema)


def typed(recipe: Recipe) -> Recipe:
    """The recipe with every model option spelt out, and turned from text into its type."""
    config = MODELS[recipe.method].config_class
    definitions: dict[str, Any] = {
        name: (kind, getattr(config(), name))
        for name, kind in config.option_types().items()
        if name != "trained_domains"
    }
    try:
        options = pydantic.create_model("Options", **definitions)(**recipe.model)
    except pydantic.ValidationError as error:
        raise invalid_setting(error, "model.") from None
    return recipe.model_copy(update={"model": recipe.model | options.model_dump()})


def create_model(recipe: Recipe, data: TrainingData) -> SchemaModel:
    set_seed(recipe.seed)
    slots = {slot for item in data.train for label in item.labels for slot in label.state}
    options = {"trained_domains": sorted(set(map(domain_of, slots))), **recipe.model}
    return MODELS[recipe.method].from_encoder(recipe.encoder, data.schema, **options)


def _accelerator(recipe: Recipe, out: Path) -> Accelerator:
    # accelerate joins several processes on a CPU only when it is told that there is nothing else.
    cpu = int(os.environ.get("WORLD_SIZE", "1")) > 1 and not torch.accelerator.is_available()
    try:
        accelerator = Accelerator(
            cpu=cpu,
            mixed_precision=recipe.mixed_precision,
            log_with=recipe.report_to or None,
            project_dir=out / "logs",
        )
    except ValueError as error:
        raise DSTError(f"{first_line(error)}; check mixed_precision and report_to") from None
    if len(accelerator.log_with) < len(recipe.report_to):
        raise DSTError(f"a logger in {recipe.report_to} is not installed; install it with pip")
    if not accelerator.is_main_process:
        logging.getLogger("hf_dst").setLevel(logging.ERROR)
    return accelerator


def _train_model(
    recipe: Recipe,
    data: TrainingData,
    out: Path,
    accelerator: Accelerator,
    normalizer: Trained | None = None,
) -> Trained:
    checksums = {"train": checksum(data.train), "validation": checksum(data.validation)}
    settings = recipe.model_dump(exclude=ADJUSTABLE) | {
        "data": checksums,
        "processes": accelerator.num_processes,
        "mixed_precision": accelerator.mixed_precision,
    }
    progress, saved = load_checkpoint(out / STATE_FILE, settings)
    if saved and (out / SUMMARY_FILE).exists():
        summary = read_summary(out)
        has_more_time = recipe.max_minutes != summary["recipe"]["max_minutes"]
        if not (summary["stopped"] == "time limit" and has_more_time):
            logger.info("%s holds this run already (%s)", out, summary["stopped"])
            del summary["format_version"]
            return Trained(MODELS[recipe.method].from_pretrained(out), summary)
    accelerator.wait_for_everyone()  # for all to have read the summary that is now outdated
    progress.commits = list(dict.fromkeys([*progress.commits, provenance.commit()]))
    with accelerator.main_process_first():
        model = create_model(recipe, data)
        if accelerator.is_main_process:
            (out / SUMMARY_FILE).unlink(missing_ok=True)
            discard_staged(out)
            discard_staged(out / WORK_FOLDER)
    if normalizer:
        model.attach(normalizer.model)
    logger.info(
        "Training %s on %s dialogues with %d process(es) on %s",
        *(recipe.method, f"{len(data.train):,}", accelerator.num_processes, accelerator.device),
    )
    loop = Loop(model, data, recipe, accelerator, out, progress)
    if saved:
        loop.restore(saved)
    del saved
    stopped = loop.run()
    model = accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    finish(model, recipe, data.validation)

    paper = typed(load_recipe(f"{recipe.method}/paper"))
    summary = {
        "weights_sha256": digest(model.state_dict()),
        "recipe": recipe.model_dump(),
        "differences_from_paper_recipe": differences(recipe, paper),
        "seed": recipe.seed,
        "commits": progress.commits,
        "train_dialogues": len(data.train),
        "data_checksums": checksums,
        "hardware": provenance.hardware(accelerator.device, accelerator.num_processes),
        "software": provenance.software(),
        "training_seconds": round(progress.seconds, 1),
        "peak_memory_gib": progress.peak_memory_gib,
        "steps": progress.step,
        "stopped": stopped,
        "best": progress.best,
        "validations": progress.validations,
        **({"normalizer": normalizer.summary} if normalizer else {}),
    }
    if accelerator.is_main_process:
        model.save_pretrained(out)
        write_summary(out, summary)
        if loop.features is not None and stopped != "time limit":
            loop.features.path.unlink()
        logger.info("Saved the best model in %s (%s)", out, stopped)
    accelerator.wait_for_everyone()
    accelerator.free_memory()
    return Trained(model, summary)


def train(recipe: Recipe, data: PathLike, out: PathLike) -> dict[str, Any] | None:
    """Train into `out`, resuming the run that is there. The main process returns a summary."""
    out, recipe, first = Path(out), typed(recipe), normalizer_recipe(recipe)
    if out.is_file() or ((out / "config.json").exists() and not (out / STATE_FILE).exists()):
        raise DSTError(f"{out}: exists and has no run to resume; train into another --out")
    accelerator = _accelerator(recipe, out)
    dialogues = load_data(recipe, Path(data))
    normalizer = None
    if first:
        normalizer = _train_model(typed(first), dialogues, out / "normalizer", accelerator)
    scalars = {k: v for k, v in recipe.model_dump().items() if isinstance(v, str | int | float)}
    accelerator.init_trackers("hf-dst", scalars)
    summary = _train_model(recipe, dialogues, out, accelerator, normalizer).summary
    is_main = accelerator.is_main_process
    accelerator.end_training()
    return summary if is_main else None
