"""A clock, and a record of what an encoder was given, so that it can be given the same alone."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from hf_dst.models.base import Tensors


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


@contextmanager
def recording(encoder: nn.Module) -> Iterator[list[Tensors]]:
    calls: list[Tensors] = []
    with encoder.register_forward_pre_hook(lambda _, __, kw: calls.append(kw), with_kwargs=True):
        yield calls
