"""Building programs to record, and reading what was recorded."""

import fnmatch
import json

from toolbox import PROGRAMS, heapdex, run

SOURCES = PROGRAMS / "record"
JEMALLOC = "libjemalloc.so.2"


def build(output, source, *flags):
    compiler = ["g++", "-std=c++17"] if source.endswith(".cpp") else ["gcc", "-D_GNU_SOURCE"]
    run(*compiler, "-O2", "-fno-optimize-sibling-calls", "-pthread", SOURCES / source, *flags,
        "-o", output)
    return output


def build_library(output, *flags, source="plugin.c"):
    return build(output, source, "-g", "-shared", "-fPIC", *flags)


class Profile:
    def __init__(self, path):
        heapdex("verify", path)
        self.rows = json.loads(heapdex("top", "--json", "--by", "count", "--group", "context",
                                       "--innermost", path).stdout)["rows"]

    def matching(self, pattern):
        """The contexts whose stacks, written root;...;leaf, end as `pattern` does."""
        return [row for row in self.rows if fnmatch.fnmatchcase(
            "".join(";" + frame["function"] for frame in reversed(row["stack"])), "*;" + pattern)]

    def at(self, pattern):
        """(calls, bytes)"""
        rows = self.matching(pattern)
        return sum(row["count"] for row in rows), sum(row["bytes"] for row in rows)

    def heap(self, pattern):
        """(bytes at the peak, leaked bytes, temporary allocations)"""
        return tuple(sum(row[key] for row in self.matching(pattern))
                     for key in ("peak_bytes", "leaked_bytes", "temporary_count"))


def record(out, *command, flags=(), **options):
    done = heapdex("record", "-o", out, *flags, "--", *command, **options)
    profile = Profile(out)
    profile.stdout, profile.stderr = done.stdout, done.stderr
    return profile


def info(path):
    return json.loads(heapdex("info", "--json", path).stdout)
