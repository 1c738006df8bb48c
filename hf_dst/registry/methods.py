"""What hf-dst needs to know about a tracking method, and the function that registers one.

Nothing here imports torch: classes are named by text, and are imported when they are first used.
"""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from hf_dst.core.errors import DSTError, first_line, suggest
from hf_dst.registry.deferred import after_transformers, watch_module, watch_package

logger = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "hf_dst.methods"


@dataclass(frozen=True, kw_only=True)
class Method:
    """A description of one tracking method, to be passed to `register_method`.

    Args:
        name: The `model_type` of the method's configuration, and the `method` of its recipes.
        model: Its model class, as `module:Class`.
        processor: Its processor class, as `module:Class`. For the ONNX backends to run without
            torch, that module must not import it.
        recipes: A folder of recipes. The file `cpu.yaml` in it becomes the recipe `NAME/cpu`.
            Fine-tuning uses `NAME/finetune`, and a card lists how a run differs from `NAME/paper`.
        limits: What its models cannot do, in a sentence or two for their cards.
        papers: The citations for its cards.
        is_tracker: False for a value normaliser, which follows a tracker and tracks nothing itself.
        named_models: The folders of trained models that come with it, by the names that
            `Tracker.from_pretrained` and `--model` then accept.
        default_with_schema: Which of those is used when a schema is given and no model is.
        default_without_schema: Which of those is used when neither is given.
        default_for_labelling: Which of those `hf-dst data label` uses when none is named.
        handles_large_schemas: Whether a step stays quick with thousands of values or hundreds of
            slots. `hf-dst benchmark` then times it with such schemas too.
        benchmark_models: Its named models or recipes that `hf-dst benchmark` times by default.
        benchmark_reference: Its recipe that the default benchmark's speed-ups are relative to.

    Example:
        >>> method = Method(
        ...     name="mine",
        ...     model="my_package.modeling:MyModel",
        ...     processor="my_package.processing:MyProcessor",
        ...     limits="It reads only the user's last utterance.",
        ... )
    """

    name: str
    model: str
    processor: str
    recipes: Path | None = None
    limits: str = ""
    papers: Sequence[str] = ()
    is_tracker: bool = True
    named_models: Mapping[str, Path] = field(default_factory=dict)
    default_with_schema: str | None = None
    default_without_schema: str | None = None
    default_for_labelling: str | None = None
    handles_large_schemas: bool = False
    benchmark_models: Sequence[str] = ()
    benchmark_reference: str | None = None

    @property
    def model_class(self) -> Any:
        """The model's class. Asking for it imports torch."""
        return resolve_name(self.model)

    @property
    def processor_class(self) -> Any:
        """The processor's class."""
        return resolve_name(self.processor)

    @property
    def recipe_files(self) -> dict[str, Path]:
        """The method's recipes, by names such as `NAME/cpu`."""
        files = sorted(Path(self.recipes).glob("*.yaml")) if self.recipes else []
        return {f"{self.name}/{file.stem}": file for file in files}


_methods: dict[str, Method] = {}
NAMED_MODELS: dict[str, Path] = {}  # of all the registered methods


def _check(method: Method) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", method.name):
        raise DSTError(f"{method.name!r} cannot name a method; use lower-case letters and digits")
    if method.name in _methods:
        raise DSTError(f"a method named {method.name!r} is registered already; choose another name")
    for part in (method.model, method.processor):
        if not (isinstance(part, str) and re.fullmatch(r"[\w.]+:[\w.]+", part)):
            raise DSTError(f"method {method.name!r}: write {part!r} as 'package.module:Class'")
    if taken := sorted(NAMED_MODELS.keys() & method.named_models.keys()):
        raise DSTError(f"a model named {taken[0]!r} is registered already; choose another name")


@contextmanager
def _unregistered_on_error(method: Method) -> Iterator[None]:
    """Take a method off the list again if its classes turn out to be unusable."""
    try:
        yield
    except (ImportError, AttributeError, DSTError) as error:
        _methods.pop(method.name, None)
        for name in method.named_models:
            NAMED_MODELS.pop(name, None)
        if isinstance(error, DSTError):
            raise
        cause = f"{method.model} cannot be imported ({first_line(error)})"
        raise DSTError(f"method {method.name!r}: {cause}; correct its registration") from error


def _add_to_auto_classes(method: Method) -> None:
    with _unregistered_on_error(method):
        method.model_class.register_auto_classes(method.name)


def register_method(method: Method) -> None:
    """Make a tracking method known to hf-dst and to the Auto classes of `transformers`.

    After this one call its models train, calibrate, track, export, get cards and are benchmarked
    as the built-in ones are. For the `hf-dst` command to find the method too, name the module that
    makes the call as an entry point of your package, in the group `hf_dst.methods`.

    Args:
        method: The method's classes, its recipes, and what cards and benchmarks need to know.

    Raises:
        DSTError: If its name is taken or malformed, or its model cannot be imported. The model is
            imported only once `transformers` has been, so that error may come later.

    Example:
        >>> from hf_dst import Method, register_method
        >>> register_method(Method(name="mine", model="mine:MyModel", processor="mine:MyProcessor"))
    """
    if _methods.get(method.name) == method:
        return
    _check(method)
    _methods[method.name] = method
    NAMED_MODELS.update({name: Path(folder) for name, folder in method.named_models.items()})
    module = method.model.partition(":")[0]
    with _unregistered_on_error(method):
        if package := module.rpartition(".")[0]:
            watch_package(package)
    watch_module(module)
    after_transformers(partial(_add_to_auto_classes, method))


@cache
def load_plugins() -> None:
    """Import the modules that installed packages name as entry points, which register methods."""
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception as error:  # another package's fault must not stop the other methods
            logger.warning("The method %s cannot be loaded (%s)", entry.name, first_line(error))


def registered_methods() -> dict[str, Method]:
    """Every method by its name, with those of installed plugins."""
    load_plugins()
    return dict(_methods)


def get_method(name: str) -> Method:
    """The method of a recipe or of a configuration's `model_type`."""
    if name not in _methods and name not in registered_methods():
        raise DSTError(f"unknown method {name!r}; {suggest(name, _methods)}")
    return _methods[name]


def recipe_files() -> dict[str, Path]:
    """The recipes of all methods, by names such as `NAME/cpu`."""
    methods = registered_methods().values()
    return {name: file for method in methods for name, file in method.recipe_files.items()}


def default_model(has_schema: bool) -> str:
    """The name of the model that is used when none is named. A plugin cannot replace it."""
    names = (
        method.default_with_schema if has_schema else method.default_without_schema
        for method in _methods.values()
    )
    return next(filter(None, names))


def labelling_model() -> str:
    """The name of the model that drafts labels, where accuracy matters more than speed."""
    return next(filter(None, (method.default_for_labelling for method in _methods.values())))


def method_of(model_name: str) -> Method:
    """The method that a named model comes with."""
    return next(method for method in _methods.values() if model_name in method.named_models)


def model_location(name: str) -> str:
    """The folder of a named model. Any other name is a folder or a Hub id, and stays as it is."""
    if name not in NAMED_MODELS and not re.search(r"[/\\]", str(name)):
        load_plugins()
    return str(NAMED_MODELS.get(name, name))
