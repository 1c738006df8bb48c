import copy
import json
import random
import zipfile

import pytest

from hf_dst import DSTError
from hf_dst.core.dialogue import NO_INTENT
from hf_dst.core.state import updates
from hf_dst.corpora.sgd import Frame, read_sgd
from hf_dst.sources import open_source
from hf_dst.sources.held_out import is_held_out


def archive(path, files):
    with zipfile.ZipFile(path, "w") as out:
        for name, content in files.items():
            out.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return path


def lines(*rows):
    return "\n".join(map(json.dumps, rows))


def check(schema, labeled):
    """What training relies on, whatever the source."""
    before = {}
    assert labeled.labels and len(labeled.labels) == len(labeled.dialogue.turns)
    for number, label in enumerate(labeled.labels):
        assert {span.slot for span in label.spans} == updates(before, label.state).keys()
        assert {one.slot for one in label.spans} <= set(schema.keys)
        assert {one.slot for one in label.offers} <= {slot.key for slot in schema.requestable}
        assert label.intent in (None, NO_INTENT, *(intent.key for intent in schema.intents))
        assert all(map(schema.find_requestable, label.requested or ()))
        for one in label.spans + label.offers:
            if at := one.evidence:
                text = getattr(labeled.dialogue.turns[at.turn], at.speaker)
                assert at.turn <= number and text[at.start : at.end] == at.text
            else:
                slot = schema.slot(one.slot)
                assert slot.closed or slot.type == "boolean" or one.value in (None, "dontcare")
        before = label.state
    return schema, labeled


def samples(source, index=0, count=40):
    return [check(*source.sample(index, random.Random(seed))) for seed in range(count)]


def said(supports):
    return [
        (one.slot.partition("-")[2], one.value, one.evidence and one.evidence.text)
        for one in supports
    ]


def service(name, intent, slots):
    listed = [
        {"name": slot, "is_categorical": bool(values), "possible_values": values}
        for slot, values in slots.items()
    ]
    taken = [slot for slot in slots if slot != "fare"]
    return {
        "service_name": name,
        "slots": listed,
        "intents": [{"name": intent, "required_slots": taken}],
    }


def frame(name, text="", spans=(), told=(), intent=None, asked=(), **values):
    marked = [
        {"slot": slot, "start": text.index(words), "exclusive_end": text.index(words) + len(words)}
        for slot, words in spans
    ]
    acts = [{"act": "INFORM", "slot": slot, "values": [value]} for slot, value in told]
    state = {"active_intent": intent, "requested_slots": list(asked), "slot_values": values}
    return {"service": name, "slots": marked, "actions": acts} | (
        {"state": state} if intent else {}
    )


@pytest.fixture
def sgd(tmp_path):
    services = [
        service("Ferry_1", "Sail", {"port": [], "boat": [], "seats": ["1", "2"], "fare": []}),
        service("Cab_1", "Ride", {"to": []}),
        service("Banks_1", "Pay", {"to": []}),
    ]
    texts = ["Two seats to Oban", "The Puffin has 2 seats to Oban Pier.", "Yes. How much?", "$9."]
    first = {"port": ["Oban"], "seats": ["2"]}
    later = {"port": ["Oban Pier", "Oban"], "seats": ["2"], "boat": ["Puffin"]}
    frames = [
        [frame("Ferry_1", texts[0], [("port", "Oban")], [("seats", "2")], "Sail", **first)],
        [frame("Ferry_1", texts[1], [("boat", "Puffin")], [("seats", "2")])],
        [frame("Ferry_1", intent="Sail", asked=["fare"], **later)],
        [frame("Ferry_1", texts[3], [("fare", "$9")])],
        [frame("Ferry_1", intent="Sail", **later), frame("Cab_1", intent="Ride", to=["Oban"])],
    ]
    turns = [
        {"speaker": "SYSTEM" if number % 2 else "USER", "utterance": text, "frames": own}
        for number, (text, own) in enumerate(zip([*texts, "A cab there"], frames, strict=True))
    ]
    rows = [
        {"dialogue_id": "1", "services": ["Ferry_1", "Cab_1"], "turns": turns},
        {"dialogue_id": "2", "services": ["Banks_1"], "turns": []},
    ]
    reworded = copy.deepcopy(services)
    reworded[1] = service("Cab_11", "Hail", {"destination": []})
    for folder in ("sgd", "more"):
        (tmp_path / folder).mkdir()
    archive(tmp_path / "more" / "sgd-x.zip", {"sgd_x/v1/train/schema.json": reworded})
    files = {"train/schema.json": services, "train/dialogues_001.json": rows}
    files |= {"dev/schema.json": services, "dev/dialogues_001.json": rows[:1]}
    return archive(tmp_path / "sgd" / "sgd.zip", files).parent


