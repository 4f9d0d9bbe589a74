"""Functions, with their records and descriptions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from .contexts import Chain
from .file import Cursor, Json, Kind, Sections, numbered, require


# "Functions, records and descriptions"

class Function(NamedTuple):
    guid: int
    has_record: bool
    ranges: bytes
    call_sites: bytes
    descriptions: Sequence[Sequence[int]]


def read_functions(sections: Sections, guids: list[int]) -> Iterator[Function]:
    rows, records = sections[Kind.FUNCTIONS].rows(4), sections[Kind.RECORDS].content()
    descriptions = sections[Kind.DESCRIPTIONS].rows(4)
    require(len(rows) == len(guids) + bool(guids), "the functions are not a row for each GUID")
    for guid, (row, following) in zip(guids, pairwise(rows)):
        has_record, offset, ranges_size, first = row
        record = Cursor(records, offset)
        ranges = record.take(ranges_size)
        yield Function(guid, bool(has_record), ranges, record.take(following[1] - record.offset),
                       [numbered(descriptions, number) for number in range(first, following[3])])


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


def describe(cells: Sequence[int], strings: list[str]) -> Json:
    *numbers, line = cells
    texts = zip(("build_id", "name", "file"), (numbered(strings, number) for number in numbers))
    return {**dict(texts), "line": line}
