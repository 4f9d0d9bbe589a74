"""Merging on one thread, beside the last release of heapdex.

With BINARY RAW... it measures the runs of another program instead.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from measure import (HEAPDEX, Command, at_least, at_most, measure_in_turns, print_table,
                     released_heapdex, require_same_records, run, scratch, wide_program, workload)


def compare(job: str, binary: Path, raws: Sequence[Path], output: Path, floors: tuple[float, float],
            archived: Sequence[Path] = ()) -> list[object]:
    """Each program adds `raws` to its own .hdx file of `archived`."""
    commands: list[Command] = []
    outputs = []
    for name, program in ("released", released_heapdex()), ("ours", HEAPDEX):
        archives = [output.with_name(f"{name}-archive.hdx")] if archived else []
        for archive in archives:
            run([program, "merge", *archived, "--binary", binary, "-o", archive])
        outputs.append(output.with_stem(name))
        commands.append([program, "merge", *archives, *raws, "--binary", binary, "-j1",
                         "-o", outputs[-1]])
    before, now = measure_in_turns(*((command, 9) for command in commands))
    # One writer gives equal records equal bytes.
    again = [path.with_suffix(".again") for path in outputs]
    for path, copy in zip(outputs, again):
        run([HEAPDEX, "merge", path, "--memprof-version=4", "-o", copy])
    if again[0].read_bytes() != again[1].read_bytes():
        require_same_records(again[0], again[1])
    memory = (at_most(now.peak_mb, floors[1], " MB") if archived
              else at_least(before.peak_mb / now.peak_mb, floors[1]))
    return [job, before, now, at_least(before.cpu / now.cpu, floors[0]), memory]


def main(arguments: Sequence[str]) -> None:
    with scratch() as name:
        llvm, hdx = Path(name) / "out.profdata", Path(name) / "out.hdx"
        if arguments:
            binary, *raws = map(Path, arguments)
            rows = [compare(f"{binary.name}, to LLVM", binary, raws, llvm, (0.95, 0.95))]
        else:
            binary, raws = workload(32)
            rows = [compare("8 workload runs, to LLVM", binary, raws[:8], llvm, (0.95, 0.95)),
                    compare("8 workload runs, to .hdx", binary, raws[:8], hdx, (1.2, 0.95)),
                    compare("1 run added to the .hdx of 31", binary, raws[31:], hdx, (0.95, 48),
                            raws[:31]),
                    compare("4 runs of the wide program, to LLVM", *wide_program(4), llvm,
                            (1.3, 0.9))]
        print_table(["Merge", "Released", "heapdex", "Less CPU", "Less memory"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