def test_sgd_has_spans_offers_and_rewordings_and_no_banks(sgd):
    source = open_source("sgd", sgd)
    assert len(source) == 1
    drawn = [labeled.labels for _, labeled in samples(source)]
    first, second, _ = drawn[0]
    assert said(first.spans) == [("port", "Oban", "Oban"), ("seats", "2", "Two")]
    assert said(second.offers) == [("boat", "Puffin", "Puffin"), ("seats", "2", "2")]
    assert said(second.spans) == [("boat", "Puffin", "Puffin")]
    assert (second.intent, second.requested) == ("Ferry_1-Sail", ("Ferry_1-fare",))
    endings = {(last.intent, *said(last.spans), last.spans[0].evidence.turn) for *_, last in drawn}
    assert endings == {
        ("Cab_1-Ride", ("to", "Oban", "Oban"), 0),
        ("Cab_11-Hail", ("destination", "Oban", "Oban"), 0),
    }


def test_a_split_of_sgd_has_each_frame_s_intent_and_requests(sgd):
    split = read_sgd(sgd, "dev")
    labels = split.dialogues[0].labels
    assert [label.intent for label in labels] == ["Ferry_1-Sail", "Ferry_1-Sail", "Cab_1-Ride"]
    assert [label.requested for label in labels] == [(), ("Ferry_1-fare",), ()]
    assert split.frames["1"][2] == (
        Frame("Ferry_1", "Ferry_1-Sail", ()),
        Frame("Cab_1", "Cab_1-Ride", ()),
    )


def test_multiwoz_has_few_known_values(dataset):
    source = open_source("multiwoz", dataset)
    for index in range(len(source)):
        [(schema, _)] = samples(source, index, 1)
        assert all(slot.closed or len(slot.values) <= 3 for slot in schema.slots)


def test_seal_tools_keeps_supported_single_calls_among_other_tools(tmp_path):
    def tool(name, about, **types):
        parameters = {key: {"type": kind} for key, kind in types.items()}
        row = {"api_name": name, "api_description": about, "field": "Farming/Any"}
        return row | {"parameters": parameters, "required": []}

    def request(query, name="sowField", calls=1, **arguments):
        return {
            "id": query,
            "query": query,
            "calling": [{"api": name, "parameters": arguments}] * calls,
        }

    tools = [
        tool("sowField", "Sow a crop", crop="str", acres="int", day="str"),
        tool("sowFields", "Sow crops"),
        tool("milkCows", "Milk the herd"),
        tool("trackParcel", "Find it", code="str"),
    ]
    good = request("Sow 1,200 acres of Rye on May 3rd", crop="rye", acres=1200, day="2024-05-03")
    bad = [
        request("Sow it", crop="rye"),
        request("Sow rye twice", calls=2, crop="rye"),
        request("Sow 04:30", crop="04:30"),
        request("Where is X1?", "trackParcel", code="X1"),
    ]
    files = {"tool.jsonl": lines(*tools), "dev.jsonl": lines(good), "test_a.jsonl": lines(*bad)}
    source = open_source("seal-tools", archive(tmp_path / "seal.zip", files))
    assert len(source) == 1
    found = {
        (*sorted(schema.domains), labeled.labels[0].intent, *said(labeled.labels[0].spans))
        for schema, labeled in samples(source)
    }
    values = ("acres", "1200", "1,200"), ("crop", "Rye", "Rye"), ("day", "May 3rd", "May 3rd")
    assert found == {("milkCows", "sowField", "sowField", *values), ("milkCows", NO_INTENT)}


def test_acebench_has_lists_nested_arguments_and_irrelevant_requests(tmp_path):
    bed = {"properties": {"plants": {"type": "array"}, "watered": {"type": "boolean"}}}
    tools = [{"name": "plant", "description": "", "parameters": {"properties": {"bed": bed}}}]
    question = "user: Plant a bed and water it.\nsystem: With what?\nuser: Mint and thyme.\n"
    call = {"plant": {"bed": {"plants": ["thyme", "Mint"], "watered": True}}}
    rows = [
        {"id": "normal_atom_list_0", "question": question, "function": tools},
        {"id": "special_irrelevant_0", "question": "user: Sing to me.", "function": tools},
        {"id": "special_irrelevant_1", "question": "user: 你好", "function": tools},
    ]
    answer = {"id": rows[0]["id"], "ground_truth": call}
    files = {"data_all.json": lines(*rows), "possible_answer/data_all.json": lines(answer)}
    source = open_source("acebench", archive(tmp_path / "ace.zip", files))
    assert len(source) == 2
    first, second = samples(source)[0][1].labels
    assert said(first.spans) == [("bed_watered", "yes", None)]
    assert second.state["plant-bed_plants"] == "Mint, thyme"
    assert {labeled.labels[0].intent for _, labeled in samples(source, 1)} == {NO_INTENT}


