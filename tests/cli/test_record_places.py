"""A recording tells where a site is, whatever little the binary keeps of its debug info."""

import json

from toolbox import heapdex, run

LAMBDAS = """#include <cstdlib>
void *volatile kept;
void load() {
    auto step = [] { kept = malloc(1001); };
    step();
}
void save() {
    auto step = [] { kept = malloc(50001); };
    step();
}
int main() { load(); save(); }
"""

OPENER = """#include <cstdlib>
void *volatile kept;
namespace db {
__attribute__((noinline)) static void open() {
    kept = malloc(50001);
}
}
int main() { db::open(); }
"""


def build(folder, source, *command):
    (folder / "source.cpp").write_text(source)
    run(*command, "source.cpp", "-o", "program", cwd=folder)


def sites(folder):
    """{bytes: row}"""
    heapdex("record", "-o", "p.hdx", "--", "./program", cwd=folder)
    rows = json.loads(heapdex("top", folder / "p.hdx", "--json").stdout)["rows"]
    return {row["bytes"]: row for row in rows}


def test_gccs_lambdas_have_their_files_and_lines(tmp_path):
    build(tmp_path, LAMBDAS, "g++", "-g", "-O2")
    found = sites(tmp_path)
    for size, line in (1001, 4), (50001, 8):
        assert (found[size]["file"], found[size]["line"]) == (str(tmp_path / "source.cpp"), line)


def test_line_tables_alone_give_the_line_and_the_whole_name(tmp_path):
    build(tmp_path, OPENER, "clang++-22", "-gline-tables-only", "-O1")
    site = sites(tmp_path)[50001]
    assert (site["file"], site["line"]) == (str(tmp_path / "source.cpp"), 5)
    assert "db::open" in site["function"]


def test_a_stripped_program_has_the_names_of_its_gnu_debugdata(tmp_path):
    build(tmp_path, OPENER, "g++")
    run("objcopy", "--only-keep-debug", "program", "names", cwd=tmp_path)
    run("xz", "names", cwd=tmp_path)
    run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=names.xz", "program",
        cwd=tmp_path)
    assert "db::open" in sites(tmp_path)[50001]["function"]
