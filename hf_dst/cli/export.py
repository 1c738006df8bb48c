"""`hf-dst export`."""

import logging
from argparse import Namespace

from hf_dst.export.onnx import export_onnx
from hf_dst.tracking.backends import load_model
from hf_dst.tracking.tracker import BUNDLED_MODEL

logger = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    export_onnx(load_model(arguments.model or str(BUNDLED_MODEL), "cpu"), arguments.out)
    logger.info("Track with it: --model %s --backend onnx (or onnx-int8)", arguments.out)
