#!/usr/bin/python3
"""Prints an .hdx file as JSON.

Written from hdx.md and hdx-v1.md alone, to show that they are enough. It reads the whole file into
memory and checks every checksum. The quoted headings are those of hdx.md.
"""

import argparse
import json
import sys
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from decoding import v1
from decoding.contexts import DETAIL_COLUMNS, Chain, read_chains, read_contexts
from decoding.file import (Cursor, Json, Kind, Refused, Section, Sections, numbered, read_sections,
                           require)
from decoding.functions import Function, describe, read_call_sites, read_functions, read_ranges

TALLIES = 16
PRUNED_FLAG = 1 << 2
DATA_KINDS = ["sampled literal", "sampled symbol", "cold literal", "cold symbol"]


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


# "Timeline, namesakes and modules"

def read_extras(sections: Sections, strings: list[str], chains: list[Chain]) -> Json:
    return {
        "timeline": [{"process": process, "time": time, "bytes": size,
                      "frames": numbered(chains, chain - 1) if chain else None}
                     for process, time, size, chain in sections[Kind.TIMELINE].rows(4)],
        "namesakes": [{"origin": row[0], "frame": row[1:4], **describe(row[4:], strings)}
                      for row in sections[Kind.NAMESAKES].rows(8)],
        "modules": [{"build_id": numbered(strings, build_id), "path": numbered(strings, path)}
                    for build_id, path in sections[Kind.MODULES].rows(2)],
    }


Tables = tuple[list[Chain], list[Json], list[Function]]


def read_tables(sections: Sections) -> Tables:
    guids = [guid for guid, in sections[Kind.GUIDS].rows(1)]
    chains = read_chains(sections, guids)
    starts = [start for start, in sections[Kind.BATCHES].rows(1)]
    return (chains, read_contexts(sections, starts, DETAIL_COLUMNS, chains),
            list(read_functions(sections, guids)))


def read_v1_tables(sections: Sections, batch_size: int) -> Tables:
    chains = [v1.read_chain(Cursor(item)) for item in sections[Kind.V1_CHAINS].list_items()]
    count = sections[Kind.CONTEXTS].item_count
    starts = [*range(0, count, batch_size), count]
    return (chains, read_contexts(sections, starts, v1.DETAIL_COLUMNS, chains),
            v1.read_functions(sections))


def decode(file: bytes) -> Json:
    version, sections = read_sections(file)
    summary = read_summary(sections[Kind.SUMMARY])
    strings = [item.decode(errors="surrogateescape")
               for item in sections[Kind.STRINGS].list_items()]
    chains, contexts, functions = (
        read_tables(sections) if version > 1 else read_v1_tables(sections, summary.batch_size))
    require(all(a.guid < b.guid for a, b in pairwise(functions)), "the GUIDs do not ascend")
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
        "descriptions": [{"guid": function.guid, **describe(cells, strings)}
                         for function in functions for cells in function.descriptions],
        "records": records,
        "data": [read_data_entry(Cursor(item), strings)
                 for item in sections[Kind.DATA].list_items()],
        **(read_extras(sections, strings, chains) if version > 1 else {}),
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
