#!/usr/bin/python3
"""Print an .hdx file as JSON, by the rules of hdx.md. It is meant to be read, not to be fast.

It checks every checksum, and enough of the other rules to notice a misreading of them.

usage: decoder.py FILE
"""

import json
import struct
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xxhash
import zstandard

MAGIC = bytes.fromhex("89 48 44 58 0d 0a 1a 0a")
SUMMARY, CONTEXTS, DETAILS, HISTOGRAMS, CHAINS, STRINGS, FUNCTIONS, ORDER, BUILD_IDS, DATA = \
    range(1, 11)
FIELDS = """AllocCount TotalAccessCount MinAccessCount MaxAccessCount TotalSize MinSize MaxSize
    AllocTimestamp DeallocTimestamp TotalLifetime MinLifetime MaxLifetime AllocCpuId DeallocCpuId
    NumMigratedCpu NumLifetimeOverlaps NumSameAllocCpu NumSameDeallocCpu DataTypeId
    TotalAccessDensity MinAccessDensity MaxAccessDensity TotalLifetimeAccessDensity
    MinLifetimeAccessDensity MaxLifetimeAccessDensity AccessHistogramSize""".split()
FIELD_BITS = {name: 1 << number for number, name in enumerate(FIELDS, start=1)}
DATA_KINDS = ("sampled literal", "sampled symbol", "cold literal", "cold symbol")
WORD = 2 ** 64

Json = dict[str, Any]
Frame = tuple[int, int, int, bool]
Prediction = Callable[[dict[str, int]], int]


def over(dividend: int, divisor: int) -> int:
    return dividend % WORD // (divisor or 1)


def same(name: str) -> Prediction:
    return lambda known: known[name]


def total(mean: str) -> Prediction:
    return lambda known: known[mean] * (known["AllocCount"] or 1)


def ratio(dividend: str, factor: int, divisor: str) -> Prediction:
    return lambda known: over(known[dividend] * factor, known[divisor])


def maximum(of: str) -> Prediction:
    return lambda known: over(2 * known["Total" + of], known["AllocCount"]) - known["Min" + of]


COLUMNS: dict[str, Prediction | None] = {
    "Mask": same("UsualMask"),
    "AllocCount": None,
    "MeanSize": None,
    "TotalSize": total("MeanSize"),
    "MeanLifetime": None,
    "TotalLifetime": total("MeanLifetime"),
    "MeanDensity": None,
    "Density": total("MeanDensity"),
    "TotalLifetimeAccessDensity": ratio("Density", 1000, "MeanLifetime"),
    "MinSize": same("MeanSize"),
    "MaxSize": maximum("Size"),
    "MinLifetime": same("MeanLifetime"),
    "MaxLifetime": maximum("Lifetime"),
    "TotalAccessDensity": same("Density"),
    "TotalAccessCount":
        lambda known: over(known["TotalAccessDensity"] * (known["MeanSize"] or 1) + 99, 100),
    "MinAccessCount": ratio("TotalAccessCount", 1, "AllocCount"),
    "MaxAccessCount": maximum("AccessCount"),
    "MinAccessDensity": ratio("MinAccessCount", 100, "MinSize"),
    "MaxAccessDensity": ratio("MaxAccessCount", 100, "MaxSize"),
    "MinLifetimeAccessDensity": ratio("MinAccessDensity", 1000, "MinLifetime"),
    "MaxLifetimeAccessDensity": ratio("MaxAccessDensity", 1000, "MaxLifetime"),
    "AllocTimestamp": None,
    "DeallocTimestamp": lambda known: known["AllocTimestamp"] + known["MeanLifetime"],
    "AllocCpuId": None,
    "DeallocCpuId": same("AllocCpuId"),
    "NumMigratedCpu": None,
    "NumLifetimeOverlaps": None,
    "NumSameAllocCpu": lambda known: known["AllocCount"] - 1,
    "NumSameDeallocCpu": same("NumSameAllocCpu"),
    "DataTypeId": None,
    "AccessHistogramSize": None,
    "HistogramBytes": None,
}


class BadFile(Exception):
    pass


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise BadFile(problem)


def xxh3(data: bytes, seed: int = 0) -> int:
    return int(xxhash.xxh3_64_intdigest(data, seed))


class Stream:
    """Bytes and a position in them. It is true while some are left."""

    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data, self.at = data, at

    def __bool__(self) -> bool:
        return self.at < len(self.data)

    def take(self, size: int) -> bytes:
        require(0 <= self.at <= len(self.data) - size, "data runs past the end")
        self.at += size
        return self.data[self.at - size:self.at]

    def unpack(self, types: str) -> tuple[Any, ...]:
        return struct.unpack("<" + types, self.take(struct.calcsize("<" + types)))

    def u64(self) -> int:
        return int.from_bytes(self.take(8), "little")

    def varint(self) -> int:
        value = 0
        for shift in range(0, 64, 7):
            [byte] = self.take(1)
            value |= (byte & 0x7f) << shift
            if byte < 0x80 and value < WORD:
                return value
        raise BadFile("a number exceeds 64 bits")

    def varints(self) -> Iterator[int]:
        while self:
            yield self.varint()

    def columns(self, count: int) -> list["Stream"]:
        return [Stream(self.take(self.varint())) for _ in range(count)]


