"""With tens of thousands of chains, the writer of LLVM's stacks and the cursor both work ahead."""

import pytest
from toolbox import ROOT, assert_same_records, heapdex, run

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
