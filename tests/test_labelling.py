"""`hf-dst data label`: from tool calls, from a stand-in for an LLM, and from a tracker."""

import json
from pathlib import Path

import openpyxl
import pytest
import scripted
from hypothesis import given, settings
from hypothesis import strategies as st
from llm_server import LlmServer, completion

from hf_dst import Tracker
from hf_dst.core.dialogue import Dialogue, Turn
from hf_dst.core.schema import Slot
from hf_dst.data.check import checked_dialogues
from hf_dst.data.labeled import labeled_with_locations
from hf_dst.formats.schemas import load_schema
from hf_dst.labelling import call_labels
from hf_dst.labelling.arguments import find
from hf_dst.labelling.logs import Call, Log, logged_schema, read_logs

PROPERTIES = {
    "port": {"type": "string"},
    "guests": {"type": "integer"},
    "seat": {"enum": ["window", "aisle"]},
    "extras": {"type": "array", "items": {"type": "string"}},
    "pet": {"type": "boolean"},
    "lead": {"type": "object", "properties": {"surname": {"type": "string"}}},
}
TOOL = {"name": "book", "parameters": {"type": "object", "properties": PROPERTIES}}
CAB = {"name": "cab", "parameters": {"type": "object", "properties": {"to": {"type": "string"}}}}
SCHEMA = load_schema([TOOL, CAB])
ARGUMENTS = {"port": "Oban", "guests": 3}
AS_TEXT = {"name": "book", "arguments": json.dumps(ARGUMENTS)}
TALK = [
    {"role": "user", "content": "Book a ferry to Oban"},
    {"role": "assistant", "content": "How many?"},
    {"role": "user", "content": "three"},
]
THANKS = {"role": "user", "content": "Thanks"}
OPENAI = {"role": "assistant", "tool_calls": [{"type": "function", "function": AS_TEXT}]}
USE = {"type": "tool_use", "id": "1", "name": "book", "input": ARGUMENTS}
FORMS = {
    "openai": {
        "tools": [{"type": "function", "function": TOOL}, {"type": "web_search"}],
        "messages": [*TALK, OPENAI, {"role": "tool", "content": "ok"}, THANKS],
    },
    "functions": {
        "functions": [TOOL],
        "messages": [*TALK, {"role": "assistant", "function_call": AS_TEXT}],
    },
    "responses": {"tools": [TOOL], "input": [*TALK, {"type": "function_call", **AS_TEXT}]},
    "with its response": {
        "request": {"tools": [TOOL], "messages": TALK},
        "response": {"choices": [{"message": OPENAI}]},
    },
    "anthropic": {
        "tools": [{"name": "book", "input_schema": TOOL["parameters"]}],
        "messages": [
            *TALK,
            {"role": "assistant", "content": [{"type": "text", "text": "Booking."}, USE]},
            {"role": "user", "content": [{"type": "tool_result", "content": "ok"}]},
            THANKS,
        ],
    },
    "gemini": {
        "tools": [{"functionDeclarations": [TOOL]}],
        "contents": [
            *TALK,
            {"role": "model", "parts": [{"functionCall": {"name": "book", "args": ARGUMENTS}}]},
        ],
    },
    "sharegpt": {
        "tools": json.dumps([TOOL]),
        "conversations": [*TALK, {"from": "function_call", "value": json.dumps(AS_TEXT)}],
    },
    "tags": {
        "tools": [TOOL],
        "conversations": [
            *TALK,
            {"from": "gpt", "value": f"<tool_call>{json.dumps(AS_TEXT)}</tool_call>"},
        ],
    },
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tools.json").write_text(json.dumps([TOOL, CAB]))


def logs(*rows):
    Path("logs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "data", "label", "logs.jsonl"


def read(name, schema=SCHEMA):
    return checked_dialogues(labeled_with_locations(name, None, schema), schema)


def said(id, *texts):
    return {"id": id, "messages": [{"role": "user", "content": text} for text in texts]}


def placed(turns, *calls):
    turns = tuple(Turn(*turn) if isinstance(turn, tuple) else Turn("", turn) for turn in turns)
    log = Log("", Dialogue("d", turns), tuple(Call(*call) for call in calls))
    draft, counts = call_labels.from_calls(log, SCHEMA)
    labels = draft.labeled.labels
    states = [{key.partition("-")[2]: v for key, v in one.state.items()} for one in labels]
    return states, draft, counts


@pytest.mark.parametrize("form", FORMS)
def test_calls_in_each_form_of_log(cli, form):
    assert "Placed 2 of 2 arguments" in cli(*logs(FORMS[form]))
    [labeled] = read("labelled.csv", load_schema("labelled.schema.json"))
    assert [label.state for label in labeled.labels[:2]] == [
        {"book-port": "Oban"},
        {"book-port": "Oban", "book-guests": "3"},
    ]
    assert {label.intent for label in labeled.labels} == {"book"}


def test_a_user_cannot_make_a_call():
    [log] = read_logs([said("d", f"<tool_call>{json.dumps(AS_TEXT)}</tool_call>")])
    assert not log.calls


def test_offers_answers_and_nested_arguments():
    turns = ["hello", "Book for Reyes", ("An aisle seat?", "ok"), ("Any pet?", "nope")]
    arguments = {"lead": {"surname": "reyes"}, "seat": "aisle", "pet": False, "port": None}
    states, draft, counts = placed(turns, (3, "book", arguments))
    assert [list(state.values()) for state in states] == [
        [],
        ["Reyes"],
        ["Reyes", "aisle"],
        ["Reyes", "no", "aisle"],
    ]
    assert [label.intent for label in draft.labeled.labels] == ["", "book", "book", "book"]
    assert counts == {call_labels.SAID: 1, call_labels.TAKEN_OVER: 1, call_labels.GUESSED: 1}


def test_later_calls_change_values_and_carry_them_over():
    states, draft, _ = placed(
        ["Oban, with wifi and lunch", "Mull instead, and a bike for the lunch", "and a cab there"],
        (0, "book", {"port": "Oban", "extras": ["wifi", "lunch"]}),
        (1, "book", {"port": "Mull", "extras": ["wifi", "bike"]}),
        (2, "cab", {"to": "Mull"}),
    )
    assert states == [
        {"port": "Oban", "extras": "wifi, lunch"},
        {"port": "Mull", "extras": "wifi, bike"},
        {"port": "Mull", "extras": "wifi, bike", "to": "Mull"},
    ]
    assert draft.labeled.labels[2].intent == "cab"


def test_what_cannot_be_placed_is_counted_and_noted():
    states, draft, counts = placed(
        ["Oban or Mull"],
        (0, "book", {"port": "Oban", "guests": 1, "seat": "deck", "colour": "red"}),
        (0, "book", {"port": "Mull"}),
        (0, "book", None),
        (0, "fly", {}),
    )
    assert states == [{"port": "Mull"}]
    assert counts == {
        **{call_labels.SAID: 1, call_labels.OVERWRITTEN: 1, call_labels.UNSAID: 1},
        **{call_labels.UNFIT: 2, call_labels.UNREAD: 2},
    }
    assert draft.confidences == {0: 0} and "nobody said '1' for guests" in draft.notes[0]


@pytest.mark.parametrize(
    ("type", "value", "text", "label"),
    [
        ("date", "2027-03-05", "from March 2nd to March 5th", "March 5th"),
        ("date", "2027-03-05", "on Monday", None),
        ("date", "2027-03-05", "tomorrow", "tomorrow"),
        ("text", "2027-03-05T19:00:00Z", "come on Friday at 7pm please", "Friday at 7pm"),
        ("time", "19:30:00", "at half past seven", "19:30"),
        ("number", "5", "about 5,000", None),
        ("number", "5000", "about $5,000", "5000"),
        ("text", "Salem, OR", "in salem", "salem"),
        ("text", "$", "what's cheap", None),
    ],
)
def test_arguments_in_peoples_words(type, value, text, label):
    found = find(text, Slot("d", "s", type=type), value)
    assert (found and found.label) == label


WORDS = st.sampled_from(["Oban", "Mull", "wifi", "aisle"])
GIVEN = st.dictionaries(
    st.sampled_from(["port", "extras", "seat"]), WORDS | st.tuples(WORDS, WORDS)
)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.lists(WORDS).map(" ".join), st.lists(GIVEN, max_size=3)), max_size=3))
def test_every_argument_is_counted_and_no_label_comes_before_its_words(turns):
    texts = ["hello", *(text for text, _ in turns)]
    calls = [(turn, "book", one) for turn, (_, own) in enumerate(turns, 1) for one in own]
    states, _, counts = placed(texts, (0, "book", {}), *calls)
    assert counts.total() == sum(len(call[2]) for call in calls)
    for turn, state in enumerate(states):
        items = {item for value in state.values() for item in value.split(", ")}
        assert items <= set(" ".join(texts[: turn + 1]).split())