@dataclass
class Section:
    item_count: int = 0
    blocks: list[bytes] = field(default_factory=list)

    def content(self) -> bytes:
        return b"".join(self.blocks)

    def items(self) -> list[Stream]:
        """Those of a list."""
        if not self.item_count:
            return []
        content, count = self.content(), self.item_count + 1
        offsets = Stream(content, len(content) - 8 * count).unpack(f"{count}Q")
        return [Stream(content[start:end]) for start, end in zip(offsets, offsets[1:])]


def read_block(file: bytes, entry: bytes) -> bytes:
    offset, stored_size, plain_size, checksum = Stream(entry).unpack("QIIQ")
    stored = Stream(file, offset).take(stored_size)
    require(xxh3(entry[:16], xxh3(stored)) == checksum, f"wrong checksum of the block at {offset}")
    if stored_size == plain_size:
        return stored
    plain: bytes = zstandard.ZstdDecompressor().decompress(stored, max_output_size=plain_size)
    require(len(plain) == plain_size, "a block has the wrong size")
    return plain


def read_sections(file: bytes) -> dict[int, Section]:
    magic, version, required, _, count, size, directory_checksum, checksum = \
        Stream(file).unpack("8sIIIIQQQ")
    require(magic == MAGIC and xxh3(file[:40]) == checksum, "wrong header")
    require(version == 1 and not required, f"version {version}, required features {required:#x}")
    require(size == len(file), "wrong size")
    directory = Stream(file, size - 48 * count).take(48 * count)
    require(xxh3(directory) == directory_checksum, "wrong checksum of the directory")

    entries = list(struct.iter_unpack("<IIQQQQQ", directory))
    indexes = Stream(file, 48 + sum(entry[5] for entry in entries))
    sections = {kind: Section() for kind in range(SUMMARY, DATA + 1)}
    for kind, page_size, item_count, block_count, plain_size, _, checksum in entries:
        index = indexes.take(24 * block_count)
        require(xxh3(index) == checksum, "wrong checksum of an index")
        blocks = [read_block(file, index[at:at + 24]) for at in range(0, len(index), 24)]
        require(sum(map(len, blocks)) == plain_size, "a section has the wrong size")
        require(not page_size or all(len(page) == page_size for page in blocks[:-1]), "wrong pages")
        sections[kind] = Section(item_count, blocks)
    require(indexes.at == size - len(directory), "the parts do not fill the file")
    return sections


