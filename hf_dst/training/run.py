"""Run a recipe: load its data, train each model that it asks for, and save the results."""

import logging
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from accelerate import Accelerator

from hf_dst.cards.summary import write_summary
from hf_dst.core.errors import DSTError
from hf_dst.core.files import PathLike
from hf_dst.core.outputs import locked
from hf_dst.data.splits import DialogueSource
from hf_dst.formats.schemas import SchemaLike
from hf_dst.models.base import SchemaModel, TrackerModel
from hf_dst.registry.methods import get_method
from hf_dst.training import provenance
from hf_dst.training.checkpoint import STATE_FILE, WORK_FOLDER, load_checkpoint
from hf_dst.training.comparison import describe, has_caveats
from hf_dst.training.data import TrainingData, load_data, prepare_data
from hf_dst.training.features import delete_features
from hf_dst.training.finishing import finish
from hf_dst.training.folder import (
    NORMALIZER_FOLDER,
    STUDENT_FOLDER,
    check_folder,
    finished_summary,
    reopen,
)
from hf_dst.training.loop import TIME_LIMIT, Loop
from hf_dst.training.processes import accelerated
from hf_dst.training.pseudo_labels import with_pseudo_labels
from hf_dst.training.recipe import ADJUSTABLE, Recipe, normalizer_recipe
from hf_dst.training.starting import create_model, student_recipe, with_typed_options
from hf_dst.training.summarizing import origin, summarize

logger = logging.getLogger(__name__)


class Trained(NamedTuple):
    """A model that a run has saved, and its training summary."""

    model: SchemaModel
    summary: dict[str, Any]


def _train_model(
    recipe: Recipe,
    data: TrainingData,
    out: Path,
    accelerator: Accelerator,
    normalizer: Trained | None = None,
) -> Trained:
    """Train one model into `out`, resume its training there, or load it if that has ended."""
    can_grow = {"rounds", "epochs"} if recipe.restart_schedule else {"rounds"}
    settings = recipe.model_dump(exclude=ADJUSTABLE | can_grow) | {
        "data": data.checksums(),
        "schema": data.schema.fingerprint,
        "processes": accelerator.num_processes,
        "mixed_precision": accelerator.mixed_precision,
    }
    progress, saved = load_checkpoint(out / STATE_FILE, settings)
    if saved and (summary := finished_summary(out, recipe)):
        logger.info("%s holds this run already (%s)", out, summary["stopped"])
        return Trained(get_method(recipe.method).model_class.from_pretrained(out), summary)
    accelerator.wait_for_everyone()  # for all to have read the summary that is now outdated
    progress.commits = list(dict.fromkeys([*progress.commits, provenance.commit()]))
    with accelerator.main_process_first():
        model = create_model(recipe, data)
        if accelerator.is_main_process:
            reopen(out)
    if normalizer:
        model.attach(normalizer.model)
    logger.info(
        "Training %s on %s with %d process(es) on %s",
        *(recipe.method, data.describe(), accelerator.num_processes, accelerator.device),
    )
    ancestors = origin(recipe)
    if recipe.pseudo_labels and recipe.checkpoint and isinstance(model, TrackerModel):
        model.to(accelerator.device)
        data = replace(data, train=with_pseudo_labels(model, data.schema, data.train))
    loop = Loop(model, data, recipe, accelerator, out, progress)
    if saved:
        loop.restore(saved)
    del saved
    stopped = loop.run()
    model, last_facts = finish(loop, stopped)
    model = accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    summary = summarize(loop, model, stopped) | last_facts | ancestors
    summary |= {"normalizer": normalizer.summary} if normalizer else {}
    if accelerator.is_main_process:
        model.save_pretrained(out)
        write_summary(out, summary)
        if stopped != TIME_LIMIT:
            delete_features(out / WORK_FOLDER)
        logger.info("Saved the best model in %s (%s)", out, stopped)
    accelerator.wait_for_everyone()
    accelerator.free_memory()
    return Trained(model, summary)


def _report(folder: Path, summary: dict[str, Any]) -> None:
    if comparison := summary.get("comparison"):
        level = logging.WARNING if has_caveats(comparison) else logging.INFO
        logger.log(level, "\n%s\n%s", folder, describe(comparison))


def train(
    recipe: Recipe,
    data: DialogueSource | None,
    out: PathLike,
    schema: SchemaLike | None = None,
    validation: DialogueSource | None = None,
) -> dict[str, Any] | None:
    """Train a recipe's model into a folder, or resume the run that is there.

    A value normaliser that the recipe names is trained first, and a model to distil into last.

    Args:
        recipe: The run's settings.
        data: A dataset folder or the user's labelled dialogues. Without it, dialogues are generated
            from `schema`, or else come from the recipe's sources or the default dataset folder.
        out: The folder to write.
        schema: The slots of the user's dialogues.
        validation: The user's dialogues to choose the weights on.

    Returns:
        The training summary, with that of a distilled model under `distilled`. Every process but
        the main one returns None.

    Example:
        `train(load_recipe("recipe.yaml"), "train.csv", "runs/mine", "schema.yaml")["best"]`
    """
    out, recipe = Path(out), with_typed_options(recipe)
    if not (recipe.encoder or recipe.checkpoint):
        raise DSTError("the recipe has nothing to start from; set its encoder, or pass --model")
    first, student = normalizer_recipe(recipe), student_recipe(recipe, out)
    runs = {out: recipe, out / NORMALIZER_FOLDER: first, out / STUDENT_FOLDER: student}
    with (
        accelerated(recipe, out) as accelerator,
        locked(out) if accelerator.is_main_process else nullcontext(),
    ):
        for folder, own in runs.items():
            if own:
                check_folder(folder, own, [data, schema, validation])
        accelerator.wait_for_everyone()  # no process writes while another is still checking
        dialogues = load_data(recipe, data, schema, validation)
        normalizer = None
        if first:
            folder, first = out / NORMALIZER_FOLDER, with_typed_options(first)
            normalizer = _train_model(first, dialogues, folder, accelerator)
        scalars = {k: v for k, v in recipe.model_dump().items() if isinstance(v, str | int | float)}
        accelerator.init_trackers("hf-dst", scalars)
        summary = _train_model(recipe, dialogues, out, accelerator, normalizer).summary
        if student:
            taught = prepare_data(student, dialogues)
            distilled = _train_model(student, taught, out / STUDENT_FOLDER, accelerator)
            summary = summary | {"distilled": distilled.summary}
        _report(out, summary)
        _report(out / STUDENT_FOLDER, summary.get("distilled", {}))
        return summary if accelerator.is_main_process else None