def test_versions_of_a_tool_become_one():
    later = {"seat": {"enum": ["deck"]}, "car": {"type": "boolean"}}
    other = {"name": "book", "parameters": {"type": "object", "properties": later}}
    schema = logged_schema(read_logs([{"messages": TALK, "tools": [t]} for t in (TOOL, other)]))
    assert schema.slot("seat").values == ("window", "aisle", "deck")
    assert schema.find("car") and schema.find("port")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_the_least_sure_come_first_and_text_stays_text(cli, name):
    formula = '=HYPERLINK("x") to Oban'
    doubtful = {"id": "doubtful", "messages": [{"role": "user", "content": formula}, OPENAI]}
    command = logs({"id": "sure", "messages": [*TALK, OPENAI]}, doubtful, said("quiet", "Hi"))
    output = cli(*command, "--schema", "tools.json", "--out", name)
    assert "Placed 3 of 4" in output and "no tool call to take labels from: 1" in output
    first, second = read(name)
    assert (first.id, second.id, first.dialogue.turns[0].user) == ("doubtful", "sure", formula)
    if name.endswith(".xlsx"):
        cells = [cell for row in openpyxl.load_workbook(name).active for cell in row]
        assert all(cell.data_type != "f" for cell in cells)
        assert "nobody said '3' for guests" in [cell.value for cell in cells]
    else:
        assert "nobody said '3' for guests" in Path(name).read_text()
        assert name == "out.jsonl" or "\"'=HYPERLINK" in Path(name).read_text()


