"""Raw profiles taken apart and put together again, by format-spec/llvm.md."""

import struct
from dataclasses import dataclass
from pathlib import Path

MAGIC = 0xFF6D70726F667281
FIELDS = """AllocCount TotalAccessCount MinAccessCount MaxAccessCount TotalSize MinSize MaxSize
    AllocTimestamp DeallocTimestamp TotalLifetime MinLifetime MaxLifetime AllocCpuId DeallocCpuId
    NumMigratedCpu NumLifetimeOverlaps NumSameAllocCpu NumSameDeallocCpu DataTypeId
    TotalAccessDensity MinAccessDensity MaxAccessDensity TotalLifetimeAccessDensity
    MinLifetimeAccessDensity MaxLifetimeAccessDensity""".split()
MIB = "IQQQQIIIIQIIIIIIIIQQIIQII"


@dataclass
class Mib:
    stack_id: int
    values: dict
    histogram: tuple = ()  # as stored


@dataclass
class Dump:
    version: int
    segments: list  # (start, end, offset, build id)
    mibs: list
    stacks: list  # (id, addresses)

    def to_bytes(self):
        sections = [self._section(self.segments, self._segment),
                    self._section(self.mibs, self._mib),
                    self._section(self.stacks, lambda stack: _words(
                        stack[0], len(stack[1]), *stack[1]))]
        starts = [48, 48 + len(sections[0]), 48 + len(sections[0]) + len(sections[1])]
        size = 48 + sum(map(len, sections))
        return _words(MAGIC, self.version, size, *starts) + b"".join(sections)

    @staticmethod
    def _section(entries, encode):
        data = _words(len(entries)) + b"".join(map(encode, entries))
        return data + bytes(-len(data) % 8)

    def _segment(self, segment):
        *numbers, build_id = segment
        length = [len(build_id)] if self.version >= 3 else []
        return _words(*numbers, *length) + build_id.ljust(32, b"\0")

    def _mib(self, mib):
        data = struct.pack("<Q" + MIB, mib.stack_id, *(mib.values[name] for name in FIELDS))
        if self.version < 4:
            return data
        entries = f"{len(mib.histogram)}{'Q' if self.version == 4 else 'H'}"
        return data + struct.pack("<IQ" + entries, len(mib.histogram), 0, *mib.histogram)


def _words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def read(path):
    """The dumps of a file."""
    data, dumps, at = Path(path).read_bytes(), [], 0

    def take(layout):
        nonlocal at
        values = struct.unpack_from("<" + layout, data, at)
        at += struct.calcsize("<" + layout)
        return values

    def section(offset, entry):
        nonlocal at
        at = offset
        return [entry() for _ in range(take("Q")[0])]

    def segment():
        numbers, length = take("3Q"), take("Q")[0] if version >= 3 else 0
        return (*numbers, take("32s")[0][:length])

    def mib():
        stack_id, *values = take("Q" + MIB)
        length = take("IQ")[0] if version >= 4 else 0
        return Mib(stack_id, dict(zip(FIELDS, values)),
                   take(f"{length}{'Q' if version == 4 else 'H'}"))

    def stack():
        stack_id, depth = take("2Q")
        return stack_id, take(f"{depth}Q")

    while (start := at) < len(data):
        _, version, size, segments, mibs, stacks = take("6Q")
        dumps.append(Dump(version, section(start + segments, segment), section(start + mibs, mib),
                          section(start + stacks, stack)))
        at = start + size
    return dumps


def write(path, *dumps):
    Path(path).write_bytes(b"".join(dump.to_bytes() for dump in dumps))
    return path
