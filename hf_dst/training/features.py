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

_PREFIX = "features-"
_DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_EXAMPLES_A_CALL = 64
_WAIT_SECONDS = 600  # for another process that is writing


def _key(ids: Tensor, types: Tensor) -> bytes:
    return hashlib.sha256(torch.stack([ids, types]).cpu().numpy().tobytes()).digest()


def delete_features(folder: Path) -> None:
    for file in folder.glob(f"{_PREFIX}*"):
        file.unlink()


class FeatureCache:
    """A database of half-precision states, by the tokens of each piece of text.

    Its file is named after the frozen weights and the precision, so any runs can share a folder.

    Args:
        model: The model whose frozen layers encode the text.
        folder: The folder of the file.
        precision: The run's `mixed_precision`, in which those layers compute.
    """

    def __init__(self, model: SchemaModel, folder: Path, precision: str = "no") -> None:
        self._model, self._dtype = model, _DTYPES.get(precision)
        frozen = {name: p for name, p in model.encoder.named_parameters() if not p.requires_grad}
        self._path = folder / f"{_PREFIX}{digest(frozen)[:16]}-{precision}.sqlite"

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
        with torch.autocast(self._model.device.type, self._dtype, enabled=bool(self._dtype)):
            states = self._model.frozen_states(*packed).half().cpu()
        return [piece.numpy().tobytes() for piece in states.split(lengths)]

    def _store(
        self,
        database: sqlite3.Connection,
        input_ids: Tensor,
        token_type_ids: Tensor,
        piece_lengths: Tensor,
        **_: Tensor,
    ) -> list[bytes]:
        """Encode and add the pieces that are not stored yet. Returns the keys of all of them."""
        lengths = piece_lengths.tolist()
        ids, types = input_ids.split(lengths), token_type_ids.split(lengths)
        keys = list(map(_key, ids, types))
        find = "SELECT 1 FROM pieces WHERE key = ?"
        if any(is_new := [not database.execute(find, [key]).fetchall() for key in keys]):
            states = self._encode(list(compress(ids, is_new)), list(compress(types, is_new)))
            rows = zip(compress(keys, is_new), states, strict=True)
            database.executemany("INSERT OR IGNORE INTO pieces VALUES (?, ?)", rows)
        return keys

    def read(
        self, input_ids: Tensor, token_type_ids: Tensor, piece_lengths: Tensor, **_: Tensor
    ) -> Tensor:  # [tokens, hidden]
        """The states of packed text, which is encoded first if it is new."""
        with self._database() as database:
            keys = self._store(database, input_ids, token_type_ids, piece_lengths)
            select = "SELECT states FROM pieces WHERE key = ?"
            states = [row[0] for key in keys for row in database.execute(select, [key])]
        joined = torch.frombuffer(bytearray().join(states), dtype=torch.half)
        return joined.view(len(input_ids), -1).to(input_ids.device)

    def fill(self, examples: Sequence[Example]) -> None:
        """Encode the texts of all examples in advance, in larger batches than training has."""
        self._model.eval()
        starts = range(0, len(examples), _EXAMPLES_A_CALL)
        for start in tqdm(starts, "Caching frozen features", leave=False, disable=None):
            texts = [t for one in examples[start : start + _EXAMPLES_A_CALL] for t in one.texts]
            with self._database() as database:
                self._store(database, **self._model.tensors(pack(texts)))

    @contextmanager
    def tracking(self) -> Iterator[None]:
        """Let the model track from the cache meanwhile, if its whole encoder is frozen."""
        self._model.cached_states = self.read if self._model.config.freeze_encoder else None
        try:
            yield
        finally:
            self._model.cached_states = None
