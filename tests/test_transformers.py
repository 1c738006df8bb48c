"""What users of transformers expect of any model: dtypes, shards, tokens, pipelines, encoders."""

import json
import os
import shutil

import pytest
import torch
import toy
import transformers
from conftest import restless, training_inputs
from hub import Handler
from safetensors.torch import load_file
from transformers import AutoModel, pipeline

from hf_dst import DSTError, Normalizer, Tracker
from hf_dst.registry.methods import NAMED_MODELS, get_method, registered_methods

TASK = "dialogue-state-tracking"
ROWS = toy.SPLITS["test"]
PIZZA = {"domains": {"pizza": {"slots": {"size": {"values": ["small", "large"]}}}}}
OPTIONS = {
    "sumbt": {"gru_size": 16, "whiten_labels": True, "variant": "triple-attention"},
    "savn": {"window": 2},
    "streaming": {"head_size": 24, "word_cues": True},
    "general": {"frozen_layers": 1, "screen_layers": 0, "change_threshold": 0.0},
    "normalizer": {},
}
LORA = {"lora_rank": 2, "store_difference": True}


def create(method, encoder, **options):
    torch.manual_seed(0)
    model_class = get_method(method).model_class
    return restless(model_class.from_encoder(encoder, toy.SCHEMA, **OPTIONS[method] | options))


def first_outputs(model, monkeypatch):
    """The numbers of each backend call, as a model tracks or normalises something."""
    is_tracker = model.config.model_type != "normalizer"
    user = Tracker(model) if is_tracker else Normalizer(model)
    backend, calls = (user._engine.backend if is_tracker else user._backend), []
    run = backend.run
    monkeypatch.setattr(backend, "run", lambda *given: calls.append(run(*given)) or calls[-1])
    user.track(ROWS) if is_tracker else user("hotel-area", "the north")
    assert all((array == array).all() for call in calls for array in call.values())  # no NaN
    return {name: array for name, array in calls[0].items() if array.dtype.kind == "f"}


@pytest.mark.parametrize(
    ("method", "more"), [*((name, {}) for name in registered_methods()), ("general", LORA)]
)
def test_half_precision(method, more, encoder, tmp_path, monkeypatch):
    model = create(method, encoder(), **more)
    if method == "savn":
        model.attach(create("normalizer", encoder()))
    model.save_pretrained(tmp_path)
    exact = first_outputs(model, monkeypatch)
    for dtype, tolerance in ((torch.float16, 0.05), (torch.bfloat16, 0.3)):
        half = AutoModel.from_pretrained(tmp_path, dtype=dtype)
        assert {weight.dtype for weight in half.parameters()} == {dtype}
        for name, array in first_outputs(half, monkeypatch).items():
            assert abs(array - exact[name]).mean() < tolerance / 5, name
    half.save_pretrained(tmp_path)
    assert AutoModel.from_pretrained(tmp_path).dtype == torch.bfloat16
    assert type(model).to_train(str(tmp_path)).dtype == torch.float32


@pytest.mark.parametrize("method", registered_methods())
def test_a_difference_holds_nothing_of_the_public_encoder(method, encoder, tmp_path):
    options = {"frozen_layers": 1, "store_difference": True}
    model = create(method, encoder(), **options)
    if method == "savn":
        model.attach(create("normalizer", encoder(), **options))
    for name, weight in model.named_parameters():
        weight.data += 0.01 * (".layer.1." in name and "label_encoder" not in name)
    model.save_pretrained(tmp_path)
    stored = [name for name in load_file(tmp_path / "model.safetensors") if "encoder." in name]
    assert stored and all(".layer.1." in name and "label_encoder" not in name for name in stored)
    assert AutoModel.from_pretrained(tmp_path).weights_digest() == model.weights_digest()


def test_a_difference_keeps_what_is_not_its_encoders(encoder, tmp_path):
    """A normaliser may have other weights, and so may a copy that `base_encoder` does not list."""
    options = {"frozen_layers": 1, "store_difference": True}
    savn, sumbt = create("savn", encoder(), **options), create("sumbt", encoder(), **options)
    savn.attach(create("normalizer", encoder(), **options))
    savn.attach(create("normalizer", encoder(), frozen_layers=1))
    del sumbt.config.base_encoder["copies"]
    for model, part in ((savn, savn.normalizer), (sumbt, sumbt.label_encoder)):
        next(part.parameters()).data += 1
        model.save_pretrained(tmp_path)
        assert AutoModel.from_pretrained(tmp_path).weights_digest() == model.weights_digest()


def test_a_difference_loads_from_a_cache_with_no_request(encoder, tmp_path, monkeypatch):
    model, commit = create("general", encoder(), **LORA), "a" * 40
    shutil.copytree(encoder(), tmp_path / "cache/models--org--encoder/snapshots" / commit)
    model.config.base_encoder |= {"name": "org/encoder", "revision": commit}
    model.save_pretrained(tmp_path / "model")
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("used the network"))
    offline = {"cache_dir": tmp_path / "cache", "local_files_only": True}
    loaded = AutoModel.from_pretrained(tmp_path / "model", **offline)
    assert loaded.weights_digest() == model.weights_digest()


def test_a_save_replaces_the_last_however_it_was_sharded(encoder, tmp_path):
    for seed, size in enumerate(["1GB", "20KB", "60KB", "1GB"]):
        model = create("savn", encoder())
        torch.nn.init.constant_(model.norm.bias, seed)
        model.save_pretrained(tmp_path, max_shard_size=size)
        assert Tracker.from_pretrained(tmp_path).fingerprint == Tracker(model).fingerprint
        shards = {path.stem.rpartition("-of-")[2] for path in tmp_path.glob("*.safetensors")}
        assert len(shards) == 1
    assert [path.name for path in tmp_path.glob("model*")] == ["model.safetensors"]


