"""Compute the output of an encoder's frozen layers once for each text, and keep it on disk."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from pathlib import Path

import torch
from torch import Tensor
from tqdm.auto import tqdm

from hf_dst.core.errors import DSTError
from hf_dst.models.base import SchemaModel
from hf_dst.models.processing import Example
from hf_dst.models.storage import digest
from hf_dst.models.tokens import pack

FEATURE_FILES = "features-*"

_EXAMPLES_A_CALL = 64
_WAIT_SECONDS = 600  # for another process that is writing


def _key(ids: Tensor, types: Tensor) -> bytes:
    return hashlib.sha256(torch.stack([ids, types]).cpu().numpy().tobytes()).digest()


class FeatureCache:
    """A database of half-precision states, by the tokens of each piece of text.

    Its file is named after the frozen weights, so any runs can share a folder.
    """

    def __init__(self, model: SchemaModel, folder: Path) -> None:
        self._model = model
        frozen = {name: p for name, p in model.encoder.named_parameters() if not p.requires_grad}
        self._path = folder / FEATURE_FILES.replace("*", f"{digest(frozen)[:16]}.sqlite")

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """Open the file for one transaction."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, _WAIT_SECONDS)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS pieces (key PRIMARY KEY, states)")
                yield database
        except sqlite3.Error as error:
            if self._path.is_file() and not self._path.stat().st_size:
                self._path.unlink()
            raise DSTError(
                f"{self._path}: cannot be used ({error}); free space on its disk, or delete it"
            ) from None

    @torch.no_grad()
    def _encode(self, ids: Sequence[Tensor], types: Sequence[Tensor]) -> list[bytes]:
        lengths = [len(piece) for piece in ids]
        packed = torch.cat(list(ids)), torch.cat(list(types)), torch.tensor(lengths)
        states = self._model.frozen_states(*packed).half().cpu()
        return [piece.numpy().tobytes() for piece in states.split(lengths)]

    def read(
        self, input_ids: Tensor, token_type_ids: Tensor, piece_lengths: Tensor, **_: Tensor
    ) -> Tensor:  # [tokens, hidden]
        """The states of packed text. Pieces that are not stored yet are encoded and added."""
        lengths = piece_lengths.tolist()
        ids, types = input_ids.split(lengths), token_type_ids.split(lengths)
        keys = list(map(_key, ids, types))
        with self._database() as database:
            select = "SELECT key, states FROM pieces WHERE key = ?"
            stored = dict(row for key in keys for row in database.execute(select, [key]))
            if any(is_new := [key not in stored for key in keys]):
                states = self._encode(list(compress(ids, is_new)), list(compress(types, is_new)))
                new = dict(zip(compress(keys, is_new), states, strict=True))
                database.executemany("INSERT OR IGNORE INTO pieces VALUES (?, ?)", new.items())
                stored |= new
        joined = torch.frombuffer(bytearray().join(map(stored.__getitem__, keys)), dtype=torch.half)
        return joined.view(len(input_ids), -1).to(input_ids.device)

    def fill(self, examples: Sequence[Example]) -> None:
        """Encode the texts of all examples in advance, in larger batches than training has."""
        self._model.eval()
        starts = range(0, len(examples), _EXAMPLES_A_CALL)
        for start in tqdm(starts, "Caching frozen features", leave=False, disable=None):
            texts = [t for one in examples[start : start + _EXAMPLES_A_CALL] for t in one.texts]
            self.read(**self._model.tensors(pack(texts)))

    @contextmanager
    def tracking(self) -> Iterator[None]:
        """Let the model track from the cache meanwhile, if its whole encoder is frozen."""
        self._model.cached_states = self.read if self._model.config.freeze_encoder else None
        try:
            yield
        finally:
            self._model.cached_states = None
