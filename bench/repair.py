"""What a repair costs beside a check and a merge, and a check beside the last release's."""

import sys
from pathlib import Path

from measure import (HEAPDEX, Command, at_least, at_most, measure_in_turns, print_table,
                     released_heapdex, run, scratch, wide_program, workload)


def row(name: str, binary: Path, raws: list[Path], folder: Path) -> list[object]:
    profile, merged, repaired = (folder / f"{it}.profdata" for it in ("in", "merged", "repaired"))
    run([HEAPDEX, "merge", *raws, "--binary", binary, "-o", profile])
    check: Command = [HEAPDEX, "check", profile, "--against", binary]
    checking, merging, repairing, before = measure_in_turns(
        (check, 5), ([HEAPDEX, "merge", "-j1", profile, "-o", merged], 5),
        ([HEAPDEX, "repair", "-j1", profile, "--against", binary, "-o", repaired], 5),
        ([released_heapdex(), *check[1:]], 3))
    if merged.read_bytes() != repaired.read_bytes():
        sys.exit("a profile that fits came out changed")
    return [name, f"{repairing.cpu:.2f} s, {repairing.peak_mb:.0f} MB",
            at_most(repairing.cpu / (checking.cpu + merging.cpu), 2),
            f"{checking.peak_mb:.0f} MB", at_least(before.peak_mb / checking.peak_mb, 1)]


def main() -> None:
    with scratch() as name:
        print_table(["One run of", "repair", "Of check and merge", "check", "Less than released"],
                    [row("the workload", *workload(1), Path(name)),
                     row("the wide program", *wide_program(1), Path(name))])


if __name__ == "__main__":
    main()
