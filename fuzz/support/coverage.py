"""Sums up, by parser, the line coverage that `llvm-cov export` gives on standard input."""

import json
import sys
from pathlib import Path

PARSERS = {
    ".hdx": ["src/native/read*.c"],
    "hash table": ["src/table/lookup.c"],
    "LLVM indexed": ["src/llvm/read*.c"],
    "raw": ["src/raw/dump.c", "src/raw/load.c", "src/raw/match.c", "src/raw/pair*.c",
            "src/raw/places.c", "src/raw/run.c"],
    "YAML": ["src/yaml/events.c", "src/yaml/feed.c", "src/yaml/read*.c", "src/yaml/sniff.c",
             "src/yaml/values.c"],
    "kinds, zstd": ["src/io/kind.c", "src/io/plain.c", "src/io/strangers.c"],
    "list files": ["src/io/list.c"],
    "response files": ["tools/profdata-merge/response.c"],
    "names": ["src/report/demangle.c"],
}


def main() -> None:
    files = json.load(sys.stdin)["data"][0]["files"]
    for parser, patterns in PARSERS.items():
        lines = [file["summary"]["lines"] for file in files
                 if any(map(Path(file["filename"]).match, patterns))]
        reached, total = (sum(each[key] for each in lines) for key in ("covered", "count"))
        if reached:
            print(f"{parser:16}{reached / total:6.1%} of {total} lines")


if __name__ == "__main__":
    main()
