"""Reading the profile of a very large program, beside LLVM's own file and reader."""

import random
import sys
from pathlib import Path

from measure import (CACHE, HEAPDEX, LAST_OF_VERSION_1, Command, at_least,
                     measure_in_turns, print_table, released_heapdex, run, scratch, wide_profile)
from reader import brief, build_programs, totals


def files_of_others(ours: Path, folder: Path) -> tuple[Path, Path]:
    """LLVM's file, and one of version 1. Cached: LLVM's tool takes a minute and 8 GB."""
    theirs, old = CACHE / "wide.profdata", CACHE / "wide-v1.hdx"
    if not (theirs.exists() and old.exists()):
        text = folder / "wide.yaml"
        run([HEAPDEX, "merge", ours, "-o", text])
        run(["llvm-profdata-22", "merge", "--memprof-version=4", text, "-o", theirs])
        run([released_heapdex(LAST_OF_VERSION_1), "merge", text, "-o", old])
    return theirs, old


def row(job: str, peer: Command, ours: Command, cpu: float, memory: float,
        repeats: int) -> list[object]:
    """The floors say how many times less than LLVM's our cost must be."""
    theirs, mine = measure_in_turns((peer, repeats), (ours, repeats))
    return [job, brief(theirs), brief(mine), at_least(theirs.cpu / mine.cpu, cpu),
            at_least(theirs.peak_mb / mine.peak_mb, memory)]


def main() -> None:
    with scratch() as name:
        folder = Path(name)
        ours = wide_profile()
        theirs, old = files_of_others(ours, folder)
        build_programs(folder)
        peer, lookup, every, some = (folder / it for it in ("peer", "lookup", "every", "some"))
        every.write_text(run([peer, theirs, "guids"]))
        some.write_text("".join(random.Random(1).sample(every.read_text().splitlines(True), 2000)))
        jobs: list[tuple[str, Command, Command, float, float, int]] = [
            ("every record", [peer, theirs, "all", every], [lookup, ours], 3, 2, 9),
            ("2,000 look-ups", [peer, theirs, "all", some], [lookup, ours, some], 0.7, 4, 21),
            ("every record, version 1", [peer, theirs, "all", every], [lookup, old], 0.25, 0.5, 7)]
        if any(totals(job[1]) != totals(job[2]) for job in jobs):
            sys.exit("the two readers disagree")
        jobs.append(("show", ["llvm-profdata-22", "show", "--memory", theirs],
                     [HEAPDEX, "show", ours], 2, 5, 3))
        print_table(["Reading", "LLVM", "heapdex", "Less CPU", "Less memory"],
                    [row(*job) for job in jobs])
        sizes = theirs.stat().st_size, ours.stat().st_size
        print(f"The files: {sizes[0] / 1e6:.1f} MB and {sizes[1] / 1e6:.1f} MB, "
              f"{at_least(sizes[0] / sizes[1], 2.5)} smaller.\n")


if __name__ == "__main__":
    main()
