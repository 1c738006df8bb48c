"""Load a folder that `hf-dst export` wrote, and run its graphs with ONNX Runtime, without torch."""

import ctypes
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakSet

from safetensors.numpy import load_file
from tokenizers import Tokenizer

from hf_dst.core.errors import DSTError, first_line
from hf_dst.core.files import read_versioned
from hf_dst.core.schema import SCHEMA_FILE
from hf_dst.formats.schemas import SchemaLike, load_schema
from hf_dst.models.processing import Processor
from hf_dst.models.tokens import Arrays
from hf_dst.registry.methods import get_method

FORMAT_VERSION = 3
MANIFEST_FILE = "export.json"
TOKENIZER_FILE = "tokenizer.json"
SCHEMA_GRAPH = "schema"  # the graph that encodes a schema; a model need not have one
ONNX_BACKENDS = {"onnx": "", "onnx-int8": "-int8"}  # what the names of their files end in
INSTALL = "install hf-dst[onnx] with pip"

# In version 1, each graph had its own word embeddings, both backends used one schema graph, and
# two arrays had other names.
_VERSION_1_GRAPHS = [SCHEMA_GRAPH, "step"]
_VERSION_1_NAMES = {"places": "positions", "chances": "probabilities"}

_sessions: WeakSet[Any] = WeakSet()


def _never_close_inherited_sessions() -> None:
    """Keep a forked process from closing its parent's sessions.

    It inherits them without their threads, and closing one would wait for those for ever.
    """
    for session in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_never_close_inherited_sessions)

# The thread that sends ONNX Runtime's telemetry keeps a forked process from exiting.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def graph_file(name: str, backend: str) -> str:
    return f"{name}{ONNX_BACKENDS[backend]}.onnx"


def embeddings_file(backend: str) -> str:
    return f"embeddings{ONNX_BACKENDS[backend]}.safetensors"


def weight_files(graphs: Iterable[str], backend: str) -> list[str]:
    """Return the names of the files that only one backend needs."""
    return [embeddings_file(backend), *(graph_file(name, backend) for name in graphs)]


@contextmanager
def _loading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the errors of these libraries share no narrower class
        raise DSTError(f"{path}: cannot be loaded ({first_line(error)}); export it again") from None


class OnnxGraph:
    """One graph, as a function from named arrays to named arrays.

    Its number of threads follows `OMP_NUM_THREADS`, as torch's does.

    Args:
        path: The graph's file.
        embeddings: The word embeddings, which it takes as inputs if it needs them.
        renamed: The present name of each input or output that has an older one in the file.
    """

    def __init__(self, path: Path, embeddings: Arrays, renamed: dict[str, str]) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # errors only
        options.enable_mem_pattern = False  # a plan for each text length costs more than it saves
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            options.intra_op_num_threads = int(threads)
        with _loading(path):
            self._session = onnxruntime.InferenceSession(
                path,
                options,
                providers=["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],  # slower on a CPU than its two parts
            )
        _sessions.add(self._session)
        inputs = [node.name for node in self._session.get_inputs()]
        self._fixed = {name: embeddings[name] for name in inputs if name in embeddings}
        self._inputs = {name: renamed.get(name, name) for name in inputs if name not in embeddings}
        self._outputs = [node.name for node in self._session.get_outputs()]
        self._output_names = [renamed.get(name, name) for name in self._outputs]

    def __call__(self, arrays: Arrays) -> Arrays:
        feed = {name: arrays[key] for name, key in self._inputs.items()}
        results = self._session.run(self._outputs, feed | self._fixed)
        return dict(zip(self._output_names, results, strict=True))


def open_graphs(folder: Path, names: Iterable[str], backend: str) -> dict[str, OnnxGraph]:
    """Open some of a folder's graphs for one backend, with one copy of the word embeddings."""
    with _loading(folder / embeddings_file(backend)):
        embeddings = load_file(folder / embeddings_file(backend))
    return {name: OnnxGraph(folder / graph_file(name, backend), embeddings, {}) for name in names}


class ExportedModel:
    """A folder that `hf-dst export` wrote, opened for one backend.

    Trackers of different schemas can share one, and then share its graphs too.
    """

    normalizer = None

    def __init__(self, folder: Path, backend: str) -> None:
        if not (folder / MANIFEST_FILE).is_file():
            raise DSTError(
                f"{folder}: is not an export, which the {backend} backend needs; "
                "write one with `hf-dst export --out FOLDER`, and pass that folder"
            )
        if not find_spec("onnxruntime"):
            raise DSTError(f"the {backend} backend needs onnxruntime; {INSTALL}")
        self.folder, self.backend = folder.absolute(), backend
        manifest = self._manifest()
        with _loading(folder / MANIFEST_FILE):
            self.config, self.fingerprint = manifest["config"], manifest["weights_sha256"]
            self._processor_class = get_method(self.config["model_type"]).processor_class
        with _loading(folder / TOKENIZER_FILE):
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._by_process: dict[int, dict[str, OnnxGraph]] = {}  # a fork cannot use its parent's

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the graphs, which cannot be pickled. Another process opens them again."""
        return self.__dict__ | {"_by_process": {}}

    def _manifest(self) -> dict[str, Any]:
        return read_versioned(self.folder / MANIFEST_FILE, FORMAT_VERSION, "export")

    def _open(self) -> dict[str, OnnxGraph]:
        manifest = self._manifest()
        if manifest.get("weights_sha256") != self.fingerprint:
            raise DSTError(f"{self.folder}: now holds other weights; load the tracker again")
        names = manifest.get("graphs", _VERSION_1_GRAPHS)
        if manifest["format_version"] > 1:
            return open_graphs(self.folder, names, self.backend)
        files = {name: graph_file(name, self.backend) for name in names}
        if SCHEMA_GRAPH in files:
            files[SCHEMA_GRAPH] = graph_file(SCHEMA_GRAPH, "onnx")
        return {
            name: OnnxGraph(self.folder / file, {}, _VERSION_1_NAMES)
            for name, file in files.items()
        }

    @property
    def graphs(self) -> dict[str, OnnxGraph]:
        """The graphs by name. Each process opens them when it first needs them."""
        if (process := os.getpid()) not in self._by_process:
            self._by_process[process] = self._open()
        return self._by_process[process]

    def processor(self, schema: SchemaLike | None = None) -> Processor:
        """Return a processor for a schema, by default the one that was exported with the model."""
        schema = load_schema(self.folder / SCHEMA_FILE if schema is None else schema)
        return self._processor_class(self.config, self._tokenizer, schema)


class OnnxBackend:
    """Runs an exported model's graphs by name, against a schema that it encodes once."""

    # Activations are quantised with one scale for a whole call, so in a batch a conversation's
    # result would depend on the others.
    takes_batches = False

    def __init__(self, model: ExportedModel, schema_inputs: Arrays) -> None:
        self.fingerprint = model.fingerprint
        self._model = model
        encode_schema = model.graphs.get(SCHEMA_GRAPH)
        self._schema = encode_schema(schema_inputs) if encode_schema else {}

    def can_run(self, method: str) -> bool:
        return method in self._model.graphs

    def run(self, method: str, inputs: Arrays) -> Arrays:
        if "output_attentions" in inputs:
            raise DSTError("an export has no attentions to give; use the torch backend")
        return self._model.graphs[method](self._schema | inputs)
