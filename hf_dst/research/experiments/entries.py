"""The models, runs and tables of an experiment file. `docs/experiments.md` describes each key."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from hf_dst.core.errors import DSTError, suggest
from hf_dst.core.files import fields

NO_NORMALIZER, FUZZY = "none", "fuzzy"

OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Texts = Annotated[list[str], OneOrMore]
_Thresholds = Annotated[list[Annotated[float, Field(ge=-1, le=1)]], OneOrMore]
_Shares = Annotated[list[Annotated[float, Field(gt=0, le=1)]], OneOrMore, Field(min_length=1)]


class Entry(BaseModel):
    """A group of settings that refuses unknown keys, and reads a null as the default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> dict[str, Any]:
        entries = fields(data, "a group of settings")
        for key in entries:
            if key not in cls.model_fields:
                raise DSTError(f"unknown key {key!r}; {suggest(key, cls.model_fields)}")
        return {key: value for key, value in entries.items() if value is not None}


class Model(Entry):
    """A model to train: a recipe, and the settings that differ from it."""

    recipe: str
    overrides: Texts = []
    overrides_for: dict[str, Texts] = {}


class Run(Entry):
    """One measurement: a tracker or the gold spans, followed by an optional value normaliser."""

    tracker: str | None = None
    oracle_spans: bool = False
    normalizer: str | None = None
    threshold: _Thresholds = []
    choose_threshold: _Thresholds = []
    ontology: _Shares = [1.0]
    retrain_normalizer: bool = False
    split: str = "test"

    @property
    def is_grid(self) -> bool:
        """Whether the run is scored at several thresholds or sizes of the ontology."""
        return len(self.threshold) > 1 or len(self.ontology) > 1

    def normalizer_at(self, share: float) -> str | None:
        """The name of the normaliser that is scored with this share of the ontology."""
        if self.retrain_normalizer and share < 1:
            return f"{self.normalizer}-ontology-{share:g}"
        return self.normalizer

    @property
    def models(self) -> list[str]:
        """The names of the models that must be trained for this run."""
        names = dict.fromkeys([self.tracker, *map(self.normalizer_at, self.ontology)])
        return [name for name in names if name and name not in (NO_NORMALIZER, FUZZY)]


class Table(Entry):
    """A table of the study's page: which runs it shows, and the paper's figures for them."""

    title: str
    kind: Literal["scores", "grid", "slots", "spans"] = "scores"
    runs: Annotated[Texts, Field(min_length=1)]
    note: str = ""
    paper: dict[str, Annotated[list[float], OneOrMore, Field(min_length=1)]] = {}
