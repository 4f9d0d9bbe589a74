"""What hdx-v1.md says."""

import struct

from . import contexts
from .contexts import Chain, Frame
from .file import Cursor, Kind, Sections, require, xxh3
from .functions import Function

DESCRIPTION = struct.Struct("<4I")
DETAIL_COLUMNS = dict(list(contexts.DETAIL_COLUMNS.items())[:-4])


def read_chain(item: Cursor) -> Chain:
    frames = []
    while item.more():
        guid, line = item.u64(), item.varint()
        column, inline = divmod(item.varint(), 2)
        frames.append(Frame(guid, line, column, bool(inline)))
    return frames


def read_function(table: Cursor) -> Function:
    guid, has_record = table.u64(), table.u8()
    sizes = [table.varint() for _ in range(3)]
    ranges, call_sites, descriptions = (table.take(size) for size in sizes)
    require(len(descriptions) % DESCRIPTION.size == 0, "a description is cut short")
    return Function(guid, bool(has_record), ranges, call_sites,
                    list(DESCRIPTION.iter_unpack(descriptions)))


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


def read_functions(sections: Sections) -> list[Function]:
    by_offset = read_hash_table(sections[Kind.V1_FUNCTIONS].content())
    order = Cursor(sections[Kind.V1_ORDER].content())
    offsets = [order.u64() for _ in range(sections[Kind.V1_ORDER].item_count)]
    require(sorted(offsets) == sorted(by_offset), "the order does not list each function once")
    return [by_offset[offset] for offset in offsets]
