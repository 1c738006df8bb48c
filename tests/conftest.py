import os
import shutil
import socket
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from hub import TOKEN, Hub

# Before any Hugging Face import: tests reach only their own Hub, and leave the user's caches alone.
_HOME, _HUB = tempfile.TemporaryDirectory(), Hub()
os.environ.update(HF_HOME=_HOME.name, HF_ENDPOINT=_HUB.url, HF_TOKEN=TOKEN, HF_HUB_DISABLE_XET="1")
os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_DISABLE_TELEMETRY="1")
os.environ.update(HF_UPDATE_DOWNLOAD_COUNTS="0", GRADIO_ANALYTICS_ENABLED="0", OMP_NUM_THREADS="1")

import pytest
import torch
import toy
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from hf_dst import Tracker
from hf_dst.cli.main import main
from hf_dst.core.files import read_settings
from hf_dst.corpora.multiwoz.builder import build_multiwoz
from hf_dst.formats.dialogues import parse_labeled
from hf_dst.models.general.layout import Output
from hf_dst.models.general.modeling import GeneralModel
from hf_dst.spans.derive import with_spans
from hf_dst.tracking.backends import load_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
PAPER_CHECKPOINTS = sorted(path.parent for path in ROOT.glob("model_cards/*/model.safetensors"))


def launch(command, processes):
    """Run an example with `accelerate launch` on the CPU, and return its standard output."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    flags = ["--multi_gpu", "--num_processes", str(processes)] if processes > 1 else []
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--main_process_port", port]
    done = subprocess.run(
        [*launcher, *flags, ROOT / "examples" / command[0], *command[1:]],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def load_shipped(folder):
    """Load a committed checkpoint. One that is stored as a difference needs its encoder cached."""
    encoder = read_settings(Path(folder) / "config.json").get("base_encoder")
    cache_dir = os.environ.get("HF_DST_ENCODERS")
    if encoder and not cache_dir:
        pytest.skip(f"needs {encoder['name']}: set HF_DST_ENCODERS to a Hub cache that has it")
    return load_model(str(folder), "cpu", cache_dir=cache_dir, local_files_only=True)


def training_inputs(model, split="test"):
    """The encoded schema, and a split of the toy corpus as one batch."""
    processor = model.processor()
    labeled = [with_spans(parse_labeled(row), model.schema) for row in toy.SPLITS[split]]
    examples = [example for item in labeled for example in processor.examples(item)]
    with torch.no_grad():
        schema = model.eval().encode_schema(**model.tensors(processor.schema_inputs()))
    return schema, model.tensors(processor.collate(examples))


@torch.no_grad()
def restless(model):
    """A new streaming model keeps every slot as it is; this one tries each operation at random."""
    if model.config.model_type == "streaming":
        model.decider.outputs.bias.zero_()
        model.decider.outputs.weight.mul_(5)
    if model.config.model_type == "general":  # whose new heads are too timid to tell texts apart
        model.heads.outputs[-1].weight.mul_(20)
        model.heads.outputs[-1].bias[Output.SET] = 10
        model.heads.gate.bias.fill_(2)
        model.heads.tags.weight.mul_(20)
    return model


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, which are not part of the repository."""
    folder = Path(os.environ.get("HF_DST_CORPORA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir() and "HF_DST_CORPORA" not in os.environ:
        pytest.skip("needs the MultiWOZ corpora: set HF_DST_CORPORA to their folder")
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return cache(lambda family="bert": toy.write_encoder(tmp_path_factory.mktemp(family), family))


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    build_multiwoz(folder / "multiwoz_sp", toy.write_zip(folder / "all.zip", toy.official_files()))
    return folder / "multiwoz_sp"


@pytest.fixture(scope="session")
def tiny(encoder):
    """Overrides that shrink a bundled recipe to the toy corpus."""
    return [
        *(f"encoder={encoder()}", "model.frozen_layers=1", "model.encoder_layers=0"),
        *("model.gru_size=32", "learning_rate=5e-3", "batch_size=4", "epochs=2"),
    ]


@pytest.fixture(scope="session")
def trained(tmp_path_factory, dataset, tiny):
    out = tmp_path_factory.mktemp("trained")
    flags = ["--data", str(dataset), "--out", str(out)]
    assert (
        main(
            [
                "train",
                "sumbt/cpu",
                *tiny,
                "epochs=40",
                "validate_steps=60",
                "validation_split=train",
                *flags,
            ]
        )
        == 0
    )
    return out


@pytest.fixture(scope="session")
def savn_settings(encoder):
    return [
        *(f"encoder={encoder()}", "model.encoder_layers=0", "model.frozen_layers=0"),
        *("model.window=2", "model.max_tokens=64", "epochs=50", "validation_split=train"),
        *("learning_rate=1e-2", "encoder_learning_rate=5e-3", "batch_size=8"),
        *("normalizer.epochs=30", "normalizer.validate_steps=60", "normalizer.learning_rate=5e-3"),
    ]


@pytest.fixture(scope="session")
def savn(tmp_path_factory, savn_settings, dataset):
    out = tmp_path_factory.mktemp("savn")
    flags = ["--data", str(dataset), "--out", str(out)]
    assert main(["train", "savn/cpu", *savn_settings, *flags]) == 0
    return out


@pytest.fixture(scope="session")
def streaming_settings(encoder):
    return [
        *(f"encoder={encoder()}", "model.frozen_layers=0", "model.head_size=24"),
        *("learning_rate=5e-3", "encoder_learning_rate=5e-3", "batch_size=4"),
        *("mixed_precision=no", "validation_split=train", "validate_steps=90"),
    ]


@pytest.fixture(scope="session")
def streaming(tmp_path_factory, streaming_settings, dataset):
    out = tmp_path_factory.mktemp("streaming")
    flags = ["epochs=30", "augment=0.2", "--data", str(dataset), "--out", str(out)]
    assert main(["train", "streaming/cpu", *streaming_settings, *flags]) == 0
    return out


@pytest.fixture(scope="session")
def tiny_general(tmp_path_factory, encoder):
    """The folder of an untrained general model."""
    torch.manual_seed(0)
    model = GeneralModel.from_encoder(encoder(), toy.SCHEMA, screen_layers=1, max_tokens=128)
    model.save_pretrained(folder := tmp_path_factory.mktemp("general"))
    return folder


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """The bundled model as ONNX."""
    out = tmp_path_factory.mktemp("exported")
    assert main(["export", "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="session")
def bundled():
    return Tracker.from_pretrained()


@pytest.fixture
def hub():
    """The Hub that every client in the tests talks to, empty."""
    _HUB.repositories.clear()
    _HUB.commit_error = ""
    return _HUB


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("HF_DST_CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("needs Chromium: put it on PATH, or set HF_DST_CHROMIUM to it")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        no_other_host = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[no_other_host])


@pytest.fixture
def new_page(browser):
    """Each page is another visitor. A script's error fails the test."""
    errors = []

    def new_page():
        page = browser.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        return page

    yield new_page
    for context in browser.contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def cli(capsys):
    """Run a command that should succeed, and return its standard output."""

    def run(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        output = capsys.readouterr()
        assert status == 0, output.err
        return output.out

    return run


@pytest.fixture
def refused(capsys):
    """Run a command that should fail, and return its one line."""

    def run(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 1
        [line] = capsys.readouterr().err.splitlines()
        return line

    return run
