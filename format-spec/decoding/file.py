"""The frame of a file: its header, its directory and the blocks of its sections."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import xxhash
import zstandard

T = TypeVar("T")
Json = dict[str, Any]

MAGIC = b"\x89HDX\r\n\x1a\n"
HEADER = struct.Struct("<8sIIIIQQQ")
DIRECTORY_ENTRIES = {1: struct.Struct("<IIQQQQQ0s"), 2: struct.Struct("<IIQQQQQ16s")}
INDEX_ENTRY = struct.Struct("<QIIQ")
MAX_BLOCK_SIZE = 2**24
MODULUS = 2**64


class Kind(IntEnum):
    SUMMARY = 1
    CONTEXTS = 2
    DETAILS = 3
    HISTOGRAMS = 4
    V1_CHAINS = 5
    STRINGS = 6
    V1_FUNCTIONS = 7
    V1_ORDER = 8
    BUILD_IDS = 9
    DATA = 10
    GUIDS = 11
    FUNCTIONS = 12
    RECORDS = 13
    CHAINS = 14
    INLINED = 15
    DESCRIPTIONS = 16
    BATCHES = 17
    TIMELINE = 18
    NAMESAKES = 19
    MODULES = 20


class Refused(Exception):
    """The file is damaged, or is newer than this decoder."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Refused(complaint)


def numbered(things: Sequence[T], number: int) -> T:
    require(number < len(things), f"the number {number} refers to nothing")
    return things[number]


# "Notation"

def xxh3(data: bytes, seed: int = 0) -> int:
    return xxhash.xxh3_64_intdigest(data, seed)


class Cursor:
    """Reads values one after another, and never past the end."""

    def __init__(self, data: bytes, offset: int = 0) -> None:
        self.data = data
        self.offset = offset

    def more(self) -> bool:
        return self.offset < len(self.data)

    def take(self, size: int) -> bytes:
        start = self.offset
        self.offset += size
        require(0 <= start <= self.offset <= len(self.data), "a value lies outside its part")
        return self.data[start:self.offset]

    def unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        return layout.unpack(self.take(layout.size))

    def u8(self) -> int:
        return self.take(1)[0]

    def u32(self) -> int:
        return int.from_bytes(self.take(4), "little")

    def u64(self) -> int:
        return int.from_bytes(self.take(8), "little")

    def f64(self) -> float:
        return float(struct.unpack("<d", self.take(8))[0])

    def varint(self) -> int:
        value = 0
        for position in range(10):
            byte = self.u8()
            value |= (byte & 0x7f) << (7 * position)
            if byte < 0x80:
                require(value < MODULUS, "a varint is too large")
                return value
        raise Refused("a varint is too long")

    def varints(self) -> list[int]:
        """Reads varints up to the end."""
        values = []
        while self.more():
            values.append(self.varint())
        return values

    def column(self) -> "Cursor":
        return Cursor(self.take(self.varint()))


# "The file"

@dataclass
class Section:
    item_count: int
    blocks: list[bytes]
    widths: bytes = bytes(16)

    def content(self) -> bytes:
        return b"".join(self.blocks)

    def rows(self, cell_count: int) -> list[list[int]]:
        content, size = Cursor(self.content()), max(1, (sum(self.widths) + 7) // 8)
        require(len(content.data) == size * self.item_count, "the rows do not fill their section")
        places = list(zip(accumulate(self.widths, initial=0), self.widths[:cell_count]))
        numbers = (int.from_bytes(content.take(size), "little") for _ in range(self.item_count))
        return [[(number >> at) % 2**width for at, width in places] for number in numbers]

    def list_items(self) -> list[bytes]:
        if not self.blocks:
            return []
        content = self.content()
        table = Cursor(content, len(content) - 8 * (self.item_count + 1))
        offsets = [table.u64() for _ in range(self.item_count + 1)]
        return [Cursor(content, start).take(end - start) for start, end in pairwise(offsets)]


Sections = dict[int, Section]


def read_directory(file: bytes) -> tuple[int, list[tuple[Any, ...]]]:
    """Gives the version too."""
    require(file.startswith(MAGIC), "this is not an .hdx file")
    _, version, required, _, count, size, directory_sum, header_sum = Cursor(file).unpack(HEADER)
    require(xxh3(file[:HEADER.size - 8]) == header_sum, "the header's checksum is wrong")
    require(version in DIRECTORY_ENTRIES, f"version {version} is unknown")
    require(required == 0, f"required feature bit {required.bit_length() - 1} is unknown")
    require(size == len(file), f"the file has {len(file)} bytes, and its header says {size}")
    directory_size = count * DIRECTORY_ENTRIES[version].size
    directory = Cursor(file, size - directory_size).take(directory_size)
    require(xxh3(directory) == directory_sum, "the directory's checksum is wrong")
    return version, list(DIRECTORY_ENTRIES[version].iter_unpack(directory))


def read_block(file: bytes, entry: bytes) -> bytes:
    offset, stored_size, plain_size, checksum = INDEX_ENTRY.unpack(entry)
    stored = Cursor(file, offset).take(stored_size)
    require(xxh3(entry[:-8], xxh3(stored)) == checksum, "a block's checksum is wrong")
    require(stored_size <= plain_size <= MAX_BLOCK_SIZE, "a block's sizes are out of range")
    if stored_size == plain_size:
        return stored
    try:
        plain = zstandard.ZstdDecompressor().stream_reader(stored).read(plain_size + 1)
    except zstandard.ZstdError as error:
        raise Refused(f"a block does not decompress: {error}") from error
    require(len(plain) == plain_size, "a block does not have its plain size")
    return plain


def read_sections(file: bytes) -> tuple[int, Sections]:
    """Checks the blocks of all sections, known or not. One that is left out is given as empty."""
    version, directory = read_directory(file)
    indexes = Cursor(file, HEADER.size + sum(stored for *_, stored, _, _ in directory))
    sections = {kind.value: Section(0, []) for kind in Kind}
    for kind, _, item_count, block_count, plain_size, _, checksum, widths in directory:
        index = Cursor(indexes.take(block_count * INDEX_ENTRY.size))
        require(xxh3(index.data) == checksum, "an index's checksum is wrong")
        blocks = [read_block(file, index.take(INDEX_ENTRY.size)) for _ in range(block_count)]
        require(sum(map(len, blocks)) == plain_size, "a section does not have its plain size")
        sections[kind] = Section(item_count, blocks, widths)
    require(indexes.offset + len(directory) * DIRECTORY_ENTRIES[version].size == len(file),
            "the directory does not follow the indexes")
    return version, sections
