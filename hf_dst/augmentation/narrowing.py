"""Give dialogues smaller schemas than their corpus has, such as the ones that users write.

A model that always sees the same slots together learns to rely on their company, and then misses
values when a schema has only a few of them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.schema import Schema, Slot
from hf_dst.core.state import domain_of
from hf_dst.values.types import value_type

_MOST_KNOWN_VALUES = 3
# The probabilities that a smaller schema also loses most known values, and its descriptions.
_FEW_VALUES, _NO_DESCRIPTIONS = 0.5, 0.3


def with_few_values(slot: Slot, random: Random) -> Slot:
    """Keep at most a few of a slot's known values, unless they are the only ones it can hold."""
    count = min(len(slot.values), random.randint(0, _MOST_KNOWN_VALUES))
    is_listed = slot.closed or value_type(slot.type).is_boolean
    return slot if is_listed else replace(slot, values=(*random.sample(slot.values, count),))


def _narrowed(schema: Schema, domains: Collection[str], random: Random) -> Schema:
    """Keep any number of the slots of these domains, from one to all."""
    slots = schema.only(domains).slots or schema.slots
    chosen = sorted(random.sample(range(len(slots)), random.randint(1, len(slots))))
    kept = tuple(slots[index] for index in chosen)
    if random.random() < _FEW_VALUES:
        kept = tuple(with_few_values(slot, random) for slot in kept)
    if random.random() < _NO_DESCRIPTIONS:
        return Schema(tuple(replace(slot, description="") for slot in kept))
    return Schema(kept, schema.only({slot.domain for slot in kept}).descriptions)


def _within(labeled: LabeledDialogue, schema: Schema) -> LabeledDialogue:
    """Drop what a dialogue's labels say about slots that the schema lacks, and its intents.

    Its requests go too, since a narrower schema has no slots that users only ask about.
    """
    keys, domains = set(schema.keys), set(schema.domains)
    labels = (
        replace(
            label,
            state={key: value for key, value in label.state.items() if key in keys},
            assigned={key: value for key, value in label.assigned.items() if key in keys},
            spans=tuple(span for span in label.spans if span.slot in keys),
            offers=tuple(offer for offer in label.offers if offer.slot in keys),
            domains=tuple(domain for domain in label.domains if domain in domains),
            intent=None,
            requested=None,
        )
        for label in labeled.labels
    )
    return replace(labeled, labels=tuple(labels))


def under_narrower_schemas(
    dialogues: Sequence[LabeledDialogue], schema: Schema, group_size: int, random: Random
) -> Iterator[tuple[Schema, LabeledDialogue]]:
    """Yield each dialogue with a schema that has some of the slots of its own domains.

    Dialogues about the same domains share a schema in groups of `group_size`, to fill a batch.
    """
    by_domains = defaultdict(list)
    for labeled in dialogues:
        domains = frozenset(domain_of(key) for label in labeled.labels for key in label.state)
        by_domains[domains].append(labeled)
    for domains, alike in by_domains.items():
        alike.sort(key=lambda labeled: len(labeled.labels))
        for start in range(0, len(alike), group_size):
            narrower = _narrowed(schema, domains, random)
            for labeled in alike[start : start + group_size]:
                yield narrower, _within(labeled, narrower)
