"""With tens of thousands of chains, the writer of LLVM's stacks and the cursor both work ahead, and
the symbolizer's memory counts."""

import pytest
from toolbox import HEAPDEX, ROOT, SANITIZED, assert_same_records, heapdex, run, run_profiled

FUNCTIONS = 11_000


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """LLVM's file of a generated profile, and ours."""
    folder = tmp_path_factory.mktemp("large")
    text, theirs, ours = folder / "a.yaml", folder / "a.profdata", folder / "a.hdx"
    text.write_text(run(ROOT / "bench" / "workload" / "make-wide-profile", FUNCTIONS).stdout)
    run("llvm-profdata-22", "merge", "--memprof-version=4", text, "-o", theirs)
    heapdex("merge", text, "-o", ours)
    return theirs, ours


def test_the_stack_array_has_llvms_records(tmp_path, files):
    theirs, ours = files
    heapdex("merge", ours, "--memprof-version=4", "-o", tmp_path / "out.profdata")
    assert_same_records(theirs, tmp_path / "out.profdata")


def test_a_cursor_gives_llvms_records_in_turn_and_by_name(tmp_path, files):
    theirs, ours = files
    shown = heapdex("show", ours).stdout
    (tmp_path / "shown.yaml").write_text(shown)
    run("llvm-profdata-22", "merge", "--memprof-version=4", tmp_path / "shown.yaml",
        "-o", tmp_path / "shown.profdata")
    assert_same_records(theirs, tmp_path / "shown.profdata")
    for number in range(FUNCTIONS // 2, FUNCTIONS - 20, 997):
        one = heapdex("show", ours, "--function", f"_ZN7project6detail8function{number}Ev").stdout
        record = one[one.index("  - GUID:"):].removesuffix("...\n")
        assert "AllocSites" in record and record in shown


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory would count")
def test_many_addresses_are_symbolized_under_a_limit_that_they_fit(tmp_path):
    """At the most that an address can take, 1 KiB, they alone would pass the limit."""
    units, calls, limit = 20, 2500, 44
    body = "free(malloc(8));\n" * calls
    for unit in range(units):
        (tmp_path / f"unit{unit}.c").write_text(
            f"#include <stdlib.h>\nvoid unit{unit}(void) {{\n{body}}}\n")
    (tmp_path / "main.c").write_text("int main(void) {\n" + "".join(
        f"void unit{unit}(void);\nunit{unit}();\n" for unit in range(units)) + "}\n")
    binary, raw = tmp_path / "program", tmp_path / "raw"
    run("clang-22", "-g", "-fmemory-profile", *tmp_path.glob("*.c"), "-o", binary)
    command = ["merge", run_profiled(binary, raw), "--binary", binary, "-o"]
    heapdex(*command, tmp_path / "free.hdx")
    done = run("/usr/bin/time", "-f", "%M", HEAPDEX, *command, tmp_path / "limited.hdx",
               f"--memory-limit={limit}M")
    assert int(done.stderr.split()[-1]) <= limit * 1024 < units * calls
    assert (tmp_path / "limited.hdx").read_bytes() == (tmp_path / "free.hdx").read_bytes()


@pytest.mark.slow
def test_a_large_library_with_line_tables_alone_spoils_no_check(tmp_path):
    """Its rows fill more than one of the batches in which a build is read."""
    (tmp_path / "library.cpp").write_text("volatile int sink;\n" + "".join(
        f"void work{number}() {{\n" + "sink = 1;\n" * 500 + "}\n" for number in range(300)))
    (tmp_path / "main.cpp").write_text("int main() { delete new int; }\n")
    run("clang++-22", "-gline-tables-only", "-c", "library.cpp", cwd=tmp_path)
    run("clang++-22", "-g", "-fmemory-profile", "main.cpp", "library.o", "-o", "app", cwd=tmp_path)
    binary = tmp_path / "app"
    done = heapdex("check", run_profiled(binary, tmp_path / "raw"), "--binary", binary,
                   "--against", binary, "--min-match=100")
    assert done.stderr.count("1 of the 2 units") == 1
