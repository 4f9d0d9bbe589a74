"""Merging raw profiles, beside llvm-profdata-22.

With no arguments it measures the workload and the wide program. The former's 32 runs
take the peer 15 GB of memory.
With BINARY RAW... it measures the first and all of the runs of another program.
"""

import filecmp
import sys
from array import array
from collections.abc import Sequence
from pathlib import Path

from measure import (HEAPDEX, Command, at_least, at_most, llvm_merge, measure_in_turns,
                     print_table, require_same_records, run, scratch, wide_program, workload)

# Runs: how many times less CPU time and peak memory than the peer.
WORKLOAD_FLOORS = {1: (15, 6), 8: (35, 30), 32: (50, 40)}
WIDE_FLOORS = {1: (8, 4), 4: (22, 10)}
WIDE_HDX_FLOORS = {1: (8, 4), 4: (14, 10)}
OTHER_FLOORS = ((4, 3), (20, 15))

# Not 0, where the debug info of code that the linker discarded begins.
NOWHERE = 1 << 62


def merge(binary: Path, inputs: Sequence[Path], output: Path, *flags: str) -> Command:
    return [HEAPDEX, "merge", *inputs, "--binary", binary, *flags, "-o", output]


def require_same_bytes(first: Path, second: Path) -> None:
    if not filecmp.cmp(first, second, shallow=False):
        sys.exit(f"{first.name} and {second.name} differ")


def without_stray_addresses(raw: Path, copy: Path) -> Path:
    """Copy a one-dump raw profile, with NOWHERE for each address that lies in no segment."""
    words = array("Q", raw.read_bytes())
    segments, stacks = words[3] // 8, words[5] // 8
    ranges = [(words[segments + 1 + 8 * i], words[segments + 2 + 8 * i])
              for i in range(words[segments])]
    strays = {word for word in set(words[stacks:])
              if not any(start <= word < end for start, end in ranges)}
    at = stacks + 1
    for _ in range(words[stacks]):
        first, at = at + 2, at + 2 + words[at + 1]
        if not strays.isdisjoint(words[first:at]):
            words[first:at] = array("Q", (NOWHERE if pc in strays else pc
                                          for pc in words[first:at]))
    copy.write_bytes(words.tobytes())
    return copy


def require_agreement(binary: Path, raws: Sequence[Path], theirs: Path, ours: Path,
                      folder: Path) -> None:
    """The peer loses the call sites of later inputs, so ours may have more.

    It also invents frames from stray addresses, which a series of runs is likely to have. So for
    several it runs once more, untimed, on copies without them.
    """
    if len(raws) > 1:
        copies = [without_stray_addresses(raw, folder / raw.name) for raw in raws]
        run(llvm_merge(binary, copies, theirs))
    require_same_records(theirs, ours, "--allow-extra-callsites")


def beside_peer(binary: Path, raws: Sequence[Path], floors: Sequence[tuple[int, int]],
                folder: Path) -> list[list[object]]:
    """`floors` has those for LLVM's format, and those for .hdx."""
    theirs, llvm, hdx = folder / "peer.profdata", folder / "out.profdata", folder / "out.hdx"
    peer, *costs = measure_in_turns((llvm_merge(binary, raws, theirs), 3 if len(raws) <= 8 else 1),
                                    (merge(binary, raws, llvm, "--memprof-version=4"), 7),
                                    (merge(binary, raws, hdx), 7))
    run([HEAPDEX, "merge", hdx, "--memprof-version=4", "-o", folder / "again.profdata"])
    require_same_bytes(llvm, folder / "again.profdata")
    peers_size = theirs.stat().st_size
    require_agreement(binary, raws, theirs, llvm, folder)
    return [[len(raws), name, peer, cost, at_least(peer.cpu / cost.cpu, floor[0]),
             at_least(peer.peak_mb / cost.peak_mb, floor[1]),
             f"{output.stat().st_size / peers_size:.2f}"]
            for name, cost, output, floor in zip(("LLVM", ".hdx"), costs, (llvm, hdx), floors)]


def under_a_limit(binary: Path, raws: Sequence[Path], output: Path) -> list[list[object]]:
    limited, tenfold = output.with_stem("limited"), output.with_stem("tenfold")
    free, few, many = measure_in_turns(
        (merge(binary, raws, output), 5), (merge(binary, raws, limited, "--memory-limit=64M"), 5),
        (merge(binary, 10 * list(raws), tenfold, "--memory-limit=64M"), 1))
    require_same_bytes(output, limited)
    tenfold.unlink()
    return [[f"32 runs to {output.suffix} in 64M", few, at_most(few.peak_mb, 64, " MB"),
             f"CPU {at_most(few.cpu / free.cpu, 3)} of no limit"],
            [f"320 inputs to {output.suffix} in 64M", many, at_most(many.peak_mb, 64, " MB"),
             f"CPU {at_most(many.cpu / few.cpu, 13)} of 32"]]


def with_threads(binary: Path, raws: Sequence[Path], folder: Path) -> list[object]:
    one, two = measure_in_turns(*((merge(binary, raws, folder / f"j{n}.hdx", f"-j{n}"), 7)
                                  for n in (1, 2)))
    require_same_bytes(folder / "j1.hdx", folder / "j2.hdx")
    return ["32 runs to .hdx, -j 2", two, f"wall {two.wall:.2f} s, with -j 1 {one.wall:.2f} s",
            at_least(one.wall / two.wall, 1.6)]


def one_more_run(binary: Path, raws: Sequence[Path], folder: Path) -> list[object]:
    run(merge(binary, raws[:-1], folder / "old.hdx"))
    added, again = measure_in_turns(
        (merge(binary, [folder / "old.hdx", raws[-1]], folder / "added.hdx"), 7),
        (merge(binary, raws, folder / "again.hdx"), 7))
    require_same_bytes(folder / "added.hdx", folder / "again.hdx")
    return ["1 run added to the .hdx of 32", added, f"wall {at_least(again.wall / added.wall, 1)}",
            f"CPU {at_least(again.cpu / added.cpu, 1)}"]


def print_beside_peer(binary: Path, raws: Sequence[Path], floors: dict[int, tuple[int, int]],
                      hdx_floors: dict[int, tuple[int, int]], folder: Path) -> None:
    print_table(["Runs", "Output", "llvm-profdata", "heapdex", "Less CPU", "Less memory",
                 "Size, of the peer's"],
                [row for runs in floors
                 for row in beside_peer(binary, raws[:runs], (floors[runs], hdx_floors[runs]),
                                        folder)])


def main(arguments: Sequence[str]) -> None:
    if arguments:
        binary, *raws = map(Path, arguments)
        floors = {len(raws): OTHER_FLOORS[1], 1: OTHER_FLOORS[0]}
    else:
        binary, raws = workload(33)
        floors = dict(WORKLOAD_FLOORS)
    with scratch() as name:
        folder = Path(name)
        print_beside_peer(binary, raws, floors, floors, folder)
        if not arguments:
            print_beside_peer(*wide_program(4), WIDE_FLOORS, WIDE_HDX_FLOORS, folder)
            print_table(["Merge", "Cost", "Result", ""],
                        [*under_a_limit(binary, raws[:32], folder / "out.profdata"),
                         *under_a_limit(binary, raws[:32], folder / "out.hdx"),
                         with_threads(binary, raws[:32], folder),
                         one_more_run(binary, raws, folder)])


if __name__ == "__main__":
    main(sys.argv[1:])
