#!/usr/bin/python3
"""Prints an .hdx file as JSON.

Written from hdx.md alone, to show that the page is enough. It reads the whole file into memory
and checks every checksum. The quoted headings are those of the page.
"""

import argparse
import json
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import xxhash
import zstandard

T = TypeVar("T")
Json = dict[str, Any]
Quantities = dict[str, int]

MAGIC = b"\x89HDX\r\n\x1a\n"
HEADER = struct.Struct("<8sIIIIQQQ")
DIRECTORY_ENTRY = struct.Struct("<IIQQQQQ")
INDEX_ENTRY = struct.Struct("<QIIQ")
MAX_BLOCK_SIZE = 2**24
MODULUS = 2**64
TALLIES = 16
PRUNED_FLAG = 1 << 2
HISTOGRAM_BIT = 1 << 0
DATA_KINDS = ["sampled literal", "sampled symbol", "cold literal", "cold symbol"]

FIELD_NUMBERS = {name: number for number, name in enumerate("""
    AllocCount TotalAccessCount MinAccessCount MaxAccessCount TotalSize MinSize MaxSize
    AllocTimestamp DeallocTimestamp TotalLifetime MinLifetime MaxLifetime AllocCpuId DeallocCpuId
    NumMigratedCpu NumLifetimeOverlaps NumSameAllocCpu NumSameDeallocCpu DataTypeId
    TotalAccessDensity MinAccessDensity MaxAccessDensity TotalLifetimeAccessDensity
    MinLifetimeAccessDensity MaxLifetimeAccessDensity AccessHistogramSize
""".split(), start=1)}


class Kind(IntEnum):
    SUMMARY = 1
    CONTEXTS = 2
    DETAILS = 3
    HISTOGRAMS = 4
    CHAINS = 5
    STRINGS = 6
    FUNCTIONS = 7
    ORDER = 8
    BUILD_IDS = 9
    DATA = 10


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

    def content(self) -> bytes:
        return b"".join(self.blocks)

    def list_items(self) -> list[bytes]:
        if not self.blocks:
            return []
        content = self.content()
        table = Cursor(content, len(content) - 8 * (self.item_count + 1))
        offsets = [table.u64() for _ in range(self.item_count + 1)]
        return [Cursor(content, start).take(end - start) for start, end in pairwise(offsets)]


def read_directory(file: bytes) -> list[tuple[int, ...]]:
    require(file.startswith(MAGIC), "this is not an .hdx file")
    _, version, required, _, count, size, directory_sum, header_sum = Cursor(file).unpack(HEADER)
    require(xxh3(file[:HEADER.size - 8]) == header_sum, "the header's checksum is wrong")
    require(version == 1, f"version {version} is unknown")
    require(required == 0, f"required feature bit {required.bit_length() - 1} is unknown")
    require(size == len(file), f"the file has {len(file)} bytes, and its header says {size}")
    directory_size = count * DIRECTORY_ENTRY.size
    directory = Cursor(file, size - directory_size).take(directory_size)
    require(xxh3(directory) == directory_sum, "the directory's checksum is wrong")
    return list(DIRECTORY_ENTRY.iter_unpack(directory))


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


def read_sections(file: bytes) -> dict[int, Section]:
    """Checks the blocks of all sections, known or not. One that is left out is given as empty."""
    directory = read_directory(file)
    indexes = Cursor(file, HEADER.size + sum(stored for *_, stored, _ in directory))
    sections = {kind.value: Section(0, []) for kind in Kind}
    for kind, _, item_count, block_count, plain_size, _, checksum in directory:
        index = Cursor(indexes.take(block_count * INDEX_ENTRY.size))
        require(xxh3(index.data) == checksum, "an index's checksum is wrong")
        blocks = [read_block(file, index.take(INDEX_ENTRY.size)) for _ in range(block_count)]
        require(sum(map(len, blocks)) == plain_size, "a section does not have its plain size")
        sections[kind] = Section(item_count, blocks)
    require(indexes.offset + len(directory) * DIRECTORY_ENTRY.size == len(file),
            "the directory does not follow the indexes")
    return sections


# "Summary"

