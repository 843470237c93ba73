"""An output that can be resumed: OUT.partial, and beside it a checkpoint of how much of that is sound."""

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO

from d2t.runtime.catalogue.run.failures import Cause, Failures, counted
from d2t.runtime.errors import D2TError
from d2t.runtime.files.output import open_partial, partial_path, publish

FORMAT_VERSION = 1
ENGINE = "version of ONNX Runtime"  # The first release did not record it.
_SECONDS_BETWEEN_CHECKPOINTS = 1.0
_START_AGAIN = "Leave out --resume to start again."


@dataclass(frozen=True)
class Checkpoint:
    identity: dict[str, str]  # whatever the output's bytes depend on, under the name that a user knows it by
    rows: int = 0
    size: int = 0
    crc32: int = 0
    failures: Failures = field(default_factory=Failures)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            saved = json.loads(path.read_bytes())
            version = saved.pop("format_version")
            if version <= FORMAT_VERSION:
                causes = {key: Cause(**cause) for key, cause in saved.pop("failures")["causes"].items()}
                rows, size, crc32 = (int(saved[name]) for name in ("rows", "size", "crc32"))
                return cls(dict(saved["identity"]), rows, size, crc32, Failures(causes))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise D2TError(f"{path} is damaged, so the run cannot be resumed. {_START_AGAIN}") from error
        raise D2TError(f"{path} is from a newer d2t. Upgrade d2t. {_START_AGAIN}")

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".new")
        try:
            with draft.open("w", encoding="utf-8") as file:
                json.dump({"format_version": FORMAT_VERSION, **asdict(self)}, file, indent=1)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


class Unfinished:
    def __init__(self, file: BinaryIO, checkpoint_path: Path, start: Checkpoint, header: bytes) -> None:
        self._file, self._checkpoint_path, self._header = file, checkpoint_path, header
        self._saved_at: float | None = None  # None until the first write, so a failed start changes nothing
        self.reached = start

    def add(self, data: bytes, rows: int, failures: Failures) -> None:
        reached = self.reached
        if self._saved_at is None:
            if not reached.size:
                self._checkpoint_path.unlink(missing_ok=True)
                data = self._header + data
            self._file.truncate(reached.size)
            self._saved_at = -_SECONDS_BETWEEN_CHECKPOINTS
        self._file.write(data)
        self._file.flush()
        # A new checkpoint takes the old one's place in one step, so Ctrl-C cannot leave it half changed.
        together = Failures()
        together.extend(reached.failures)
        together.extend(failures)
        size, crc32 = reached.size + len(data), zlib.crc32(data, reached.crc32)
        self.reached = Checkpoint(reached.identity, reached.rows + rows, size, crc32, together)
        if time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_CHECKPOINTS:
            self.save()

    def save(self) -> None:
        if self._saved_at is not None:
            os.fsync(self._file.fileno())
            self.reached.save(self._checkpoint_path)
            self._saved_at = time.monotonic()


@contextmanager
def open_unfinished(path: Path, identity: dict[str, str], header: bytes, *, resume: bool) -> Iterator[Unfinished]:
    """The output takes the name `path` if the block ends well. Otherwise it is left to be resumed."""
    partial = partial_path(path)
    checkpoint_path = partial.with_name(partial.name + ".json")
    is_new = not partial.exists()
    file = open_partial(path)
    try:
        start = Checkpoint(identity)
        if resume and not is_new and checkpoint_path.exists():
            start = Checkpoint.load(checkpoint_path)
            _verify(start, identity, file, partial)
        output = Unfinished(file, checkpoint_path, start, header)
        try:
            yield output
            output.add(b"", 0, Failures())  # a run of no rows still has a header, and a resumed one a tail to cut
            publish(file, path)
        except BaseException as error:
            with suppress(OSError):
                output.save()
            if is_new and not output.reached.rows:
                partial.unlink(missing_ok=True)
                checkpoint_path.unlink(missing_ok=True)
            if not isinstance(error, OSError):
                raise
            raise D2TError(
                f"{path} is unfinished after {counted(output.reached.rows, 'row')}: {error.strerror or error}. "
                "Mend that, then run the same command with --resume."
            ) from error
        checkpoint_path.unlink(missing_ok=True)
    finally:
        with suppress(OSError):  # closing would only meet the same full disk again
            file.close()


def _verify(checkpoint: Checkpoint, identity: dict[str, str], file: BinaryIO, partial: Path) -> None:
    recorded = {ENGINE: identity.get(ENGINE)} | checkpoint.identity
    if changed := [name for name, value in identity.items() if recorded.get(name) != value]:
        raise D2TError(
            f"{partial} cannot be resumed: the {' and the '.join(changed)} changed since it was begun. {_START_AGAIN}"
        )
    file.seek(0)
    crc32, left = 0, checkpoint.size
    while left > 0 and (block := file.read(min(left, 1 << 20))):
        crc32, left = zlib.crc32(block, crc32), left - len(block)
    if left or crc32 != checkpoint.crc32:
        raise D2TError(f"{partial} cannot be resumed: it was edited or cut short. {_START_AGAIN}")
