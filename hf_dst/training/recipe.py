"""A recipe holds every setting of a training run. It is read from a file and then overridden."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from hf_dst.core.errors import DSTError, located, suggest
from hf_dst.core.files import check_version, fields, parse_yaml, read_settings
from hf_dst.registry.methods import get_method, recipe_files

FORMAT_VERSION = 1

# These may differ when a run is resumed: they do not affect what a step computes.
ADJUSTABLE = {
    *("max_minutes", "save_steps", "log_steps", "report_to", "corpora", "feature_folder"),
    *("distill_into", "student_overrides"),
}
# A tracker's recipe sets these for its normaliser too.
_SHARED = {
    "encoder",
    "seed",
    "mixed_precision",
    "train_dialogues",
    "validation_split",
    "validation_dialogues",
    "hold_out",
    "ontology",
}


class SourceSettings(BaseModel):
    """Where a source of dialogues is, and how many passes over it an epoch makes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    path: str
    weight: float = Field(1, ge=0)


class Recipe(BaseModel):
    """The settings of one training run. `docs/training.md` describes each of them."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, protected_namespaces=()
    )

    method: Annotated[str, StringConstraints(to_lower=True)]
    encoder: str = ""
    checkpoint: str | None = None
    model: dict[str, Any] = {}
    normalizer: str | None = None
    normalizer_overrides: list[str] = []
    distill_into: str | None = None
    student_overrides: list[str] = []
    teacher: str | None = None
    seed: int = Field(0, ge=0, lt=2**32)

    train_dialogues: int | None = Field(None, gt=0)
    validation_split: str = "validation"
    validation_dialogues: int | None = Field(None, gt=0)
    hold_out: str | None = None
    sources: dict[str, SourceSettings] = {}
    corpora: str = "."
    distractors: float = Field(0, ge=0, le=1)
    sgd: str | None = None
    sgd_dialogues: int | None = Field(None, gt=0)
    sgd_weight: float = Field(1, gt=0)
    generated_dialogues: int = Field(60, gt=0)
    generated_trust: float = Field(1, ge=0, le=1)
    needs_real_validation: bool = False
    rehearsal: float = Field(0, ge=0, le=100)
    pseudo_labels: bool = False

    learn_values: bool = True
    prune_values: bool = False
    ontology: float = Field(1, gt=0, le=1)
    augment: float = Field(0, ge=0, le=1)
    # The shares of the dialogues that get the rewrites of these names.
    rides: float = Field(0, ge=0, le=1)
    add_slots: float = Field(0, ge=0, le=1)
    bare_answers: float = Field(0, ge=0, le=1)
    swap_values: float = Field(0, ge=0, le=1)
    reword_values: float = Field(0, ge=0, le=1)
    late_replies: float = Field(0, ge=0, le=1)
    assign_values: float = Field(0, ge=0, le=1)
    narrow_schemas: float = Field(0, ge=0, le=1)

    epochs: float = Field(1, gt=0)
    step_budget: int | None = Field(None, gt=0)
    rounds: int = Field(1, gt=0)
    final_epochs: float = Field(2, ge=0)
    batch_size: int = Field(4, gt=0)
    gradient_accumulation: int = Field(1, gt=0)
    learning_rate: float = Field(5e-5, gt=0)
    encoder_learning_rate: float | None = Field(None, gt=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    restart_schedule: bool = False
    weight_decay: float = Field(0.01, ge=0)
    max_grad_norm: float = Field(1.0, gt=0)
    mixed_precision: Literal["no", "fp16", "bf16"] | None = None
    cache_features: bool = True
    feature_folder: str | None = None

    calibrate: bool = False
    half_weights: bool = False

    validate_start: bool = False
    validate_steps: int | None = Field(None, gt=0)
    patience: int | None = Field(None, gt=0)
    max_minutes: float | None = Field(None, gt=0)
    save_steps: int = Field(200, gt=0)
    log_steps: int = Field(50, gt=0)
    report_to: list[str] = []


def bundled_recipes() -> dict[str, Path]:
    """The recipes that come with the methods, by names such as `METHOD/cpu`."""
    return recipe_files()


def current_name(name: str) -> str:
    """The name that a bundled recipe has now, if its file says that it was `formerly` this."""
    bundled, (method, _, former) = bundled_recipes(), name.partition("/")
    if name in bundled or Path(name).is_file():
        return name
    own = (one for one in bundled if one.startswith(f"{method}/"))
    return next((one for one in own if read_settings(bundled[one]).get("formerly") == former), name)


def invalid_setting(error: ValidationError, prefix: str = "") -> DSTError:
    """Turn pydantic's first complaint into one line that names the setting."""
    problem = error.errors()[0]
    name = prefix + ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return DSTError(f"unknown setting {name!r}; {suggest(name, Recipe.model_fields)}")
    return DSTError(f"setting {name!r}: {problem['msg'].lower()}; correct it")


