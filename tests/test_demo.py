"""The Gradio demo, as two visitors use it."""

import runpy

import pytest
from conftest import ROOT
from playwright.sync_api import expect

SCHEMA = "domains: {restaurant: {slots: {food: {type: food, values: [Thai]}}}}"


@pytest.fixture(scope="module")
def address():
    demo = runpy.run_path(str(ROOT / "examples" / "demo" / "app.py"))["demo"]
    yield demo.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True)[1]
    demo.close()


def say(page, text):
    page.get_by_label("User").fill(text)
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_label("User")).to_have_value("")


def retrack(page, schema):
    page.get_by_label("Schema").fill(schema)
    page.get_by_role("button", name="Track with this schema").click()


def test_visitors_have_their_own_conversation_and_schema(new_page, address):
    one, other = new_page(), new_page()
    for page in (one, other):
        page.goto(address)
    say(one, "I'd like some Thai food in the north. <img src=x id=mine>")
    say(other, "I need a train to Ely.")
    expect(one.locator("#state")).to_contain_text("restaurant-area")
    expect(one.locator("#conversation")).to_contain_text("restaurant-food", ignore_case=True)
    expect(one.locator("#conversation")).to_contain_text("<img src=x id=mine>")
    assert one.locator("#mine").count() == 0

    retrack(one, SCHEMA.replace("type: food", "type: fod"))
    expect(one.get_by_label("Problem")).to_have_value(
        "The schema: slot 'restaurant-food': unknown type 'fod'; did you mean 'food'?"
    )
    retrack(one, SCHEMA)
    expect(one.locator("#state")).not_to_contain_text("restaurant-area")
    expect(one.locator("#state")).to_contain_text("Thai")
    one.get_by_role("button", name="Start again").click()
    expect(one.locator("#conversation")).not_to_contain_text("Thai")

    say(other, "On Friday.")
    expect(other.locator("#state")).to_contain_text("train-day")
    expect(other.locator("#state")).to_contain_text("train-destination")
    expect(other.locator("#conversation")).not_to_contain_text("Thai")
