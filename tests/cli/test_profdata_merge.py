"""profdata-merge beside llvm-profdata 22: the same flags, and none of the losses."""

import struct

import pytest

from toolbox import BUILD, assert_same_records, profiled, run
from yaml_profiles import as_llvm_sees, last_document, record, save, sites, sizes

OURS = [BUILD / "bin" / "profdata-merge"]
LLVM = ["llvm-profdata-22", "merge"]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a", record("f", size=1, line=1))
    save(tmp_path / "b", record("f", size=2, line=2))
    save(tmp_path / "-odd name", record("g", size=3))
    (tmp_path / "list").write_text("# one\n1,a\n")
    (tmp_path / "empty").touch()


def versions(path):
    """Those of the container and of the MemProf section."""
    data = path.read_bytes()
    _, container, _, _, _, section_at = struct.unpack_from("<6Q", data)
    return container, struct.unpack_from("<Q", data, section_at)[0]


def assert_same_as_llvm(tmp_path, *words, output="out"):
    run(*LLVM, *words)
    expected = (tmp_path / output).rename(tmp_path / "expected")
    assert run(*OURS, *words).stdout == ""
    assert versions(tmp_path / output) == versions(expected)
    assert_same_records(expected, tmp_path / output)
    return expected


@pytest.mark.parametrize("line", [
    "a -o out", "a -o=out", "--o out a", "-output out a", "a --output=other --output out",
    "-f list -o out", "-input-files=list -o out", "--weighted-input 1,a -o out",
    "a -o out --memprof-version=2", "a -o out -memprof-version 4 --memprof-full-schema",
    "a -o out --memprof-full-schema=false", "a -o out --write-prev-version",
    "a -o out -write-prev-version=0", "a -o out -j 0 --num-threads=0x2 -j=1",
    "a -o out --instr --binary --sparse -sparse=true", "a -o out --text --extbinary",
    "a -o out --failure-mode all", "a -o out --profiled-binary= --input-files=",
    "empty a -o out",
])
def test_flags_mean_what_they_mean_to_llvm(line, tmp_path):
    assert_same_as_llvm(tmp_path, *line.split())


@pytest.mark.parametrize("output", ["out.hdx", "out.yaml"])
def test_the_suffix_does_not_choose_the_format(output, tmp_path):
    assert_same_as_llvm(tmp_path, "a", "-o", output, output=output)


def test_raw_profiles_give_llvms_records(tmp_path):
    binary, raws = profiled("two_sites.c", runs=2)
    assert_same_as_llvm(tmp_path, *raws, "-j", 2, "--profiled-binary", binary, "-o", "out")


def test_thresholds_reach_the_summary(tmp_path):
    def summary(path):
        shown = run("llvm-profdata-22", "show", "--memory", path).stdout
        return [line for line in shown.splitlines() if line.startswith("#")]

    expected = assert_same_as_llvm(
        tmp_path, "a", "-o", "out", "--memprof-version=4", "-memprof-ave-lifetime-cold-threshold=0",
        "-memprof-lifetime-access-density-cold-threshold=2")
    assert summary("out") == summary(expected) and "#   Total cold contexts: 1" in summary("out")


def test_merge_may_come_first_and_output_goes_to_standard_output(tmp_path):
    run(*OURS, "-o", "out", "--", "-odd name")
    piped = run(*OURS, "merge", "--", "-odd name", text=False).stdout
    assert piped == (tmp_path / "out").read_bytes() and sizes(as_llvm_sees("out")) == [3]


def test_only_empty_inputs_give_an_empty_profile():
    assert "empty: the file is empty" in run(*OURS, "empty", "-o", "out").stderr
    assert "Total functions: 0" in run("llvm-profdata-22", "show", "out").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_response_files_are_split_as_by_llvm(encoding, tmp_path):
    for name in ["x y", "it's", 'q"', "#é", "@literal"]:
        (tmp_path / name).touch()
    (tmp_path / "inner").write_text("--weighted-input\n2,b")
    (tmp_path / "outer").write_bytes(
        '"x y" x\\ y\r\n\t"it\'s" \'q"\' x" "y #é "" @literal @inner'.encode(encoding))
    words = ["a", "@outer", "--dump-input-file-list"]
    assert run(*OURS, *words).stdout == run(*LLVM, *words).stdout


