"""Looking up counters in a file, as a compiler does, beside LLVM's IndexedInstrProfReader."""

import random
import re
import sys
from pathlib import Path

from counters_large import generated
from measure import (Command, at_least, at_most, build_lookup, measure_in_turns, print_table, run,
                     scratch)
from reader import brief, build_peer

FUNCTIONS = 250_000


def compare(job: str, wanted: list[str], floors: tuple[float, float], folder: Path) -> list[object]:
    (folder / "list").write_text("".join(wanted))
    peer: Command = [folder / "peer", folder / "profile", folder / "list"]
    lookup: Command = [folder / "lookup", *peer[1:]]
    if run(peer) != run(lookup):
        sys.exit("the two readers disagree")
    theirs, ours = measure_in_turns((peer, 11), (lookup, 11))
    return [job, brief(theirs), brief(ours), at_least(theirs.cpu / ours.cpu, floors[0]),
            at_least(theirs.peak_mb / ours.peak_mb, floors[1])]


def main() -> None:
    raws = generated("counters-lookup", "--kind", "pgo", "--functions", FUNCTIONS, "--files", 1)
    with scratch() as name:
        folder = Path(name)
        build_peer(folder / "peer", "peer_counter_lookup.cpp")
        size = build_lookup(folder / "lookup", "counter_lookup.c").stat().st_size
        run(["llvm-profdata-22", "merge", *raws, "-o", folder / "profile"])
        text = run(["llvm-profdata-22", "merge", "--text", folder / "profile"])
        wanted = [f"{hash} {name}\n"
                  for name, hash in re.findall(r"^(.+)\n# Func Hash:\n(\d+)", text, re.MULTILINE)]
        random.Random(1).shuffle(wanted)
        print_table([f"{FUNCTIONS:,} functions", "LLVM", "heapdex", "Less CPU", "Less memory"],
                    [compare("open and 2,000 look-ups", wanted[:2000], (1, 10), folder),
                     compare("a look-up of each", wanted, (1, 1), folder)])
        print_table(["Stripped program", "Size"],
                    [["with heapdex-reader", at_most(size / 1000, 300, " kB")]])


if __name__ == "__main__":
    main()