class Summary(NamedTuple):
    batch_size: int
    record_count: int
    some_have: int
    some_lack: int
    flags: int
    tallies: list[int]
    pruned_at: list[float] | None


def read_summary(section: Section) -> Summary:
    require(len(section.blocks) == 1, "the summary is not one block")
    block = Cursor(section.blocks[0])
    batch_size, record_count, some_have, some_lack, flags = (block.varint() for _ in range(5))
    require(batch_size >= 1, "the batch size is 0")
    tallies = [block.varint() for _ in range(TALLIES)]
    pruned_at = None
    if flags & PRUNED_FLAG:
        pruned_at = [block.f64(), block.f64(), block.f64(), block.u8()]
    return Summary(batch_size, record_count, some_have, some_lack, flags, tallies, pruned_at)


# "Chains"

class Frame(NamedTuple):
    guid: int
    line: int
    column: int
    inline: bool


Chain = list[Frame]


def read_chain(item: Cursor) -> Chain:
    frames = []
    while item.more():
        guid, line = item.u64(), item.varint()
        column, inline = divmod(item.varint(), 2)
        frames.append(Frame(guid, line, column, bool(inline)))
    return frames


# "Stacks"

def read_stacks(block: Cursor, chains: list[Chain]) -> Iterator[list[Frame]]:
    """Gives the frames of each context of a batch, innermost first."""
    groups, dropped, added, numbers = columns = [block.column() for _ in range(4)]
    while groups.more():
        site, explicit = divmod(groups.varint(), 2)
        if explicit:
            groups.u64()  # The owner. Its ranges say the same.
        callers: list[int] = []
        for _ in range(groups.varint()):
            kept = len(callers) - dropped.varint()
            require(kept >= 0, "a context drops more callers than there are")
            callers = callers[:kept] + [numbers.varint() for _ in range(added.varint())]
            yield [frame for chain in [site, *reversed(callers)]
                   for frame in numbered(chains, chain)]
    require(not any(column.more() for column in columns), "a stack column has bytes to spare")


# "Counters"

def one(x: int) -> int:
    return x or 1


def scaled(x: int, factor: int, divisor: int) -> int:
    """x * factor / one(divisor), where the product wraps."""
    return x * factor % MODULUS // one(divisor)


Prediction = Callable[[Quantities], int] | None

CONTEXT_COLUMNS: dict[str, Prediction] = {
    "Mask": lambda q: q["UsualMask"],
    "AllocCount": None,
    "MeanSize": None,
    "TotalSize": lambda q: q["MeanSize"] * one(q["AllocCount"]),
    "MeanLifetime": None,
    "TotalLifetime": lambda q: q["MeanLifetime"] * one(q["AllocCount"]),
    "MeanDensity": None,
    "Density": lambda q: q["MeanDensity"] * one(q["AllocCount"]),
    "TotalLifetimeAccessDensity": lambda q: scaled(q["Density"], 1000, q["MeanLifetime"]),
}

DETAIL_COLUMNS: dict[str, Prediction] = {
    "MinSize": lambda q: q["MeanSize"],
    "MaxSize": lambda q: scaled(q["TotalSize"], 2, q["AllocCount"]) - q["MinSize"],
    "MinLifetime": lambda q: q["MeanLifetime"],
    "MaxLifetime": lambda q: scaled(q["TotalLifetime"], 2, q["AllocCount"]) - q["MinLifetime"],
    "TotalAccessDensity": lambda q: q["Density"],
    "TotalAccessCount":
        lambda q: (q["TotalAccessDensity"] * one(q["MeanSize"]) + 99) % MODULUS // 100,
    "MinAccessCount": lambda q: q["TotalAccessCount"] // one(q["AllocCount"]),
    "MaxAccessCount":
        lambda q: scaled(q["TotalAccessCount"], 2, q["AllocCount"]) - q["MinAccessCount"],
    "MinAccessDensity": lambda q: scaled(q["MinAccessCount"], 100, q["MinSize"]),
    "MaxAccessDensity": lambda q: scaled(q["MaxAccessCount"], 100, q["MaxSize"]),
    "MinLifetimeAccessDensity": lambda q: scaled(q["MinAccessDensity"], 1000, q["MinLifetime"]),
    "MaxLifetimeAccessDensity": lambda q: scaled(q["MaxAccessDensity"], 1000, q["MaxLifetime"]),
    "AllocTimestamp": None,
    "DeallocTimestamp": lambda q: q["AllocTimestamp"] + q["MeanLifetime"],
    "AllocCpuId": None,
    "DeallocCpuId": lambda q: q["AllocCpuId"],
    "NumMigratedCpu": None,
    "NumLifetimeOverlaps": None,
    "NumSameAllocCpu": lambda q: q["AllocCount"] - 1,
    "NumSameDeallocCpu": lambda q: q["NumSameAllocCpu"],
    "DataTypeId": None,
    "AccessHistogramSize": None,
    "HistogramBytes": None,
}


