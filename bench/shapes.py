"""Profiles of awkward shapes at two sizes: the cost must follow the size of the input."""

import math
import random
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from measure import (HEAPDEX, Command, at_most, build_lookup, measure_in_turns, print_table,
                     scratch)

GROWTH = 10
SPREAD = 0x9E3779B97F4A7C15


@dataclass
class Profile:
    """An LLVM indexed file, section 3 in container 9, by format-spec/llvm.md."""

    frames: dict[tuple[int, int], int] = field(default_factory=dict)
    stacks: list[int] = field(default_factory=list)
    records: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add_stack(self, frames: Iterable[tuple[int, int]]) -> int:
        """Store (GUID, line) pairs, innermost first, and give their index."""
        numbers = [self.frames.setdefault(frame, len(self.frames)) for frame in frames]
        self.stacks += [len(numbers), *numbers]
        return len(self.stacks) - len(numbers) - 1

    def write(self, path: Path) -> None:
        def words(*numbers: int) -> bytes:
            return struct.pack(f"<{len(numbers)}Q", *numbers)

        summary = words(6, 1, *[0] * 6, 999999, 0, 0)
        counters = 56 + len(summary)
        section = counters + 32
        data = bytearray(words(0x8169666F72706CFF, 9 | 1 << 62, 0, 0, counters, section,
                               counters + 24) + summary + words(1, 0, 0, 0))
        data += words(3, 0, 0, 0, 4, 1, 5, 10, 23)
        data += b"".join(struct.pack("<QIIB", guid, line, 0, 0) for guid, line in self.frames)
        stacks = len(data)
        data += struct.pack(f"<{len(self.stacks)}I", *self.stacks)
        payload, offsets = len(data), [0] * (1 << len(self.records).bit_length())
        buckets = defaultdict(list)
        for guid in self.records:
            buckets[guid % len(offsets)].append(guid)
        for bucket, guids in buckets.items():
            offsets[bucket] = len(data)
            data += struct.pack("<H", len(guids))
            for guid in guids:
                sites = self.records[guid]
                data += words(guid, 8, 16 + 32 * len(sites), guid, len(sites))
                data += b"".join(struct.pack("<IIQQQ", stack, 1, 8 + number, 5, 7)
                                 for number, stack in enumerate(sites)) + words(0)
        data += bytes(-len(data) % 8)
        data[section + 8:section + 32] = words(stacks, payload, len(data))
        path.write_bytes(data + words(len(offsets), len(self.records), *offsets))


def functions(guid_of: Callable[[int], int]) -> Callable[[Profile, int], None]:
    def fill(profile: Profile, count: int) -> None:
        for guid in map(guid_of, range(1, count + 1)):
            profile.records[guid].append(profile.add_stack([(guid, 1), (1, 2)]))
    return fill


def scattered(profile: Profile, count: int) -> None:
    choose = random.Random(1).randrange
    for number in range(count):
        guid = number * SPREAD % 2**64
        callers = [(choose(count) * SPREAD % 2**64, 2 + choose(2)) for _ in range(11)]
        profile.records[guid].append(profile.add_stack([(guid, 1), *callers]))


def one_function(profile: Profile, count: int) -> None:
    for number in range(count):
        callers = [(2, int(digit)) for digit in f"{number:07}"]
        profile.records[1].append(profile.add_stack([(1, 1), *callers]))


def one_long_stack(owner_of: Callable[[int], int]) -> Callable[[Profile, int], None]:
    def fill(profile: Profile, count: int) -> None:
        stack = profile.add_stack((1, line) for line in range(count))
        for number in range(count):
            profile.records[owner_of(number)].append(stack)
    return fill


# The smaller size of each. A bucket of LLVM's holds at most 65,535 items.
SHAPES = {
    "GUIDs in one bucket": (functions(lambda number: number << 40), 6_000),
    "GUIDs that count up": (functions(lambda number: number), 100_000),
    "functions with one context": (functions(lambda number: number * SPREAD % 2**64), 100_000),
    "functions with scattered frames": (scattered, 50_000),
    "contexts in one function": (one_function, 100_000),
    "records naming one stack as long": (one_long_stack(lambda number: number + 1), 5_000),
    "contexts with one stack as long": (one_long_stack(lambda number: 1), 5_000),
}

STEPS: dict[str, Callable[[Path], Command]] = {
    "LLVM to .hdx": lambda at: [HEAPDEX, "merge", at / "in", "-o", at / "out.hdx"],
    ".hdx to LLVM": lambda at: [HEAPDEX, "merge", at / "out.hdx", "-o", at / "out"],
    "verify LLVM": lambda at: [HEAPDEX, "verify", at / "out"],
    "verify .hdx": lambda at: [HEAPDEX, "verify", at / "out.hdx"],
    "top": lambda at: [HEAPDEX, "top", at / "out.hdx"],
    "stream": lambda at: [at / "lookup", at / "out.hdx"],
    "look each up": lambda at: [at / "lookup", at / "out.hdx", at / "guids"],
}

# A cursor hands out every frame of every site, and with one long stack those are the square of
# the size.
UNFOLDING = ("stream", "look each up")


def prepare(folder: Path, fill: Callable[[Profile, int], None], size: int) -> None:
    profile = Profile()
    fill(profile, size)
    profile.write(folder / "in")
    guids = random.Random(1).sample(list(profile.records), len(profile.records))
    (folder / "guids").write_text("".join(f"{guid:x}\n" for guid in guids))
    build_lookup(folder / "lookup")


def main() -> None:
    rows = []
    for shape, (fill, count) in SHAPES.items():
        n_log_n = round(GROWTH * math.log(GROWTH * count) / math.log(count), 1)
        with scratch() as small_at, scratch() as large_at:
            prepare(Path(small_at), fill, count)
            prepare(Path(large_at), fill, GROWTH * count)
            for name, step in STEPS.items():
                if name in UNFOLDING and shape.endswith("as long"):
                    continue
                small, large = measure_in_turns((step(Path(small_at)), 9),
                                                (step(Path(large_at)), 3))
                rows.append([f"{GROWTH * count:,} {shape}", name, large,
                             at_most(large.cpu / small.cpu, n_log_n),
                             at_most(large.peak_mb / small.peak_mb, GROWTH)])
    print_table(["Shape", "Step", "Cost", "CPU, against a tenth", "Memory"], rows)


if __name__ == "__main__":
    main()
