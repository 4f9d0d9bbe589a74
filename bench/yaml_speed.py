#!/usr/bin/env python3
"""YAML out and YAML in, beside llvm-profdata 22.

Out: one run of the workload, as LLVM's indexed file, is printed in full to /dev/null.
In: the first 100 MB or so of what LLVM prints become an indexed file. LLVM would need some 60 GB
for all of it.
"""

import itertools
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import (HEAPDEX, Command, Cost, at_least, llvm_merge, measure, print_table,
                     require_same_records, run, scratch, workload)

SAMPLE_BYTES = 100_000_000
LLVM_SHOW = ["llvm-profdata-22", "show", "--memory"]


def lines_of(command: Command) -> Iterator[bytes]:
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        yield from process.stdout


def write_sample(indexed: Path, sample: Path) -> None:
    """Cut LLVM's text off before the first alloc site that begins past the size."""
    with sample.open("wb") as file:
        file.writelines(itertools.takewhile(
            lambda line: line != b"      - Callstack:\n" or file.tell() < SAMPLE_BYTES,
            lines_of([*LLVM_SHOW, indexed])))


def to_indexed(program: Command, text: Path, output: Path) -> Command:
    return [*program, "merge", "--memprof-version=4", text, "-o", output]


def row(name: str, theirs: Cost, ours: Cost, cpu_floor: float) -> list[object]:
    return [name, theirs, ours, at_least(theirs.cpu / ours.cpu, cpu_floor),
            at_least(theirs.peak_mb / ours.peak_mb, 20)]


def main() -> None:
    binary, raws = workload(1)
    with scratch() as name:
        folder = Path(name)
        indexed, sample, shown = folder / "run.profdata", folder / "in.yaml", folder / "out.yaml"
        theirs, ours = folder / "llvm.profdata", folder / "heapdex.profdata"
        run(llvm_merge(binary, raws, indexed))
        write_sample(indexed, sample)

        reading = row(f"YAML in, {sample.stat().st_size / 1e6:.0f} MB",
                      measure(to_indexed(["llvm-profdata-22"], sample, theirs), repeats=1),
                      measure(to_indexed([HEAPDEX], sample, ours), repeats=3), 2)
        require_same_records(theirs, ours)

        # LLVM cannot read all of the text back, so the sample shows that the two agree.
        measure([HEAPDEX, "show", theirs], repeats=1, stdout=shown)
        run(to_indexed(["llvm-profdata-22"], shown, ours))
        require_same_records(theirs, ours)
        writing = row("YAML out, 1 run", measure([*LLVM_SHOW, indexed], repeats=1),
                      measure([HEAPDEX, "show", indexed], repeats=3), 10)
    print_table(["Job", "llvm-profdata", "heapdex", "Less CPU", "Less memory"], [writing, reading])


if __name__ == "__main__":
    main()