def has_field(context: Quantities, field: str) -> bool:
    return bool(context["Mask"] >> FIELD_NUMBERS[field] & 1)


def quantity(context: Quantities, name: str, prediction: Prediction, stored: int) -> int:
    if name in FIELD_NUMBERS and not has_field(context, name):
        return 0
    if prediction is None:
        return stored
    difference = stored // 2 if stored % 2 == 0 else -((stored + 1) // 2)
    return (prediction(context) + difference) % MODULUS


def read_counters(block: Cursor, columns: dict[str, Prediction], batch: list[Quantities]) -> None:
    """Adds the quantities of the columns that end a block to each context of the batch."""
    for name, prediction in columns.items():
        column = block.column().varints() or [0] * len(batch)
        require(len(column) == len(batch), f"the column {name} does not fit its batch")
        for context, stored in zip(batch, column):
            context[name] = quantity(context, name, prediction, stored)
    require(not block.more(), "a block has bytes to spare")


# "Contexts and details", "Histograms"

def read_batch(block: Cursor, details: Cursor, chains: list[Chain],
               histograms: bytes) -> Iterator[Json]:
    usual_mask = block.varint()
    stacks = list(read_stacks(block, chains))
    batch = [{"UsualMask": usual_mask} for _ in stacks]
    read_counters(block, CONTEXT_COLUMNS, batch)
    next_histogram = Cursor(histograms, details.varint())
    read_counters(details, DETAIL_COLUMNS, batch)
    for frames, context in zip(stacks, batch):
        fields = {field: context[field] for field in FIELD_NUMBERS if has_field(context, field)}
        entries = Cursor(next_histogram.take(context["HistogramBytes"])).varints()
        require(bool(entries) == bool(context["Mask"] & HISTOGRAM_BIT),
                "a histogram disagrees with its context's mask")
        yield {"frames": frames, **fields, **({"histogram": entries} if entries else {})}


def read_contexts(sections: dict[int, Section], batch_size: int, chains: list[Chain]) -> list[Json]:
    count, blocks = sections[Kind.CONTEXTS].item_count, sections[Kind.CONTEXTS].blocks
    all_details = sections[Kind.DETAILS].blocks or [b""] * len(blocks)
    require(len(all_details) == len(blocks), "the details are not a block for each batch")
    histograms = sections[Kind.HISTOGRAMS].content()
    no_details = bytes(1 + len(DETAIL_COLUMNS))  # The offset 0, and columns of size 0.
    contexts: list[Json] = []
    for block, details in zip(blocks, all_details):
        batch = list(read_batch(Cursor(block), Cursor(details or no_details), chains, histograms))
        require(len(batch) == min(batch_size, count - len(contexts)), "a batch has the wrong size")
        contexts += batch
    require(len(contexts) == count, "contexts are missing")
    return contexts


# "Functions", "Order"

class Function(NamedTuple):
    guid: int
    has_record: bool
    ranges: bytes
    call_sites: bytes
    descriptions: bytes


def read_function(table: Cursor) -> Function:
    guid, has_record = table.u64(), table.u8()
    sizes = [table.varint() for _ in range(3)]
    return Function(guid, bool(has_record), *(table.take(size) for size in sizes))


