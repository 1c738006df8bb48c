"""The HTML report, as a browser shows it."""

import pytest
from playwright.sync_api import expect

from hf_dst import score
from hf_dst.core.parsing import parse_labeled
from hf_dst.core.prediction import Change, Evidence, Prediction
from hf_dst.report.page.content import content
from hf_dst.report.page.html import write_page

MARKUP = '</script><img src=x onerror="document.title=1"><!-- $script'
LABELS = [{"p-size": "large"}, {"p-size": "large", "p-kind": "ham"}, {"p-kind": "ham"}]


def tracked(name):
    """A wrong value that lasts two turns and then is spurious, and a value missed for two."""
    said = ["🍕 not small", "ham", name]
    turns = [{"user": user, "state": state} for user, state in zip(said, LABELS, strict=True)]
    change = Change("p-size", "small", 0.9, Evidence(0, "user", 6, 11, "small"))
    predictions = [Prediction(name, n, {"p-size": "small"}, [change] * (n == 0)) for n in range(3)]
    return parse_labeled({"id": name, "turns": turns}), predictions


@pytest.fixture
def show(page, tmp_path):
    def show(*names):
        labeled, predictions = zip(*map(tracked, names), strict=True)
        right = parse_labeled({"id": "right", "turns": [{"user": "Hello", "state": {}}]})
        labeled = [*labeled, right]
        predictions = [*(p for one in predictions for p in one), Prediction("right", 0, {}, [])]
        scores = score(predictions, labeled, resamples=20)
        write_page(tmp_path / "r.html", content(names[0], labeled, predictions, scores, None))
        page.goto((tmp_path / "r.html").as_uri())

    return show


def rows(page, table):
    return [text.split("\t") for text in page.locator(f"#{table} tr").all_inner_texts()[1:]]


def test_counts_evidence_and_where_errors_begin(page, show):
    show("a")
    name, figure, baseline = rows(page, "scores")[0]
    assert (name, figure[:7], baseline) == ("joint goal accuracy", "25.00 (", "25.00")
    assert rows(page, "slots") == [["p-size", "0", "1", "1", "3"], ["p-kind", "1", "0", "0", "2"]]
    assert ["p-size", "large", "small", "1"] in rows(page, "confusions")
    expect(page.locator("#plot circle")).to_have_count(1)
    expect(page.locator("mark")).to_have_text(["small"])
    expect(page.locator(".begins")).to_have_count(3)
    page.locator("#slots tr", has_text="p-kind").get_by_role("button").first.click()
    expect(page.locator(".begins .user")).to_have_text(["ham"])
    expect(page.locator(".error")).to_have_text(["missed: p-kind should be ham"])
    page.select_option("#kind", "spurious")
    expect(page.locator("#count")).to_have_text("0 of 2 dialogues")
    page.select_option("#slot", "")
    page.select_option("#kind", "all")
    expect(page.locator("article h3")).to_have_text(["a", "right"])


def test_users_text_stays_text_and_nothing_is_fetched(page, show):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    show(MARKUP)
    assert page.title() == page.inner_text("h1") == page.inner_text("article h3") == MARKUP
    assert (page.locator("img").count(), len(asked)) == (0, 1)


def test_a_thousand_dialogues_are_drawn_a_page_at_a_time(page, show):
    show(*(f"d{number}" for number in range(1000)))
    expect(page.locator("#count")).to_have_text("1000 of 1001 dialogues")
    expect(page.locator("article")).to_have_count(20)
    page.click("#more")
    expect(page.locator("article")).to_have_count(40)
    page.fill("#search", "D999")
    expect(page.locator("article h3")).to_have_text(["d999"])
    expect(page.locator("#more")).to_be_hidden()


def test_the_command(page, cli, refused, trained, dataset, tmp_path):
    flags = ("--model", trained, "--data", dataset, "--split", "train")
    cli("report", *flags, "--out", tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert rows(page, "scores")[0][1] == "100.00 (100.00 to 100.00)"
    expect(page.locator("#count")).to_have_text("24 of 24 dialogues")
    assert "not a plain file" in refused("report", *flags, "--out", tmp_path)
