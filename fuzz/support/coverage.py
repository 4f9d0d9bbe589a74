"""Sums up, by folder, the line coverage that `llvm-cov export` gives on standard input.

It fails if a folder has no code in the export, or the corpora reach none of it. With an argument,
it tells only of the folders that they reach: that is for a run of some targets.
"""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# The folders that parse input. Their files named write* do not, and are left out.
PARSERS = {
    ".hdx": "src/heap/hdx",
    "hash table": "src/table",
    "LLVM heap": "src/heap/llvm",
    "raw heap": "src/heap/raw",
    "recordings": "src/heap/recording",
    "YAML": "src/heap/yaml",
    "counters": "src/counters",
    "samples": "src/samples",
    "binaries": "src/binary",
    "symbolizer": "src/heap/symbolize",
    "lists and kinds": "src/input",
}


def main() -> int:
    files = json.load(sys.stdin)["data"][0]["files"]
    is_partial, status = len(sys.argv) > 1, 0
    for parser, folder in PARSERS.items():
        lines = [file["summary"]["lines"] for file in files
                 if (path := Path(file["filename"]).resolve()).is_relative_to(ROOT / folder)
                 and not path.match("write*")]
        reached, total = (sum(each[key] for each in lines) for key in ("covered", "count"))
        if reached:
            print(f"{parser:16}{reached / total:6.1%} of {total} lines")
        elif not is_partial:
            print(f"{parser:16}nothing in {folder} is reached", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