def read_chain(item: Stream) -> list[Frame]:
    frames = []
    while item:
        guid, line, column = item.u64(), item.varint(), item.varint()
        frames.append((guid, line, column // 2, column % 2 == 1))
    return frames


@dataclass
class Context:
    owners: list[int]
    frames: list[Frame]
    counters: Json


def read_counters(usual_mask: int, columns: list[Stream], histograms: Stream) -> Json:
    known = {"UsualMask": usual_mask}
    for (name, predict), column in zip(COLUMNS.items(), columns, strict=True):
        stored = column.varint() if column.data else 0
        if name in FIELD_BITS and not known["Mask"] & FIELD_BITS[name]:
            known[name] = 0
        elif predict is None:
            known[name] = stored
        else:
            difference = -((stored + 1) // 2) if stored % 2 else stored // 2
            known[name] = (predict(known) + difference) % WORD
    counters: Json = {name: known[name] for name in FIELDS if known["Mask"] & FIELD_BITS[name]}
    if known["Mask"] & 1:
        counters["histogram"] = list(Stream(histograms.take(known["HistogramBytes"])).varints())
    return counters


def read_batch(core: Stream, details: Stream, histograms: bytes,
               chains: list[list[Frame]]) -> Iterator[Context]:
    usual_mask = core.varint()
    groups, dropped, added, new_callers = stack_columns = core.columns(4)
    entries = Stream(histograms, details.varint() if details else 0)
    columns = core.columns(9) + (details.columns(23) if details else [Stream(b"")] * 23)
    while groups:
        site, is_explicit = divmod(groups.varint(), 2)
        owners = [groups.u64()] if is_explicit else [frame[0] for frame in chains[site]]
        callers: list[int] = []
        for _ in range(groups.varint()):
            del callers[len(callers) - dropped.varint():]
            callers += [new_callers.varint() for _ in range(added.varint())]
            frames = [frame for chain in (site, *reversed(callers)) for frame in chains[chain]]
            yield Context(owners, frames, read_counters(usual_mask, columns, entries))
    require(not any([core, details, *stack_columns, *columns]), "a batch has bytes to spare")


def read_contexts(sections: dict[int, Section], chains: list[list[Frame]],
                  batch_size: int) -> list[Context]:
    cores, histograms = sections[CONTEXTS].blocks, sections[HISTOGRAMS].content()
    contexts: list[Context] = []
    for core, details in zip(cores, sections[DETAILS].blocks or [b""] * len(cores), strict=True):
        require(len(contexts) % batch_size == 0, "a batch has the wrong size")
        contexts += read_batch(Stream(core), Stream(details), histograms, chains)
    require(len(contexts) == sections[CONTEXTS].item_count, "wrong number of contexts")
    return contexts


@dataclass
class Function:
    guid: int
    has_record: bool
    ranges: Stream
    call_sites: Stream
    descriptions: Stream


def read_function(table: Stream) -> Function:
    guid, has_record = table.unpack("Q?")
    sizes = [table.varint() for _ in range(3)]
    return Function(guid, has_record, *(Stream(table.take(size)) for size in sizes))


def find_function(table: bytes, guid: int) -> int | None:
    """The offset of a function's item."""
    seed, start = Stream(table).u64(), Stream(table, len(table) - 8).u64()
    number = xxh3(guid.to_bytes(8, "little"), seed) % Stream(table, start).u64()
    bucket = Stream(table, Stream(table, start + 16 + 8 * number).u64())
    for _ in range(bucket.varint() if bucket.at else 0):
        offset = bucket.at
        if read_function(bucket).guid == guid:
            return offset
    return None


def read_functions(sections: dict[int, Section]) -> Iterator[Function]:
    table, order = sections[FUNCTIONS].content(), Stream(sections[ORDER].content())
    while order:
        offset = order.u64()
        function = read_function(Stream(table, offset))
        require(find_function(table, function.guid) == offset, "a look-up fails")
        yield function


def context_numbers(ranges: Stream) -> Iterator[int]:
    end = 0
    while ranges:
        first, count, copies = end + ranges.varint(), ranges.varint(), ranges.varint()
        end = first + count
        yield from (number for number in range(first, end) for _ in range(copies))


def read_call_sites(sites: Stream, chains: list[list[Frame]]) -> Iterator[Json]:
    chain = -1
    while sites:
        chain += 1 + sites.varint()
        yield {"frames": chains[chain], "callees": [sites.u64() for _ in range(sites.varint())]}


def read_records(functions: list[Function], contexts: list[Context],
                 chains: list[list[Frame]]) -> list[Json]:
    records = []
    unclaimed = Counter((owner, number) for number, context in enumerate(contexts)
                        for owner in context.owners)
    for function in functions:
        numbers = list(context_numbers(function.ranges))
        unclaimed.subtract((function.guid, number) for number in numbers)
        if function.has_record:
            records.append({
                "guid": function.guid,
                "alloc_sites": [{"frames": contexts[number].frames, **contexts[number].counters}
                                for number in numbers],
                "call_sites": list(read_call_sites(function.call_sites, chains))})
    require(not any(unclaimed.values()), "the ranges disagree with the contexts")
    return records


def read_descriptions(function: Function, strings: list[str]) -> Iterator[Json]:
    while function.descriptions:
        build_id, name, file, line = function.descriptions.unpack("4I")
        yield {"guid": function.guid, "build_id": strings[build_id], "name": strings[name],
               "file": strings[file], "line": line}


def read_datum(item: Stream, strings: list[str]) -> Json:
    kind, subject, accesses, *locations = item.varints()
    return {"kind": DATA_KINDS[kind], "subject": strings[subject] if kind % 2 else subject,
            "accesses": accesses,
            "locations": [(strings[file], line)
                          for file, line in zip(locations[::2], locations[1::2], strict=True)]}


def decode(file: bytes) -> Json:
    sections = read_sections(file)
    summary = Stream(sections[SUMMARY].content())
    batch_size, record_count, _, _, flags, *tallies = (summary.varint() for _ in range(5 + 16))
    chains = [read_chain(item) for item in sections[CHAINS].items()]
    strings = [item.data.decode(errors="surrogateescape") for item in sections[STRINGS].items()]
    functions = list(read_functions(sections))
    records = read_records(functions, read_contexts(sections, chains, batch_size), chains)
    require(len(records) == record_count, "wrong number of records")
    return {"flags": flags,
            "tallies": tallies,
            "pruned_at": summary.unpack("ddd?") if flags & 4 else None,
            "build_ids": [strings[item.varint()] for item in sections[BUILD_IDS].items()],
            "descriptions": [description for function in functions
                             for description in read_descriptions(function, strings)],
            "records": records,
            "data": [read_datum(item, strings) for item in sections[DATA].items()]}


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit(__doc__)
    try:
        print(json.dumps(decode(Path(arguments[0]).read_bytes())))
    except (BadFile, OSError) as problem:
        sys.exit(f"{arguments[0]}: {problem}")


if __name__ == "__main__":
    main(sys.argv[1:])
