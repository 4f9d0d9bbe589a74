#!/usr/bin/env python3
"""Merging runs of a program with much debug info in many units, where symbolizing is the cost."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from measure import (CACHE, HEAPDEX, Command, at_least, llvm_merge, measure_in_turns, print_table,
                     require_same_records, run, scratch)

UNITS = 56
LEAST_DEBUG_MB = 40
FLOORS = {1: (4, 3), 8: (20, 15)}  # runs: (CPU time, peak memory)
COMPILER = ["clang++-22", "-std=c++17", "-O2", "-g", "-fdebug-info-for-profiling",
            "-fmemory-profile", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer",
            "-fno-optimize-sibling-calls"]

# Compiled once. Each unit is a copy of the object file with its own name in place of this one,
# which changes its symbols and the names in its debug info alike.
PLACEHOLDER = "unitXX"
UNIT = """
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

void descend(unsigned seed, int depth);

namespace unitXX {
template <int Kind> struct Item {
    std::string name;
    std::vector<std::shared_ptr<Item>> parts;
};

template <int Kind> __attribute__((noinline)) void fill(unsigned seed, int depth)
{
    std::map<unsigned, Item<Kind>> sorted;
    std::unordered_map<std::string, Item<Kind>> hashed;
    for (unsigned i = 0; i < 3; i++) {
        Item<Kind> &item = sorted[seed + i];
        item.name.assign(20 + (seed + i) % 9, 'x');
        item.parts.push_back(std::make_shared<Item<Kind>>());
        hashed[item.name] = item;
    }
    descend(seed, depth);
}

template <int... Kinds> void choose(unsigned seed, int depth, std::integer_sequence<int, Kinds...>)
{
    ((seed / 256 % sizeof...(Kinds) == Kinds ? fill<Kinds>(seed, depth) : void()), ...);
}

void work(unsigned seed, int depth)
{
    choose(seed, depth, std::make_integer_sequence<int, 5>());
}
}
"""

MAIN = """
#include <cstdlib>
%s
static void (*const units[])(unsigned, int) = {%s};

void descend(unsigned seed, int depth)
{
    seed = seed * 1664525 + 1013904223;
    if (depth > 0)
        units[seed / 65536 %% (sizeof units / sizeof *units)](seed, depth - 1);
}

int main(int, char **words)
{
    for (unsigned round = 0; round < 1500; round++)
        descend(std::atoi(words[1]) * 100003 + round, 5);
}
"""


def build(binary: Path) -> None:
    names = [f"unit{number:02}" for number in range(UNITS)]
    with scratch() as temporary:
        folder = Path(temporary)
        source, model = folder / f"{PLACEHOLDER}.cpp", folder / "model.o"
        source.write_text(UNIT)
        run([*COMPILER, "-c", source, "-o", model])
        objects = [folder / f"{name}.o" for name in names]
        for name, path in zip(names, objects):
            path.write_bytes(model.read_bytes().replace(PLACEHOLDER.encode(), name.encode()))
        (folder / "main.cpp").write_text(MAIN % (
            "\n".join(f"namespace {name} {{ void work(unsigned, int); }}" for name in names),
            ", ".join(f"{name}::work" for name in names)))
        run([*COMPILER, "-Wl,--build-id,-z,noseparate-code", folder / "main.cpp", *objects,
             "-o", binary])


def profile(binary: Path, number: int) -> Path:
    raw = binary.with_name(f"run{number}.memprofraw")
    if not raw.exists():
        options = {"MEMPROF_OPTIONS": f"log_path={raw}"}
        with subprocess.Popen([binary, str(number)], env={**os.environ, **options}) as child:
            if child.wait() != 0:
                sys.exit(f"{binary} failed")
        Path(f"{raw}.{child.pid}").rename(raw)
    return raw


def debug_mb(binary: Path) -> float:
    rows = (line.split() for line in run(["size", "-A", binary]).splitlines())
    return sum(int(row[1]) for row in rows if row and row[0].startswith(".debug_")) / 2**20


def compare(binary: Path, runs: int) -> list[object]:
    raws = [profile(binary, number) for number in range(1, runs + 1)]
    with scratch() as folder:
        expected, actual = Path(folder) / "llvm.profdata", Path(folder) / "heapdex.profdata"
        command: Command = [HEAPDEX, "merge", *raws, "--binary", binary, "--memprof-version", 4,
                            "-o", actual]
        peer, ours = measure_in_turns((llvm_merge(binary, raws, expected), 3), (command, 7))
        require_same_records(expected, actual, *(["--allow-extra-callsites"] if runs > 1 else []))
    cpu_floor, memory_floor = FLOORS[runs]
    return [runs, peer, ours, at_least(peer.cpu / ours.cpu, cpu_floor),
            at_least(peer.peak_mb / ours.peak_mb, memory_floor)]


def main() -> None:
    key = hashlib.sha256(repr((UNITS, COMPILER, UNIT, MAIN)).encode()).hexdigest()[:12]
    binary = CACHE / f"heavy-debug-{key}" / "bin"
    if not binary.exists():
        binary.parent.mkdir(parents=True, exist_ok=True)
        build(binary)
    size = debug_mb(binary)
    if size < LEAST_DEBUG_MB:
        sys.exit(f"{binary} has only {size:.0f} MB of debug info")
    print(f"A generated program of {UNITS} units with {size:.0f} MB of debug info\n")
    print_table(["Runs", "llvm-profdata-22", "heapdex", "Less CPU time", "Less peak memory"],
                [compare(binary, runs) for runs in FLOORS])


if __name__ == "__main__":
    main()
