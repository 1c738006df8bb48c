"""What a starting model adds to a user's labels, and what it may never change."""

from dataclasses import replace

from hf_dst.core.dialogue import NO_INTENT
from hf_dst.core.prediction import Evidence, Item, Prediction
from hf_dst.data.check import check
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.formats.schemas import load_schema
from hf_dst.models.processing import Memory
from hf_dst.training.pseudo_labels import completed_labels

SCHEMA = load_schema(
    {
        "domains": {
            "inn": {"slots": {"name": {}, "town": {}}, "intents": {"find": {}, "book": {}}},
            "cab": {"slots": {"town": {}}, "intents": {"call": {}}},
        }
    },
    warn=False,
)
TOWN, CHOSEN = {"inn-town": "Ely"}, {"inn-town": "Ely", "inn-name": "Swan"}
TURNS = [
    {"user": "An inn in Ely.", "state": TOWN},
    {"system": "The Crown?", "user": "Another.", "state": TOWN},
    {"system": "The Swan?", "user": "Where is it?", "state": TOWN},
    {"system": "By the river.", "user": "That will do.", "state": CHOSEN},
    {"system": "Anything else?", "user": "A cab there.", "state": CHOSEN | {"cab-town": "Ely"}},
]
[LABELED] = check([("", parse_labeled({"turns": TURNS}))], SCHEMA).dialogues


def completed(memory, requested=(), labeled=LABELED):
    """The labels, as completed by a model that says the same at every turn."""
    said = Prediction("", 0, {"inn-town": "wrong"}, [], requested=list(requested)), memory
    return list(completed_labels(labeled, [said] * len(TURNS), SCHEMA))


def test_offers_are_the_models_and_those_that_the_user_takes_up():
    crown = Item("Crown", Evidence(1, "system", 4, 9, "Crown"))
    labels = completed(Memory(mentions={"inn-name": (crown,)}))
    offers = [[(one.slot, one.value) for one in label.offers] for label in labels]
    assert offers == [[], [("inn-name", "Crown")], [("inn-name", "Swan")], [], []]
    assert all(label.marks_offers for label in labels)


def test_an_intent_never_contradicts_the_domain_that_a_turn_changes():
    def intents(memory):
        return [label.intent for label in completed(memory)]

    assert intents(Memory(intent="inn-find")) == [*["inn-find"] * 4, "cab-call"]
    assert intents(Memory(off_topic=True)) == [None, NO_INTENT, NO_INTENT, None, "cab-call"]


def test_the_users_own_labels_stay():
    own = [replace(one, intent="inn-book", requested=()) for one in LABELED.labels[:2]]
    labeled = replace(LABELED, labels=(*own, *LABELED.labels[2:]))
    labels = completed(Memory(intent="inn-find"), ["inn-town"], labeled)
    assert [(one.intent, one.requested) for one in labels[1:3]] == [
        ("inn-book", ()),
        ("inn-find", ("inn-town",)),
    ]
    assert [(one.state, one.spans) for one in labels] == [
        (one.state, one.spans) for one in LABELED.labels
    ]
