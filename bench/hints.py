"""What hints gain with heapdex-hints, and what the library costs an allocation without one."""

import re
from pathlib import Path
from statistics import median

from measure import BUILD, HEAPDEX, ROOT, Command, at_least, at_most, print_table, run, scratch

SESSIONS = ROOT / "examples" / "sessions" / "sessions.cpp"
ALLOCATOR: Command = [BUILD / "lib" / "libheapdex-hints.a", "-ljemalloc"]
CLANG: Command = ["clang++-22", "-O2", "-g", "-fdebug-info-for-profiling"]


def build_sessions(folder: Path) -> None:
    run([*CLANG, f"-fmemory-profile={folder}", "-fno-omit-frame-pointer", "-Wl,--build-id",
         "-mno-omit-leaf-frame-pointer", "-fno-optimize-sibling-calls", SESSIONS,
         "-o", folder / "instrumented"])
    run([folder / "instrumented", 2000])
    run([HEAPDEX, "merge", *folder.glob("memprof.*"), "--binary", folder / "instrumented",
         "-o", folder / "sessions.profdata"])
    run([*CLANG, "-flto=thin", f"-fmemory-profile-use={folder / 'sessions.profdata'}", "-mllvm",
         "-memprof-ave-lifetime-cold-threshold=1", "-c", SESSIONS, "-o", folder / "hinted.o"])
    link: Command = [*CLANG, "-flto=thin", "-fuse-ld=lld"]
    run([*link, *(f"-Wl,-mllvm,-{option}" for option in (
        "enable-memprof-context-disambiguation", "optimize-hot-cold-new", "supports-hot-cold-new")),
        folder / "hinted.o", *ALLOCATOR, "-o", folder / "hinted"])
    run([*link, SESSIONS, *ALLOCATOR, "-o", folder / "plain"])


def figures_in_turns(commands: list[Command], repeats: int) -> list[list[list[float]]]:
    """For each command, the values of each number that it prints."""
    outputs = [[run(command) for command in commands] for _ in range(repeats)]
    return [[list(map(float, values))
             for values in zip(*(re.findall(r"\d+\.\d+", text) for text in texts))]
            for texts in zip(*outputs)]


def print_gain(folder: Path) -> None:
    build_sessions(folder)
    plain, hinted = ([median(values) for values in figures] for figures in figures_in_turns(
        [[folder / name, 40000] for name in ("plain", "hinted")], 3))
    print_table(["40,000 sessions", "Without the profile", "With it", "Ratio"], [
        ["Touched, MB", plain[0], hinted[0], at_least(plain[0] / hinted[0], 5)],
        ["Peak, MB", plain[1], hinted[1], at_most(100 * hinted[1] / plain[1], 105, "%")],
        ["A request, ns", plain[2], hinted[2], f"{plain[2] / hinted[2]:.1f}x"]])


def print_cost(folder: Path) -> None:
    """The least of many short runs, since the difference is far below the machine's noise."""
    source = ROOT / "bench" / "workload" / "new_delete.cpp"
    run([*CLANG, source, "-ljemalloc", "-o", folder / "own"])
    run([*CLANG, source, "-Wl,-u,_Znwm12__hot_cold_t", *ALLOCATOR, "-o", folder / "ours"])
    own, ours, cold = (min(times) for [times] in figures_in_turns(
        [[folder / "own", 5_000_000], [folder / "ours", 5_000_000],
         [folder / "ours", 500_000, "cold"]], 41))
    print_table(["A new and its delete", "ns", "Of jemalloc's own"], [
        ["jemalloc", f"{own:.1f}", ""],
        ["heapdex-hints, no hint", f"{ours:.1f}", at_most(100 * ours / own, 105, "%")],
        ["heapdex-hints, cold", f"{cold:.1f}", f"{100 * cold / own:.0f}%"]])


def main() -> None:
    with scratch() as name:
        print_gain(Path(name))
        print_cost(Path(name))


if __name__ == "__main__":
    main()
