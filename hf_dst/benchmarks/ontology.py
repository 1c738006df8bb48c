"""What a large ontology adds to a step."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from time import perf_counter
from typing import Any

from hf_dst.benchmarks.timing import milliseconds, seconds
from hf_dst.core.dialogue import Dialogue
from hf_dst.core.schema import Schema
from hf_dst.corpora.ontology import is_open_ended
from hf_dst.models.base import SchemaModel
from hf_dst.tracking.tracker import Tracker


def count_values(schema: Schema) -> int:
    return sum(len(slot.values) for slot in schema.slots)


def enlarged(schema: Schema, size: int) -> Schema:
    """Add made-up names, evenly to the open slots that hold words, up to `size` values in all."""
    keys = [slot.key for slot in schema.slots if is_open_ended(slot) and slot.type != "time"]
    words = sorted({word for slot in schema.slots for v in slot.values for word in v.split()})
    draw = random.Random(0)
    added = defaultdict(list)
    for number, key in zip(range(size - count_values(schema)), cycle(keys)):
        added[key].append(" ".join([*draw.choices(words or ["place"], k=2), str(number)]))
    return schema.with_values(added)


def step_speed(model: SchemaModel, dialogues: Sequence[Dialogue], values: int) -> dict[str, Any]:
    """Each turn is timed with both ontologies in turn, so a busy machine slows them alike."""
    trackers = {"step": Tracker(model)}
    ontology = {}
    if model.normalizer is not None or model.config.model_type == "streaming":
        schema = enlarged(trackers["step"].schema, values)
        start = perf_counter()
        trackers["large"] = Tracker(model, schema)
        ontology = {"values": count_values(schema), "encoding_seconds": perf_counter() - start}

    times = defaultdict(list)
    for number, dialogue in enumerate([dialogues[0], *dialogues]):
        chats = [(name, tracker.start()) for name, tracker in trackers.items()]
        for turn in dialogue.turns:
            chats.reverse()  # whichever goes second finds warmer caches
            for name, chat in chats:
                times[name].append(seconds(chat.step, turn.user, turn.system))
        if number == 0:  # a warm-up
            times.clear()

    step = milliseconds(times["step"])
    result: dict[str, Any] = {"steps": len(times["step"]), "milliseconds": step}
    if ontology:
        large = milliseconds(times["large"])
        ratio = large["mean"] / step["mean"]  # means, since only some steps have spans to normalise
        result["large_ontology"] = {**ontology, "milliseconds": large, "ratio": ratio}
    return result