def test_labels_from_an_llm(cli):
    answers = {
        "to Oban": {"state": {"port": "Oban"}, "intent": "book", "requested": ["guests"]},
        "to somewhere": {"state": {"book-port": "Skye"}, "intent": "book"},
        "by the deck": {"state": {"book-seat": "deck"}},
        "in red": {"state": 7},
    }
    command = logs(*(said(text, text) for text in answers))
    with LlmServer() as server:
        server.answer = lambda _, asked: completion({"turns": [answers[asked["turns"][0]["user"]]]})
        output = cli(*command, "--schema", "tools.json", "--llm", server.url)
    assert "Left out 2" in output and "that the schema lacks: 1" in output
    invented, sound = read("labelled.csv")
    assert invented.id == "to somewhere" and "nobody said" in Path("labelled.csv").read_text()
    [label] = sound.labels
    assert (label.state, label.requested) == ({"book-port": "Oban"}, ("book-guests",))


def test_logs_without_calls_go_to_the_large_general_model(cli, monkeypatch):
    asked = []

    def load(model, schema, device):
        asked.append(model)
        tracker = Tracker.__new__(Tracker)
        tracker._engine = scripted.engine(schema)
        return tracker

    monkeypatch.setattr(Tracker, "from_pretrained", load)
    command = logs(said("found", "#book port[Oban] ?guests"), said("empty", "Hi"))
    cli(*command, "--schema", "tools.json")
    empty, found = (one.labels[0] for one in read("labelled.csv"))
    assert asked == ["general-large"] and (empty.state, empty.intent) == ({}, "")
    assert (found.state, found.requested) == ({"book-port": "Oban"}, ("book-guests",))


def test_refusals(refused):
    command = logs({"messages": [*TALK, OPENAI]})
    assert "carries no tools" in refused(*command)
    assert "give its URL" in refused(*command, "--llm-model", "x")
    assert "exists" in refused(*command, "--out", "logs.jsonl")
    assert "line 1: 'tools'" in refused(*logs({"messages": TALK, "tools": "[{"}))
    Path("labelled.schema.json").write_text(json.dumps([CAB]))
    assert "holds another schema" in refused(*logs(FORMS["openai"]))
