"""Augmentation that is particular to one corpus, and the recipe setting that turns each on."""

from collections.abc import Mapping
from typing import Any

from hf_dst.augmentation.mix import OPTIONAL_REWRITES, Rewrite
from hf_dst.corpora.multiwoz.rides import with_ride

# Each rewrite leaves a dialogue unchanged if the schema is not that of its corpus.
REWRITES: dict[str, Rewrite] = {"rides": with_ride}


def chosen_rewrites(settings: Mapping[str, Any]) -> list[tuple[float, Rewrite]]:
    """Return the rewrites that a recipe's settings turn on, each after its probability."""
    known = REWRITES | OPTIONAL_REWRITES
    return [(settings[name], rewrite) for name, rewrite in known.items() if settings.get(name)]


def augments(settings: Mapping[str, Any]) -> bool:
    """Whether a recipe's settings turn on any kind of augmentation."""
    return any((settings.get("augment"), settings.get("assign_values"), chosen_rewrites(settings)))
