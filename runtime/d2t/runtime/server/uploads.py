"""A file sent by the playground. It goes through the command line's reader, so the texts are the same."""

import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import Base64Bytes, Field

from d2t.runtime.server.refusal import Refusal, blaming
from d2t.runtime.server.schemas import Body, Text

MOST_UNPACKED = 64_000_000  # bytes


class Upload(Body):
    name: Text
    content: Base64Bytes = Field(strict=False)

    @contextmanager
    def stored(self) -> Iterator[str]:
        """The path of a copy in a folder of its own. The name only serves messages and the choice of format."""
        if self.unpacked_size > MOST_UNPACKED:
            raise Refusal(413, f"it unpacks to more than {MOST_UNPACKED:,} bytes. Use the command line.", "file")
        name = re.sub(r"[^\w .()-]", "_", self.name[-60:]).strip(". ") or "data"
        with tempfile.TemporaryDirectory(prefix="d2t-") as folder, blaming("file"):
            path = Path(folder, name)
            path.write_bytes(self.content)
            yield str(path)

    @property
    def unpacked_size(self) -> int:
        """A damaged file is left for the reader to explain."""
        content, size = self.content, len(self.content)
        with suppress(OSError, EOFError, zlib.error):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_UNPACKED + 1)
            size = len(content)
        with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
            size = max(size, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        return size
