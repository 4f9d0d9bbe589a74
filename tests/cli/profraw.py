"""Writes raw profiles of counters, in the dialects that no compiler at hand gives."""

import hashlib
import struct
import zlib
from dataclasses import dataclass, field

IR = 1 << 56


@dataclass
class Function:
    name: str
    hash: int
    counters: list
    bitmap: bytes = b""
    calls: list = field(default_factory=list)  # for each site, {the number of a function: count}


def guid(name):
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


def padded(data):
    return data + bytes(-len(data) % 8)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def profile(functions, version=10, order="<", pointer="Q", kind=IR, base=0x40000):
    """The bytes of one profile, as INSTR_PROF_RAW_HEADER and INSTR_PROF_DATA lay them out."""
    def since(first, *values):
        return list(values) if version >= first else []

    def pack(layout, *values):
        return struct.pack(order + layout, *values)

    def record(function, number, counters_at, bitmap_at):
        pointers = [counters_at, *since(11, 0), *since(9, bitmap_at), base + 16 * number, 0]
        sites = [len(function.calls), 0, *since(10, 0), *since(11, 0)]
        data = pack(f"QQ{len(pointers)}{pointer}I{len(sites)}H", guid(function.name), function.hash,
                    *pointers, len(function.counters), *sites)
        data += bytes(-len(data) % 4)
        return padded(data + (pack("I", len(function.bitmap)) if version >= 9 else b""))

    size, delta = len(record(functions[0], 0, 0, 0)), 0x100000
    records = counters = bitmaps = values = b""
    for number, function in enumerate(functions):
        records += record(function, number, delta + len(counters) - number * size,
                          2 * delta + len(bitmaps) - number * size)
        counters += pack(f"{len(function.counters)}Q", *function.counters)
        bitmaps += function.bitmap
        if function.calls:
            body = padded(bytes(map(len, function.calls))) + b"".join(
                pack("QQ", base + 16 * target, count)
                for site in function.calls for target, count in site.items())
            values += pack("4I", 16 + len(body), 1, 0, len(function.calls)) + body
    text = b"\1".join(function.name.encode() for function in functions)
    names = varint(len(text)) + varint(len(zlib.compress(text))) + zlib.compress(text)
    header = [0xff6c70726f667281 if pointer == "Q" else 0xff6c70726f665281, version | kind, 0,
              len(functions), 0, len(counters) // 8, 0, *since(9, len(bitmaps), -len(bitmaps) % 8),
              *since(11, 0, 0, 0), len(names), delta, *since(9, 2 * delta), 0, *since(10, 0, 0),
              2 if version >= 10 else 1]
    return (pack(f"{len(header)}Q", *header) + records + counters + padded(bitmaps) + padded(names)
            + values)
