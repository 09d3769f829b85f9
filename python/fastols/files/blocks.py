"""A text file, compressed or not, as blocks of whole rows in UTF-8."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastols._common.advice import Use
from fastols.files.options import refusal

FIRST_BLOCK_BYTES = 1 << 18  # Small, since it is also read as a sample.
BLOCK_BYTES = 1 << 23
_MOST_LINES_IN_A_CELL = 10_000  # An inch mark opens a quote that nothing closes.


DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


class Block(NamedTuple):
    """Whole rows, and the number of the line on which they start."""

    data: bytes
    line: int
    is_last: bool


def count(data: bytes, character: str) -> int:
    """As `bytes.count`, but vectorised and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def read_blocks(path: Path, encoding: str, first_line: int = 1, width: int = 1) -> Iterator[Block]:
    """Yield the file from a line on. The last block is never a mere remainder."""
    # Each column of each block has a fixed cost, which wide files spread over larger blocks.
    size = min(max(BLOCK_BYTES, width * (BLOCK_BYTES >> 9)), 2 * BLOCK_BYTES)
    try:
        with DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as stream:
            read, lines = _as_utf8(stream, encoding)
            for _ in itertools.islice(lines, first_line - 1):
                pass
            data = _finish_row(read(FIRST_BLOCK_BYTES), lines).removeprefix(codecs.BOM_UTF8)
            while len(following := _finish_row(read(size), lines)) >= FIRST_BLOCK_BYTES:
                yield Block(data, first_line, is_last=False)
                first_line += count(data, "\n")
                data = following
            yield Block(data + following, first_line, is_last=True)
    except UnicodeError:
        raise wrong_encoding(path, encoding) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise ValueError(f"{path} cannot be read to its end: {error}") from error


def wrong_encoding(path: Path, encoding: str) -> ValueError:
    """The error for bytes that are not text."""
    return refusal(
        f"{path} is not {encoding} text. Name its encoding, such as ",
        Use("encoding", "cp1252"),
        " (Western Windows), ",
        Use("encoding", "gbk"),
        " (Chinese) or ",
        Use("encoding", "utf-16"),
        " (Excel's Unicode text).",
    )


def _as_utf8(stream: Any, encoding: str) -> tuple[Callable[[int], bytes], Iterator[bytes]]:
    """Ways to read on by size and by line. UTF-8 with line feeds needs no conversion."""
    start = stream.peek(4096)[:4096]
    is_plain = b"\n" in start and start.count(b"\r") == start.count(b"\r\n")
    if is_plain and codecs.lookup(encoding).name == "utf-8":
        return stream.read, iter(stream.readline, b"")
    text = io.TextIOWrapper(stream, encoding)
    return lambda size: text.read(size).encode(), map(str.encode, iter(text.readline, ""))


def _finish_row(data: bytes, lines: Iterator[bytes]) -> bytes:
    """Read on to the next line end that is outside quotes."""
    parts = [data]
    quotes = count(data, '"') if b'"' in data else 0
    for line in itertools.islice(lines, _MOST_LINES_IN_A_CELL):
        parts.append(line)
        quotes += line.count(b'"')
        if quotes % 2 == 0:
            break
    return b"".join(parts)
