"""The general tracker, which reads each slot's description together with the exchange."""

from pathlib import Path

from hf_dst.registry.methods import Method, register_method

_WEIGHTS = Path(__file__).parents[2] / "weights"

register_method(
    Method(
        name="general",
        model=f"{__name__}.modeling:GeneralModel",
        processor=f"{__name__}.processing:GeneralProcessor",
        recipes=Path(__file__).parent / "recipes",
        limits="It reads English, one exchange at a time with the end of the one before. It reads "
        "about 30 words of a description, and tracks no list of objects.",
        named_models={name: _WEIGHTS / name for name in ("general", "general-large")},
        default_with_schema="general",
        default_for_labelling="general-large",
        handles_large_schemas=True,
    )
)