def read_hash_table(content: bytes) -> dict[int, Function]:
    """Gives each function by the offset of its item."""
    if not content:
        return {}
    seed = Cursor(content).u64()
    offsets = Cursor(content, Cursor(content, len(content) - 8).u64())
    bucket_count, item_count = offsets.u64(), offsets.u64()
    functions = {}
    for number in range(bucket_count):
        bucket = Cursor(content, offsets.u64())
        for _ in range(bucket.varint() if bucket.offset else 0):
            offset = bucket.offset
            functions[offset] = function = read_function(bucket)
            require(xxh3(function.guid.to_bytes(8, "little"), seed) % bucket_count == number,
                    "a function is in the wrong bucket")
    require(len(functions) == item_count, "the hash table miscounts its items")
    return functions


def read_functions(sections: dict[int, Section]) -> list[Function]:
    by_offset = read_hash_table(sections[Kind.FUNCTIONS].content())
    order = Cursor(sections[Kind.ORDER].content())
    offsets = [order.u64() for _ in range(sections[Kind.ORDER].item_count)]
    require(sorted(offsets) == sorted(by_offset), "the order does not list each function once")
    functions = [by_offset[offset] for offset in offsets]
    require(all(a.guid < b.guid for a, b in pairwise(functions)), "the GUIDs do not ascend")
    return functions


def read_ranges(part: Cursor, contexts: list[Json]) -> Iterator[Json]:
    end = 0
    while part.more():
        first = end + part.varint()
        end = first + part.varint()
        copies = part.varint()
        for number in range(first, end):
            yield from [numbered(contexts, number)] * copies


def read_call_sites(part: Cursor, chains: list[Chain]) -> Iterator[Json]:
    chain = -1
    while part.more():
        chain += 1 + part.varint()
        callees = [part.u64() for _ in range(part.varint())]
        yield {"frames": numbered(chains, chain), "callees": callees}


def read_descriptions(function: Function, strings: list[str]) -> Iterator[Json]:
    part = Cursor(function.descriptions)
    while part.more():
        texts = {key: numbered(strings, part.u32()) for key in ("build_id", "name", "file")}
        yield {"guid": function.guid, **texts, "line": part.u32()}


# "Data"

def read_data_entry(item: Cursor, strings: list[str]) -> Json:
    kind, subject, accesses = numbered(DATA_KINDS, item.varint()), item.varint(), item.varint()
    locations = []
    while item.more():
        locations.append((numbered(strings, item.varint()), item.varint()))
    return {
        "kind": kind,
        "subject": numbered(strings, subject) if kind.endswith("symbol") else subject,
        "accesses": accesses,
        "locations": locations,
    }


def decode(file: bytes) -> Json:
    sections = read_sections(file)
    summary = read_summary(sections[Kind.SUMMARY])
    strings = [item.decode(errors="surrogateescape")
               for item in sections[Kind.STRINGS].list_items()]
    chains = [read_chain(Cursor(item)) for item in sections[Kind.CHAINS].list_items()]
    contexts = read_contexts(sections, summary.batch_size, chains)
    functions = read_functions(sections)
    records = [{
        "guid": function.guid,
        "alloc_sites": list(read_ranges(Cursor(function.ranges), contexts)),
        "call_sites": list(read_call_sites(Cursor(function.call_sites), chains)),
    } for function in functions if function.has_record]
    require(len(records) == summary.record_count, "the summary miscounts the records")
    return {
        "flags": summary.flags,
        "tallies": summary.tallies,
        "pruned_at": summary.pruned_at,
        "build_ids": [numbered(strings, Cursor(item).varint())
                      for item in sections[Kind.BUILD_IDS].list_items()],
        "descriptions": [description for function in functions
                         for description in read_descriptions(function, strings)],
        "records": records,
        "data": [read_data_entry(Cursor(item), strings)
                 for item in sections[Kind.DATA].list_items()],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints an .hdx file as JSON.")
    parser.add_argument("file", type=Path)
    path = parser.parse_args().file
    try:
        print(json.dumps(decode(path.read_bytes())))
    except (OSError, Refused) as error:
        sys.exit(f"{path}: {error}")


if __name__ == "__main__":
    main()
