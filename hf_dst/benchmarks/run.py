"""Benchmark several models in one run."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from hf_dst.benchmarks.latency import step_speed
from hf_dst.benchmarks.throughput import training_speed
from hf_dst.core.errors import DSTError
from hf_dst.tracking.backends import load_model
from hf_dst.training import provenance
from hf_dst.training.recipe import Recipe, load_recipe, normalizer_recipe
from hf_dst.training.run import create_model, load_data, typed
from hf_dst.training.summary import read_summary

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


def _recipe(name: str) -> Recipe:
    folder = Path(name)
    recipe = Recipe(**read_summary(folder)["recipe"]) if folder.is_dir() else load_recipe(name)
    if recipe.method == "normalizer":
        raise DSTError(f"{name}: is a value normaliser; benchmark the tracker that stores it")
    return typed(recipe)


def benchmark(names: Sequence[str], data: Path, dialogues: int, values: int) -> dict[str, Any]:
    """A name is a trained model's folder, or a recipe, whose model is timed untrained."""
    if dialogues < 1:
        raise DSTError(f"--dialogues is {dialogues}; make it 1 or more")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    sample = {"train_dialogues": dialogues, "validation_dialogues": dialogues}
    changes = {**sample, "validation_split": "validation"}
    recipes = {name: _recipe(name).model_copy(update=changes) for name in names}
    results = []
    for name, recipe in recipes.items():
        logger.info("Timing %s", name)
        subset, is_trained = load_data(recipe, data), Path(name).is_dir()
        model = load_model(name, device) if is_trained else create_model(recipe, subset)
        if not is_trained and (first := normalizer_recipe(recipe)):
            model.attach(create_model(typed(first), subset))
        replayed = [labeled.dialogue for labeled in subset.validation]
        results.append(
            {
                "name": Path(name).resolve().name if Path(name).exists() else name,
                "trained": is_trained,
                "recipe": recipe.model_dump(),
                "step": step_speed(model.to(device), replayed, values),
                "training": training_speed(model, subset, recipe),
            }
        )
    return {
        "format_version": FORMAT_VERSION,
        "commit": provenance.commit(),
        "hardware": provenance.hardware(torch.device(device), 1),
        "threads": torch.get_num_threads(),
        "software": provenance.software(),
        "models": results,
    }
