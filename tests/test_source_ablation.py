"""The ablation of the general model's sources: what each run trains on, and the published table."""

import pytest
from conftest import ROOT

from hf_dst.research.experiments.any_schema import ablation
from hf_dst.research.experiments.any_schema.tables import ablation_table
from hf_dst.sources.written import WrittenSource
from hf_dst.training.recipe import load_recipe

TEXT = """domains: {cafe: {slots: {size: {values: [small, large], closed: true}}}}
---
U: a [small](size) one, NAME
S: Sure?
U: no, [large](size)
"""


@pytest.fixture
def corpus(tmp_path):
    """Enough files for one to be held out."""
    (folder := tmp_path / "corpus").mkdir()
    for name in (f"cafe{number}" for number in range(30)):
        (folder / f"{name}.txt").write_text(TEXT.replace("NAME", name))
    return folder


@pytest.mark.parametrize("turns", [1, 2, 7])
def test_dialogues_are_drawn_until_they_have_enough_turns(corpus, turns):
    drawn = ablation.draw_turns(WrittenSource(corpus), turns, "seed")
    assert turns <= sum(len(labeled.labels) for _, labeled in drawn) < turns + 2


def test_runs_share_their_start_and_differ_in_what_they_add(
    corpus, encoder, tiny_general, tmp_path, monkeypatch
):
    sources = {name: {"path": str(corpus)} for name in ("written", "simulated")}
    settings = {"encoder": str(encoder()), "model": {"screen_layers": 1}, "sources": sources}
    recipe = load_recipe("general/small", **settings)
    study = ablation.Ablation(recipe, tmp_path / "work", 6, 4, str(tiny_general))
    train, trained = study._train, []

    def noted(samples, start=None):
        samples = list(samples)
        trained.append([labeled for _, labeled in samples])
        return train(samples, start)

    monkeypatch.setattr(study, "_train", noted)
    records = [study.measure(run) for run in (ablation.CONTROL, "simulated", ablation.TEACHER)]
    start, control, simulated, taught = trained
    assert len(start) == 3 and control[:2] == simulated[:2] == taught[:2]
    assert all("simulated" in labeled.id for labeled in simulated[2:])
    assert [one.dialogue for one in taught] == [one.dialogue for one in control]
    assert taught[2:] != control[2:]
    assert [bool(record["teacher"]) for record in records] == [False, False, True]
    assert records[0]["scores"]["written"]["turns"] > 0


def test_the_manual_shows_a_record_for_every_source():
    runs = ablation.runs_of(load_recipe("general/small"))
    table = ablation_table(ROOT / "model_cards/experiments/source-ablation", runs)
    assert table in (ROOT / "docs/general.md").read_text(encoding="utf-8")
    assert all(f"| {run} " in table for run in runs)