@pytest.mark.parametrize("content, message", [
    (b"a @response", "in a loop"), (b"a\0b", "has a NUL"), (b"\xff\xfea", "invalid UTF-16")])
def test_a_bad_response_file_is_named(content, message, tmp_path):
    (tmp_path / "response").write_bytes(content)
    done = run(*OURS, "@response", "-o", "out", status=1)
    assert "@response: " in done.stderr and message in done.stderr


@pytest.mark.parametrize("word", [
    "-gcc", "--memprof-random-hotness",
    "--memprof-version=1", "--failure-mode=some", "--sparse=perhaps", "--text=1", "-j=x", "-oout",
    "--output", "--spars"])
def test_what_is_not_supported_is_refused_by_name(word, tmp_path):
    said = run(*OURS, "a", "-o", "out", word, status=1).stderr
    assert said.startswith("error: ") and word.partition("=")[0].replace("-j", "threads") in said
    assert not (tmp_path / "out").exists()


def both(*words):
    """What LLVM's reader finds in LLVM's output and in ours."""
    run(*LLVM, *words, "-o", "llvm")
    run(*OURS, *words, "-o", "ours")
    return as_llvm_sees("llvm"), as_llvm_sees("ours")


def test_later_inputs_are_kept():
    llvm, ours = both("a", "b")
    assert (sizes(llvm), sizes(ours)) == ([1], [1, 2])


def test_call_sites_of_later_inputs_are_kept():
    llvm, ours = both("a", "b", "-j", 2)
    assert sizes(llvm) == sizes(ours) == [1, 2]
    assert (len(sites(llvm, "CallSites")), len(sites(ours, "CallSites"))) == (1, 2)


def test_an_indexed_input_is_not_emptied():
    run(*LLVM, "b", "-o", "indexed")
    llvm, ours = both("indexed", "a", "-j", 2)
    assert (sizes(llvm), sizes(ours)) == ([1], [1, 2])


def test_weights_count():
    llvm, ours = both("--weighted-input=5,b")
    assert (sizes(llvm), sizes(ours)) == ([2], [10])


def test_text_output_is_not_empty():
    assert run(*LLVM, "a", "--text").stdout == ""
    [ours] = last_document(run(*OURS, "a", "--text").stdout)
    assert ours == both("a")[0]


def test_every_data_access_profile_is_kept(tmp_path):
    for name in ("x", "y"):
        save(tmp_path / name, record(name), SampledRecords=[{"Symbol": name, "AccessCount": 1},
                                                            {"Hash": 7, "AccessCount": 2}])
    llvm, ours = (
        {sample.get("Symbol", 7): sample["AccessCount"]
         for sample in profile["DataAccessProfiles"]["SampledRecords"]}
        for profile in both("x", "y", "-j", 2, "--memprof-version=4"))
    assert len(llvm) == 2 and ours == {"x": 1, "y": 1, 7: 4}


def test_what_version_3_cannot_hold_is_named(tmp_path):
    entry = record("f")
    entry["CallSites"][0]["CalleeGuids"] = ["g"]
    save(tmp_path / "rich", entry, KnownColdSymbols=["v"])
    assert run(*LLVM, "rich", "-o", "llvm").stderr == ""
    assert "DataAccessProfiles" not in as_llvm_sees("llvm")
    warnings = run(*OURS, "rich", "-o", "ours").stderr
    assert "callee" in warnings and "data-access" in warnings


def test_one_bad_file_does_not_end_a_merge_that_only_warns(tmp_path):
    binary, [raw] = profiled("two_sites.c")
    (tmp_path / "cut").write_bytes(raw.read_bytes()[:100])
    words = [raw, "cut", "--profiled-binary", binary, "--failure-mode=warn", "-o"]
    run(*LLVM, *words, "llvm", status=1)
    assert "warning: cut: " in run(*OURS, *words, "ours").stderr
    run(*LLVM, raw, "--profiled-binary", binary, "-o", "expected")
    assert_same_records("expected", "ours")
