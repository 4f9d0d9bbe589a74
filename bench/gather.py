"""`gather` over 10,000 short processes, four at a time, beside merging their files afterwards."""

import os
import subprocess
import sys
import time
from pathlib import Path

from measure import HEAPDEX, ROOT, Command, at_most, print_table, run, scratch

PROCESSES = 10_000
MOST_FILES = 100


def watch(command: Command, folder: Path, env: dict[str, str]) -> tuple[float, int]:
    """The seconds that it takes, and the most files below `folder` at any one time."""
    folder.mkdir()
    start, most = time.perf_counter(), 0
    with subprocess.Popen([str(word) for word in command], env={**os.environ, **env},
                          stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            most = max(most, sum(len(files) for _, _, files in os.walk(folder)))
            time.sleep(0.002 if most < 10 * MOST_FILES else 0.2)
    if child.returncode != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, most


def main() -> None:
    with scratch() as name:
        folder = Path(name)
        run(["clang-22", "-O1", "-fprofile-instr-generate",
             ROOT / "tests" / "programs" / "exiting.c",
             "-o", folder / "test"])
        tests = f"seq {PROCESSES} | xargs -P 4 -n 1 {folder}/test"
        later = watch(["sh", "-c", f"{tests} && {HEAPDEX} merge {folder}/raw -o {folder}/later"],
                      folder / "raw", {"LLVM_PROFILE_FILE": f"{folder}/raw/%p-%m.profraw"})
        ours = watch([HEAPDEX, "gather", "-o", folder / "gathered", "--", "sh", "-c", tests],
                     folder / "scratch", {"TMPDIR": str(folder / "scratch")})
        if (folder / "later").read_bytes() != (folder / "gathered").read_bytes():
            sys.exit("the outputs differ")
    print_table(["", "Wall time", "Most files on disk"],
                [["run, then merge", f"{later[0]:.1f} s", later[1]],
                 ["gather", f"{ours[0]:.1f} s", at_most(ours[1], MOST_FILES, " files")]])


if __name__ == "__main__":
    main()
