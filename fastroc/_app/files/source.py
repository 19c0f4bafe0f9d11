"""Get the bytes of a file or of standard input, within a size limit."""

import contextlib
import gzip
import io
import sys
import zlib
from pathlib import Path

STANDARD_INPUT = Path("-")


def read_bytes(path: Path | bytes, max_bytes: int | None) -> bytes:
    most = -1 if max_bytes is None else max_bytes + 1
    try:
        if isinstance(path, bytes):
            content = path
        elif path == STANDARD_INPUT:
            content = sys.stdin.buffer.read(most)
        else:
            with path.open("rb") as file:
                content = file.read(most)
        check_size(len(content), max_bytes)
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(most)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise ValueError("the gzip file is damaged or cut short; copy it again") from None
    except OSError as error:
        raise ValueError(f"cannot read {path!s}: {error.strerror}") from None
    check_size(len(content), max_bytes)
    return content


def check_size(size: int, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise ValueError(
            f"the data take over {max_bytes / 2**20:.4g} MB once unpacked, which is the limit"
        )


def starts_with(path: Path, signature: bytes) -> bool:
    """Of a regular file, which can be read again."""
    with contextlib.suppress(OSError):
        if path != STANDARD_INPUT and path.is_file():
            with path.open("rb") as file:
                return file.read(len(signature)) == signature
    return False