def _override(settings: dict[str, Any], override: str) -> None:
    """Apply one `KEY=VALUE`. A dotted key sets an option of the model, a source or another run."""
    key, equals, text = override.partition("=")
    with located(f"override {override!r}"):
        if not equals:
            raise DSTError("has no value; write it as epochs=3 or model.variant=original")
        key, value = key.strip().replace("-", "_"), parse_yaml(text)
        if key.startswith("model."):
            options = fields(settings.get("model") or {}, "the model's options")
            key, value = "model", {**options, key.removeprefix("model."): value}
        elif key.startswith("sources."):
            name, _, setting = key.removeprefix("sources.").partition(".")
            sources = fields(settings.get("sources") or {}, "the sources")
            name = name.replace("_", "-")
            entry = {**fields(sources.get(name) or {}, "a source"), setting or "path": value}
            key, value = "sources", {**sources, name: entry}
        elif key.startswith(("normalizer.", "student.")):
            run, _, setting = key.partition(".")
            key = f"{run}_overrides"
            value = [*settings.get(key, []), f"{setting}={text}"]
        settings[key] = [value] if key == "report_to" and isinstance(value, str) else value


def load_recipe(name: str, overrides: Iterable[str] = (), /, **fixed: Any) -> Recipe:
    """Load a bundled recipe such as `METHOD/cpu`, or a YAML or JSON file.

    Args:
        name: The recipe's name or path.
        overrides: Settings as a command line gives them, such as `epochs=3`.
        **fixed: Settings as Python values, which win over both the file and the overrides.

    Returns:
        The validated recipe.
    """
    bundled = bundled_recipes()
    path = bundled.get(current_name(name), Path(name))
    if not path.is_file():
        raise DSTError(f"{name}: no such recipe or file; {suggest(name, bundled)}")
    data = read_settings(path)
    with located(name):
        settings = fields(data or {}, "a recipe")
        check_version(settings, FORMAT_VERSION, "recipe")
        settings.pop("format_version", None)
        settings.pop("formerly", None)
        lengths = {
            name: settings.pop(name) for name in ("epochs", "step_budget") if name in settings
        }
        for override in overrides:
            _override(settings, override)
        settings |= fixed
        if "epochs" not in settings:  # whoever asks for a number of epochs gets them all
            settings = lengths | settings
        try:
            recipe = Recipe(**settings)
        except ValidationError as error:
            raise invalid_setting(error) from None
        get_method(recipe.method)  # which refuses an unknown one
    return recipe


def normalizer_recipe(recipe: Recipe) -> Recipe | None:
    """The recipe of the normaliser to train first, on the tracker's own encoder and data."""
    if recipe.normalizer is None or recipe.checkpoint:  # a checkpoint keeps the one it has
        return None
    own = load_recipe(recipe.normalizer, recipe.normalizer_overrides)
    if get_method(own.method).is_tracker or not get_method(recipe.method).is_tracker:
        raise DSTError(f"{recipe.normalizer}: cannot normalise {recipe.method}; try normalizer/cpu")
    shared = recipe.model_dump(include=_SHARED)
    if recipe.model.get("store_difference"):
        shared["model"] = own.model | {"store_difference": True}
    return own.model_copy(update=shared)


def differences(recipe: Recipe, other: Recipe) -> dict[str, tuple[Any, Any]]:
    """The settings that affect the result and differ, with the value in each recipe."""

    def flat(source: Recipe) -> dict[str, Any]:
        options = {f"model.{name}": value for name, value in source.model.items()}
        return source.model_dump(exclude={"model", "seed", *ADJUSTABLE}) | options

    ours, theirs = flat(recipe), flat(other)
    pairs = {name: (ours.get(name), theirs.get(name)) for name in ours | theirs}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
