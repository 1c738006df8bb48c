"""What the general model's training examples ask about, and the mistakes that are put into them."""

import pytest

from hf_dst.models.general.layout import Feature, Output
from hf_dst.models.general.modeling import GeneralModel
from hf_dst.simulation.corpus import parse_written
from hf_dst.simulation.labelling import labelled

FILE = parse_written(
    """domains:
  ferry:
    slots:
      origin: {values: [Oban, Mull]}
      deck: {values: [upper, lower], closed: true}
      boat: {}
      tip: {type: money}
      fare: {type: money, informable: false}
---
U: from [Oban](origin)
S: Which deck?
U: [upper](deck)
S: The fare is [$12](fare).
U: perfect
S: The [Puffin](boat) leaves from [Oban](origin).
U: no, another one
S: So [upper](deck) deck from [Oban](origin)?
U: that's right
""",
    "ferry",
)


@pytest.fixture(scope="module")
def examples(encoder):
    """For each turn, the question and targets of each slot that is asked about, by its name."""

    def make(seed=0, **options):
        model = GeneralModel.from_encoder(encoder(), FILE.schema, screen_layers=1, **options)
        made = model.processor().examples(labelled(FILE.schema, FILE.scripts[0], f"ferry-{seed}"))
        return [
            {one.entry.key.removeprefix("ferry-"): (one, targets) for one, targets in turn.asked}
            for turn in made
        ]

    return make


def held(question):
    return [option.value for option in question.options if Feature.HELD in option.features]


def changed(turn):
    return {name for name, (_, targets) in turn.items() if targets["operation"] == Output.SET}


@pytest.mark.parametrize("seed", range(4))
def test_a_slot_claims_a_fact_that_the_system_reports(examples, seed):
    turn = examples(seed, negative_slots=1)[2]
    _, targets = turn["fare"]
    assert (targets["claims"] == 1).any() and not targets["answered"] and not changed(turn)


def test_states_are_right_unless_mistakes_are_asked_for(examples):
    assert list(map(changed, examples())) == [{"origin"}, {"deck"}, set(), set(), set()]


@pytest.mark.parametrize("seed", range(4))
def test_a_mistake_is_one_that_its_turn_corrects(examples, seed):
    first, second, fact, refusal, read_back = examples(seed, mistake_rate=1, negative_slots=9)
    assert held(first["origin"][0]) in (["Mull"], ["Puffin"]) and changed(first) == {"origin"}
    assert held(second["deck"][0]) == ["lower"] and held(second["origin"][0]) == ["Oban"]
    assert not changed(fact) and not changed(refusal)
    right = {"origin": ["Oban"], "deck": ["upper"]}
    [wrong] = [name for name, value in right.items() if held(read_back[name][0]) != value]
    assert changed(read_back) == {wrong}
