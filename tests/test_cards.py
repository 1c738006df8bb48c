"""A card states what its run record shows, and claims nothing that the record cannot know."""

import json
import re
import shutil

import pytest
import toy
from conftest import ROOT
from huggingface_hub import ModelCard

from hf_dst.cards.card import model_card
from hf_dst.cards.record import read_record
from hf_dst.cards.summary import read_summary, write_summary
from hf_dst.corpora.identify import identify_corpus
from hf_dst.registry.methods import NAMED_MODELS, get_method
from hf_dst.sources import SOURCES, source_class
from hf_dst.training.recipe import load_recipe

BUNDLED = read_summary(NAMED_MODELS["bundled"])
PLAIN_RUN = {
    key: fact for key, fact in BUNDLED.items() if key not in ("corpus", "sgd_dialogues", "notes")
}
PLAIN_RUN |= {"recipe": load_recipe("streaming/cpu").model_dump(), "mixed_precision": "no"}
RECORDS = sorted(path.parent for path in ROOT.glob("model_cards/*/metrics.json"))


def card_text(**facts):
    return " ".join(model_card(PLAIN_RUN | {"name": "mine", **facts}).split())


@pytest.mark.parametrize("folder", RECORDS, ids=lambda folder: folder.name)
def test_a_committed_card_is_what_its_record_generates(folder):
    record, text = read_record(folder), (folder / "README.md").read_text(encoding="utf-8")
    assert text == model_card(record)
    card = ModelCard(text)
    assert card.data.base_model == record.get("base_model", record["recipe"]["encoder"])
    figures = {(r.dataset_config, r.metric_type): r.metric_value for r in card.data.eval_results}
    for name, result in record["results"].items():
        assert figures[name, "joint_goal_accuracy"] == round(result["joint_goal_accuracy"], 2)
    assert "## Limits" in card.text and "Budzianowski" in card.text


def test_the_bundled_weights_caveats_follow_them_into_every_card():
    committed = (ROOT / "model_cards/streaming/README.md").read_text(encoding="utf-8")
    pushed, tuned = model_card(BUNDLED | {"name": "copy"}), card_text(earlier=BUNDLED)
    assert all("no independent test" in card for card in (committed, pushed, tuned))
    assert "It trained in bf16" in pushed and "Stage 1 trained in bf16" in tuned
    assert "Stages 1 and 2 trained in bf16" in card_text(earlier=BUNDLED, mixed_precision="bf16")
    assert "bf16" not in card_text()


@pytest.mark.parametrize("setting", ["augment", "rides", "swap_values", "assign_values"])
def test_any_augmentation_is_named_as_a_source_of_labels(setting):
    plain, said = PLAIN_RUN["recipe"] | {"augment": 0}, "Each epoch rewrote some dialogues"
    assert said in card_text(recipe=plain | {setting: 0.5}) and said not in card_text(recipe=plain)


def test_only_a_known_corpus_vouches_for_the_known_values(dataset):
    vouched, warned = "the training split alone", "its known values include their labels"
    public, own = card_text(corpus=identify_corpus(dataset)), card_text(own_data=True)
    assert vouched in public and warned not in public
    assert warned in own and vouched not in own
    assert "MultiWOZ" not in own and "hotel" not in own


@pytest.mark.parametrize("difference", ["name", "slots"])
def test_another_dataset_folder_is_not_credited_as_multiwoz(
    difference, dataset, tiny, cli, tmp_path
):
    folder = shutil.copytree(dataset, tmp_path / "multiwoz_sp")
    assert identify_corpus(folder)["name"] == "multiwoz_sp"
    if difference == "name":
        manifest = json.loads((folder / "manifest.json").read_text())
        (folder / "manifest.json").write_text(json.dumps(manifest | {"name": "mine"}))
    else:
        (folder / "schema.json").write_text(json.dumps(toy.SCHEMA))
    cli("train", "sumbt/cpu", *tiny, "epochs=0.2", "--data", folder, "--out", tmp_path / "out")
    card = model_card(read_summary(tmp_path / "out") | {"name": "mine"})
    assert "multiwoz" not in card.lower() and "publisher's own dialogues" in card


@pytest.mark.parametrize(
    ("facts", "said", "unsaid"),
    [
        ({"comparison": {"kept_start": True}}, "starting model's, unchanged", "those of step"),
        ({"final_steps": 40}, "is not of the final weights", "model-index"),
        ({"comparison": {"validation": "training"}}, "were training dialogues", "were generated"),
        (
            {"train_dialogues": 0, "generated_dialogues": 9},
            "generated from the publisher's schema, with automatically derived labels",
            "own dialogues and labels",
        ),
    ],
)
def test_how_a_model_was_tuned(facts, said, unsaid):
    card = card_text(own_data=True, **facts)
    assert said in card and unsaid not in card


def test_a_card_beside_its_weights_loads_them(dataset, tiny, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("train", "sumbt/cpu", *tiny, "epochs=0.2", "--data", dataset, "--out", "cards/mine")
    cli("evaluate", "--model", "cards/mine", "--data", dataset, "--record", "cards/mine")
    card = ModelCard.load(tmp_path / "cards/mine/README.md")
    [usage] = re.findall(r"```python\n(.*?)```", card.text, re.DOTALL)
    names = {}
    exec(usage, names)
    assert (
        names["chat"].to_dict()["model"] == read_record(tmp_path / "cards/mine")["weights_sha256"]
    )


def test_a_model_trained_on_sources_is_recorded_on_other_schemas(
    encoder, cli, tmp_path, monkeypatch, capsys
):
    folder, record = tmp_path / "weights", tmp_path / "record"
    model = get_method("general").model_class.from_encoder(encoder(), toy.SCHEMA, screen_layers=1)
    model.save_pretrained(folder)
    credits = [vars(source_class(name).credit) for name in SOURCES]
    summary = {
        "weights_sha256": model.weights_digest(),
        "recipe": PLAIN_RUN["recipe"] | {"method": "general", "epochs": 2},
        "train_dialogues": 0,
        "sources": [{"dialogues": 100, "weight": 0.25, **credit} for credit in credits],
    }
    write_summary(folder, PLAIN_RUN | summary)
    monkeypatch.setitem(NAMED_MODELS, "general", folder)
    for domain in ("inns", "meals"):
        files = toy.write_folder(tmp_path / domain, {"schema.json": json.dumps(toy.SCHEMA)})
        data = toy.write_lines(files / "test.jsonl", toy.SPLITS["test"])
        flags = ("--data", data, "--schema", files / "schema.json", "--record", record)
        cli("evaluate", "--model", "general", *flags)

    assert list(read_record(record)["results"]) == ["inns-test", "meals-test"]
    card = ModelCard.load(record / "README.md")
    assert {result.dataset_name for result in card.data.eval_results} == {"inns-test", "meals-test"}
    for credit in credits:
        cells = (*(re.escape(credit[key]) for key in ("title", "authors", "license", "labels")), 50)
        assert re.search(r"\| {} +\| {} +\| {} +\| {} +\| {} ".format(*cells), card.text)
    assert re.search(r"\| Many Domains .*model-labelled", card.text)
    [usage] = re.findall(r"```python\n(.*?)```", card.text, re.DOTALL)
    names = {}
    exec(usage, names)
    assert names["chat"].to_dict()["turns"] == 1 and '"general", schema=schema' in usage