def test_restaurants8k_gets_a_question_and_a_bare_number(tmp_path):
    label = {"slot": "people", "valueSpan": {"startIndex": 7, "endIndex": 17}}
    asked = {"context": {"requestedSlots": ["people"]}, "labels": [label]}
    rows = [{"userInput": {"text": "We are six people"}, **asked}, {"userInput": {"text": "20"}}]
    (tmp_path / "train_0.json").write_text(json.dumps(rows))
    source = open_source("restaurants8k", tmp_path)
    assert len(source) == 1
    for schema, labeled in samples(source):
        [span] = labeled.labels[0].spans
        assert (schema.slot(span.slot).type, span.value, span.evidence.text) == (
            "number",
            "6",
            "six",
        )
        assert "how " in labeled.dialogue.turns[0].system.lower()


def test_hwu64_has_intents_and_both_wordings(tmp_path):
    rows = [
        "scenario;intent;answer_annotation;answer_from_user",
        "alarm;set;wake me at [time : noon] pls;Wake me at Noon, please.",
        "takeaway;order;get me a [food_type : pizza];Get me a pizza",
        "transport;taxi;a cab to [place_name : oban];",
        "weather;query;is it wet;",
    ]
    source = open_source("hwu64", archive(tmp_path / "a.zip", {"trainset/a.csv": "\n".join(rows)}))
    assert len(source) == 3
    found = {
        ("alarm" in schema.domains, labeled.labels[0].intent, *labeled.labels[0].state.values())
        for schema, labeled in samples(source)
    }
    assert found == {(True, "alarm-set", "noon"), (True, "alarm-set", "Noon"), (False, NO_INTENT)}


def test_hr_multiwoz_keeps_clear_slots_and_no_reserved_domain(tmp_path):
    texts = ["HR Assistant: Where and why?", "Employee: It was in the yard. I fell."]
    row = {"utterance": texts, "state": [{"place": "in the yard", "cause": "I fell"}]}
    rows = lines(row | {"service": ["accident"]}, row | {"service": ["training_request"]})
    files = {"sgd_dataset.jsonl": rows, "template.json": {"accident": {"place": ["Where?"]}}}
    source = open_source("hr-multiwoz", archive(tmp_path / "hr.zip", files))
    [(schema, labeled)] = samples(source, count=1)
    assert (len(source), schema.keys) == (1, ["accident-place"])
    assert labeled.labels[0].state == {"accident-place": "yard"}


def test_held_out_topics_are_found_in_names_and_as_whole_words():
    assert all(map(is_held_out, ("trackParcel", "book_meeting_room", "Two PIZZAS", "Banks_1")))
    assert not any(map(is_held_out, ("skin care", "blueprint", "a meeting", "embankment")))


def test_a_wrong_name_or_path_is_refused(tmp_path):
    with pytest.raises(DSTError, match="did you mean 'hwu64'"):
        open_source("hwu", tmp_path)
    with pytest.raises(DSTError, match=r"has no tool\.jsonl; give Seal-Tools"):
        open_source("seal-tools", tmp_path)
    (tmp_path / "train_0.json").write_text("[{}]")
    with pytest.raises(DSTError, match="a row lacks 'userInput'"):
        open_source("restaurants8k", tmp_path)


@pytest.mark.parametrize(
    "name", ["seal-tools", "acebench", "restaurants8k", "hwu64", "hr-multiwoz"]
)
def test_the_published_archives(corpora, name):
    if not (path := corpora / "more" / f"{name}.zip").exists():
        pytest.skip(f"needs more/{name}.zip among the corpora")
    source, rng = open_source(name, path), random.Random(0)
    for index in rng.sample(range(len(source)), 200):
        schema, labeled = check(*source.sample(index, rng))
        assert not is_held_out(*schema.domains, *(turn.user for turn in labeled.dialogue.turns))