@pytest.mark.parametrize("size", ["1GB", "20KB"])
def test_weights_get_ordinary_permissions(size, encoder, tmp_path):
    create("savn", encoder()).save_pretrained(tmp_path, max_shard_size=size)
    (tmp_path / "ordinary").touch()
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1


def test_a_save_spares_a_schema_of_the_user(encoder, tmp_path):
    toy.write_folder(tmp_path, {"schema.json": json.dumps(PIZZA)})
    with pytest.raises(DSTError, match=r"schema\.json: is not a checkpoint's"):
        create("savn", encoder()).save_pretrained(tmp_path)
    assert os.listdir(tmp_path) == ["schema.json"]


def test_shards_are_pushed_and_no_token_is_sent_when_asked(hub, encoder, monkeypatch):
    model = create("streaming", encoder())
    with pytest.raises(DSTError, match="did you mean 'max_shard_size'"):
        model.push_to_hub("org/shards", shard_size="20KB")
    model.push_to_hub("org/shards")
    model.push_to_hub("org/shards", max_shard_size="50KB")
    files = hub.files("org/shards")
    assert "model.safetensors.index.json" in files and "model.safetensors" not in files
    sent, send = [], Handler.send

    def record(self, *reply):
        sent.append((self.path, self.headers.get("Authorization")))
        send(self, *reply)

    monkeypatch.setattr(Handler, "send", record)
    loaded = Tracker.from_pretrained("org/shards", token=False)
    assert loaded.fingerprint == Tracker(model).fingerprint
    AutoModel.from_pretrained("org/shards", token=False)
    assert sent and not [path for path, token in sent if token]


def test_a_pipeline_is_saved_and_pushed_with_its_schema(hub, encoder, tmp_path):
    model = create("streaming", encoder())
    track = pipeline(TASK, model, schema=PIZZA)
    track.save_pretrained(tmp_path)
    track.push_to_hub("org/piped")
    assert not list(tmp_path.glob("*.py")) and "hotel-area" in model.schema.keys
    for name in (str(tmp_path), "org/piped"):
        again = pipeline(TASK, name, trust_remote_code=False)
        assert again.tracker.schema.keys == ["pizza-size"] and again(ROWS) == track(ROWS)


def test_a_pipeline_chooses_its_default_model_by_the_schema(encoder, tmp_path, monkeypatch):
    create("general", encoder()).save_pretrained(tmp_path)
    monkeypatch.setitem(NAMED_MODELS, "general", tmp_path)
    assert pipeline(TASK)("A cheap hotel.")[0]["state"] == {"hotel-pricerange": "cheap"}
    assert pipeline(TASK, schema=PIZZA).model.config.model_type == "general"
    named = pipeline(TASK, str(NAMED_MODELS["bundled"]), schema=PIZZA)
    assert named.model.config.model_type == "streaming"


def other_encoder(folder, bert, family, **sizes):
    """A tiny encoder of another architecture, with the tokenizer of the tiny BERT."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    tokenizer.save_pretrained(folder)
    sizes |= {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **sizes)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("family", ["albert", "electra"])
def test_encoders_with_narrow_embeddings(family, encoder, tmp_path):
    narrow = other_encoder(tmp_path, encoder(), family, embedding_size=8, intermediate_size=32)
    for method in ("sumbt", "savn", "streaming"):
        model = create(method, narrow, frozen_layers=int(family == "electra"))
        schema, batch = training_inputs(model)
        model.train()(schema, **batch)["loss"].backward()
        assert any(w.grad is not None and w.grad.any() for w in model.encoder.parameters())
        model.save_pretrained(tmp_path / method)
        assert Tracker.from_pretrained(tmp_path / method).track(ROWS) == Tracker(model).track(ROWS)
    with pytest.raises(DSTError, match="use another"):
        create("general", narrow)


def test_encoders_that_do_not_fit_are_refused(encoder, tmp_path):
    albert = other_encoder(tmp_path / "albert", encoder(), "albert", intermediate_size=32)
    with pytest.raises(DSTError, match="set frozen_layers and lora_rank to 0"):
        create("savn", albert, frozen_layers=1)
    with pytest.raises(DSTError, match="is not a BERT-like encoder"):
        create("savn", other_encoder(tmp_path / "t5", encoder(), "t5", d_ff=8, d_kv=4))


@pytest.mark.parametrize("method", ["sumbt", "savn", "streaming"])
def test_what_a_model_cannot_track_is_refused(method, encoder):
    model = create(method, encoder())
    with pytest.raises(DSTError, match=f"no slots to fill, and a {method} model reads no intents"):
        Tracker(model, {"domains": {"help": {"intents": {"greet": {}}}}})
    chat = Tracker(model).start()
    with pytest.raises(DSTError, match=r"'食食.* has 3[\d,]+ tokens, over the limit of 24,000"):
        chat.step("食" * 30_000)
    assert chat.step("some thai food").turn == 0


@pytest.mark.parametrize("method", ["sumbt", "savn", "streaming"])
def test_smaller_groups_give_the_same_states(method, encoder, monkeypatch):
    model = create(method, encoder())
    expected = [[turn.state for turn in one] for one in Tracker(model).track(ROWS)]
    monkeypatch.setattr("hf_dst.models.tokens.MAX_TOKEN_SLOT_PAIRS", 60)
    monkeypatch.setattr("hf_dst.models.savn.modeling.MAX_TOKEN_SLOT_PAIRS", 1)
    monkeypatch.setattr("hf_dst.models.streaming.modeling._SLOTS_AT_ONCE", 1)
    assert [[turn.state for turn in one] for one in Tracker(model).track(ROWS)] == expected
