#!/usr/bin/env python3
"""The CPU time and memory that a profile adds to one compile, in each of its forms.

The cost sought is a difference far smaller than the drift of a machine's speed. So the compiles
that are compared run at once on one core, where they meet the same drift.
"""

import argparse
import filecmp
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import (BUILD, HEAPDEX, ROOT, Cost, at_most, llvm_merge, measure_once, print_table,
                     run, scratch, wide_profile, workload)

CLANG = ["clang++-22", "-std=c++17", "-w", "-O2", "-g", "-fdebug-info-for-profiling", "-c",
         "-mllvm", "-optimize-hot-cold-new"]
PLUGIN = BUILD / "lib" / "heapdex" / "heapdex-clang.so"

# (lifetime, density). The workload has no cold context at the first, and many at the second.
THRESHOLDS = [(200, 0.05), (0, 2)]

WIDE_UNIT_FUNCTIONS = 125  # about a second's work

# The workload is a single file. This stands for one file of many, with a part of the functions.
SMALL_FILE = """#include <map>
#include <string>
#include <vector>
void note(std::map<std::string, std::vector<std::string>> &index, const std::string &word) {
  index[word.substr(0, 2)].push_back(word + word);
}
"""


@dataclass(frozen=True)
class Variant:
    name: str
    flags: list[str]
    profile: Path | None = None


def variants_at(folder: Path, lifetime: int, density: float) -> list[Variant]:
    """The baseline, then LLVM's, then ours. Any profile makes clang run more of its inliner, which
    is no cost of the profile's, so the baseline has an empty one."""
    empty = folder / "empty.prof"
    (folder / "empty.yaml").write_text("---\nHeapProfileRecords: []\n")
    run([HEAPDEX, "merge", folder / "empty.yaml", "-o", empty])
    theirs, ours, pruned = (folder / name for name in ("llvm.prof", "whole.hdx", "pruned.prof"))
    run([HEAPDEX, "merge", ours, "--prune", "--cold-lifetime", lifetime,
         "--cold-density", str(density), "-o", pruned])
    options = ["-mllvm", f"-memprof-ave-lifetime-cold-threshold={lifetime}",
               "-mllvm", f"-memprof-lifetime-access-density-cold-threshold={density}"]
    return [Variant("an empty profile", [*options, f"-fmemory-profile-use={empty}"]),
            Variant("LLVM's file", [*options, f"-fmemory-profile-use={theirs}"], theirs),
            Variant("pruned file", [*options, f"-fmemory-profile-use={pruned}"], pruned),
            Variant("plugin, whole .hdx", [*options, f"-fpass-plugin={PLUGIN}"], ours)]


def compile_at_once(variants: list[Variant], source: Path, folder: Path) -> list[Cost]:
    core = max(os.sched_getaffinity(0))
    objects = [folder / f"{number}.o" for number in range(len(variants))]

    def compile_one(variant: Variant, output: Path) -> Cost:
        os.sched_setaffinity(0, {core})  # of this thread, and so of its child
        return measure_once([*CLANG, *variant.flags, source, "-o", output], None,
                            {"HEAPDEX_PROFILE": str(variant.profile)})

    with ThreadPoolExecutor(len(variants)) as threads:
        costs = list(threads.map(compile_one, variants, objects))
    for variant, output in zip(variants[2:], objects[2:]):
        if not filecmp.cmp(objects[1], output, shallow=False):
            sys.exit(f"{variant.name}: the object code differs from that with LLVM's file")
    return costs


def report(variants: list[Variant], rounds: list[list[Cost]]) -> None:
    added = [(statistics.median(costs[at].cpu - costs[0].cpu for costs in rounds),
              statistics.median(costs[at].peak_mb - costs[0].peak_mb for costs in rounds))
             for at in range(len(variants))]
    print_table(["Compile with", "Profile, MB", "Added CPU s", "Added peak MB"],
                [[variant.name, f"{variant.profile.stat().st_size / 1e6:.2f}", f"{cpu:.2f}",
                  f"{mb:.1f}"] for variant, (cpu, mb) in zip(variants, added) if variant.profile])
    (their_cpu, their_mb), (cpu, mb) = added[1], min(added[2:])
    print(f"With an empty profile: {rounds[0][0]}. Of what LLVM's file adds, the faster of ours "
          f"adds {at_most(100 * cpu / their_cpu, 10, '%')} in CPU time and "
          f"{at_most(100 * mb / their_mb, 10, '%')} in memory.\n", flush=True)


def wide_unit(count: int) -> str:
    """Functions that the wide profile knows, each with an allocation where it has one."""
    padding = "\n" * 60
    return "".join(f"""int *f{number}(int n) asm("_ZN7project6detail8function{number}Ev");
int *f{number}(int n) {{{padding}
   int *block = new int[n];
  for (int i = 0; i < n; i++) block[i] = i * {number} % (n + 7);
  return block;
}}
""" for number in range(0, 200_000, 200_000 // count))


def report_wide(folder: Path) -> None:
    source, empty = folder / "wide.cpp", folder / "empty.prof"
    source.write_text(wide_unit(WIDE_UNIT_FUNCTIONS))
    run([HEAPDEX, "merge", wide_profile(), "-o", folder / "wide.prof"])
    variants = [Variant("an empty profile", [f"-fmemory-profile-use={empty}"]),
                Variant("LLVM's format", [f"-fmemory-profile-use={folder / 'wide.prof'}"]),
                Variant("plugin", [f"-fpass-plugin={PLUGIN}"], wide_profile())]
    rounds = [compile_at_once(variants, source, folder) for _ in range(7)]
    shares = [100 * statistics.median(costs[at].cpu / costs[0].cpu - 1 for costs in rounds)
              for at in (1, 2)]
    print(f"{WIDE_UNIT_FUNCTIONS} functions of the wide profile take {rounds[0][0]} with an empty "
          f"one. LLVM's format adds {shares[0]:.1f}%, and the plugin "
          f"{at_most(shares[1], 5, '%')}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the small file")
    is_quick = parser.parse_args().quick
    binary, raws = workload(8)
    with scratch() as name:
        folder = Path(name)
        run(llvm_merge(binary, raws, folder / "llvm.prof"))
        run([HEAPDEX, "merge", *raws, "--binary", binary, "-o", folder / "whole.hdx"])
        (folder / "small.cpp").write_text(SMALL_FILE)
        rounds = {folder / "small.cpp": 5}
        if not is_quick:
            rounds[ROOT / "bench" / "workload" / "workload.cpp"] = 1
        for source, count in rounds.items():
            for lifetime, density in THRESHOLDS:
                print(f"{source.name}, at lifetime {lifetime} and density {density}:\n")
                variants = variants_at(folder, lifetime, density)
                report(variants, [compile_at_once(variants, source, folder) for _ in range(count)])
        report_wide(folder)


if __name__ == "__main__":
    main()
