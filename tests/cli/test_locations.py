"""Reports send their reader to the line that allocates."""

import gzip

import pytest
from reporting import report
from toolbox import build_profiled, heapdex, run, run_profiled

INTERNAL = """#include <cstdlib>
void *volatile keep;
namespace { struct Small { void grow() { keep = malloc(3); } };
            struct Large { void grow() { keep = malloc(4); } void grow(int); }; }
void Large::grow(int) { keep = malloc(5); }
static void pick(int) { keep = malloc(6); }
static void pick(char) { keep = malloc(7); }
int main() { Small().grow(); Large().grow(); Large().grow(1); pick(1); pick('c');
    [] { keep = malloc(9); }();
    [] {
        keep = malloc(11); }(); }
"""


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-flto"], ["-O1", "-gsplit-dwarf"]])
def test_gccs_functions_without_a_linkage_name_stay_apart(tmp_path, flags):
    """Each allocates as many bytes as the number of its line."""
    (tmp_path / "a.cpp").write_text(INTERNAL)
    run("g++", "-g", *flags, "a.cpp", "-o", "a", cwd=tmp_path)
    heapdex("record", "-o", tmp_path / "a.hdx", "--", tmp_path / "a")
    focus = [tmp_path / "a.hdx", "--focus", "a.cpp"]
    rows = {row["bytes"]: row for row in report("top", *focus)["rows"]}
    assert sorted(rows) == [3, 4, 5, 6, 7, 9, 11]
    assert all(row["line"] == size for size, row in rows.items())
    assert [rows[size]["function"] for size in (3, 4, 11)] == [
        "(anonymous namespace)::Small::grow", "(anonymous namespace)::Large::grow",
        "main::{lambda#2}::operator()"]
    assert report("top", *focus, "--group", "function")["row_count"] == 7
    stale = report("check", tmp_path / "a.hdx", "--against", tmp_path / "a")["rows"]
    assert not [row for row in stale if (row["file"] or "").endswith("a.cpp")]


FILES = {"widget.h": "\n" * 10 + "struct Widget {\nchar *pixels = new char[12];\nWidget(); };\n",
         "body.inc": "\n\nkeep = new char[3];\n",
         "widget.cpp": """#include "widget.h"
Widget::Widget() {}
char *volatile keep;
int main() { Widget widget; keep = widget.pixels;
    keep = new char[5];
#include "body.inc"
#line 77 "grammar.y"
    keep = new char[77]; }
"""}
PLACES = {12: "widget.h:12", 3: "body.inc:3", 5: "widget.cpp:5", 77: "grammar.y:77"}


def places(*inputs):
    rows = report("top", *inputs, "--focus", "widget.cpp")["rows"]
    return {row["bytes"] // row["count"]: f"{row['file'].split('/')[-1]}:{row['line']}"
            for row in rows}


def test_a_line_in_another_file_than_its_function_has_that_file(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    binary = build_profiled([tmp_path / "widget.cpp"], tmp_path / "widget")
    raw = [run_profiled(binary, tmp_path / "raw"), "--binary", binary]
    archive, theirs = tmp_path / "a.hdx", tmp_path / "a.profdata"
    heapdex("merge", *raw, "-o", archive)
    heapdex("merge", archive, archive, "-o", archive)
    heapdex("merge", archive, "-o", theirs)
    heapdex("verify", archive)
    assert places(*raw) == places(archive) == places(theirs, "--binary", binary) == PLACES
    assert report("top", archive, "--focus", "body.inc:3")["totals"]["bytes"] == 2 * 3
    functions = report("top", archive, "--group", "function", "--focus", "widget.cpp")["rows"]
    assert [(row["function"], row["line"]) for row in functions] == [
        ("main", 4), ("Widget::Widget", 2)]
    heapdex("export", archive, "-o", tmp_path / "a.pprof")
    assert b"grammar.y" in gzip.decompress((tmp_path / "a.pprof").read_bytes())

    run("clang++-22", "-g", tmp_path / "widget.cpp", "-o", tmp_path / "plain")
    heapdex("record", "-o", archive, "--", tmp_path / "plain")
    assert places(archive) == PLACES


def test_what_has_none_of_a_measure_is_no_row(tmp_path):
    (tmp_path / "a.c").write_text("#include <stdlib.h>\nint main(int more, char **words) {\n"
                                  "if (more > 1) free(malloc(1000));\nfree(malloc(50));\n"
                                  "return !malloc(10 * more); }")
    run("gcc", "-g", "-fno-builtin", tmp_path / "a.c", "-o", tmp_path / "a")
    before, after = tmp_path / "before.hdx", tmp_path / "after.hdx"
    heapdex("record", "-o", before, "--", tmp_path / "a")
    heapdex("record", "-o", after, "--", tmp_path / "a", "more")
    for by, line in ("leaked", 5), ("peak", 3):
        top = report("top", after, "--by", by)
        assert (top["row_count"], [row["line"] for row in top["rows"]]) == (1, [line])
    assert "20 B, in 1 site." in heapdex("top", after, "--by", "leaked").stdout
    assert "1 grew, 0 shrank, 0 appeared" in heapdex("diff", before, after, "--by", "leaked").stdout
