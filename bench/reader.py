"""The size of .hdx files and the cost of reading them, beside LLVM's own file and reader."""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

from measure import (HEAPDEX, ROOT, Command, Cost, at_least, build_lookup, llvm_merge, measure,
                     measure_in_turns, print_table, require_same_records, run, scratch, workload)

SIZE_FLOORS = {"all": 18, "clang": 45}
TOTALS = ("lookups", "alloc_sites", "call_sites", "frames", "checksum")


def build_peer(output: Path, source: str = "peer_lookup.cpp") -> None:
    """As build_lookup(), with LLVM's reader."""
    def config(*flags: str) -> list[str]:
        return run(["llvm-config-22", *flags]).split()
    run(["clang++-22", "-O2", *config("--cxxflags"), ROOT / "bench" / source,
         "-o", output, "-Wl,--gc-sections", "-s",
         *config("--ldflags", "--link-static", "--libs", "profiledata"), "-lz", "-lzstd"])


def build_programs(folder: Path) -> None:
    build_peer(folder / "peer")
    build_lookup(folder / "lookup")


def make_profiles(runs: int, folder: Path) -> None:
    """LLVM's file, ours with each choice of fields, and ours converted to LLVM's format."""
    binary, raws = workload(runs)
    run(llvm_merge(binary, raws, folder / "peer.profdata"))
    for fields in SIZE_FLOORS:
        run([HEAPDEX, "merge", *raws, "--binary", binary, "--fields", fields,
             "-o", folder / f"{fields}.hdx"])
    run([HEAPDEX, "merge", folder / "all.hdx", "--memprof-version=4",
         "-o", folder / "converted.profdata"])
    require_same_records(folder / "peer.profdata", folder / "converted.profdata",
                         "--allow-extra-callsites")


def sizes(folder: Path) -> list[list[object]]:
    theirs = (folder / "peer.profdata").stat().st_size
    ours = {fields: (folder / f"{fields}.hdx").stat().st_size for fields in SIZE_FLOORS}
    return [[fields, f"{theirs / 1e6:.1f} MB", f"{ours[fields] / 1e6:.2f} MB",
             at_least(theirs / ours[fields], floor)] for fields, floor in SIZE_FLOORS.items()]


def totals(command: Command) -> list[str]:
    printed = dict(word.split("=") for word in run(command).split())
    return [printed[name] for name in TOTALS]


def brief(cost: Cost) -> str:
    return f"{1000 * cost.cpu:.1f} ms, {cost.peak_mb:.1f} MB"


def compare(folder: Path, guids: Sequence[str], streams: bool,
            floors: tuple[int, int]) -> list[object]:
    """LLVM's own file repeats some call sites and loses others, so the checksums are compared on
    the converted file, which has the same records but for that."""
    listed = folder / "guids"
    listed.write_text("".join(f"{guid}\n" for guid in guids))
    lookup: Command = [folder / "lookup", folder / "all.hdx", *([] if streams else [listed])]
    if totals(lookup) != totals([folder / "peer", folder / "converted.profdata", "all", listed]):
        sys.exit("the two readers disagree")
    theirs, ours = measure_in_turns(([folder / "peer", folder / "peer.profdata", "all", listed], 3),
                                    (lookup, 7))
    return [brief(theirs), brief(ours), at_least(theirs.cpu / ours.cpu, floors[0]),
            at_least(theirs.peak_mb / ours.peak_mb, floors[1])]


def readers(runs: int, folder: Path) -> list[list[object]]:
    guids = run([folder / "peer", folder / "peer.profdata", "guids"]).split()
    some = random.Random(1).choices(guids, k=100)
    opening = measure([folder / "lookup", folder / "all.hdx", "/dev/null"], repeats=21)
    floors = (6, 50) if runs == 8 else (4, 10)
    return [[runs, "every record", *compare(folder, guids, True, floors)],
            [runs, "open and 100 look-ups", *compare(folder, some, False, (3, 10))],
            [runs, "open only", "", brief(opening), "", ""]]


def main() -> None:
    with scratch() as name:
        folder = Path(name)
        build_programs(folder)
        rows = []
        for runs in (1, 8):
            make_profiles(runs, folder)
            rows += readers(runs, folder)
        print_table(["Fields of 8 runs", "LLVM, 4 fields", ".hdx", "Smaller"], sizes(folder))
        print_table(["Runs", "Reading", "LLVM", "heapdex", "Less CPU", "Less memory"], rows)


if __name__ == "__main__":
    main()
