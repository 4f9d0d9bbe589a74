"""The counters of real programs merge to what LLVM's tool gives, and serve the compiler alike."""

import json
import shutil

import pytest
from counting import (FRONT_END, IR, SOURCE, container, counted, llvm_view, merged_as_by_llvm,
                      profdata_merge)
from hinting import mllvm
from toolbox import DEBUG_FLAGS, assert_same_records, heapdex, llvm_merge, profiled, run

RELEASES = [16, 19, 22]
VTABLES = [*IR, *mllvm("-enable-vtable-value-profiling")]
TEMPORAL = [*IR, *mllvm("-pgo-temporal-instrumentation")]
KINDS = {
    "front-end": (16, FRONT_END),
    "ir": (16, IR),
    "context-sensitive": (16, ["-O2", "-fcs-profile-generate"]),
    "entry-first": (16, [*IR, *mllvm("-pgo-instrument-entry")]),
    "entry-coverage": (16, [*IR, *mllvm("-pgo-function-entry-coverage")]),
    "block-coverage": (19, [*IR, *mllvm("-pgo-block-coverage")]),
    "single-byte": (19, [*FRONT_END, *mllvm("-enable-single-byte-coverage")]),
    "mcdc": (19, [*FRONT_END, "-fcoverage-mcdc"]),
    "vtables": (19, VTABLES),
    "temporal-bytes": (19, [*TEMPORAL, *mllvm("-pgo-block-coverage")]),
    "loop-entries": (22, [*IR, *mllvm("-pgo-instrument-loop-entries")]),
}


@pytest.mark.parametrize("kind, llvm", [(kind, llvm) for kind, (since, _) in KINDS.items()
                                        for llvm in RELEASES if llvm >= since])
def test_every_kind_merges_as_with_its_own_llvm(kind, llvm, tmp_path):
    raws = counted(*KINDS[kind][1], llvm=llvm)[1]
    inputs = raws[:1] if kind.startswith("temporal") else raws  # traces have no set order
    theirs, ours = merged_as_by_llvm(tmp_path, *inputs, llvm=llvm)
    assert container(ours) <= container(theirs)
    heapdex("verify", ours)


@pytest.mark.parametrize("llvm", RELEASES)
@pytest.mark.parametrize("flags, use", [(IR, "-fprofile-use"), (FRONT_END, "-fprofile-instr-use")])
def test_clang_gives_the_same_object_code(flags, use, llvm, tmp_path):
    def compiled(*options):
        return run(f"clang++-{llvm}", "-O2", "-Werror", *options, "-c", SOURCE, "-o", "-",
                   text=False).stdout
    theirs, ours = merged_as_by_llvm(tmp_path, *counted(*flags, "-O2", llvm=llvm)[1], llvm=llvm)
    assert compiled(f"{use}={ours}") == compiled(f"{use}={theirs}") != compiled()


@pytest.mark.parametrize("llvm", RELEASES)
def test_llvm_cov_gives_the_same_report(llvm, tmp_path):
    binary, raws = counted(*KINDS["mcdc" if llvm > 16 else "front-end"][1], llvm=llvm)
    theirs, ours = (run(f"llvm-cov-{llvm}", "export", binary, "--instr-profile", path)
                    for path in merged_as_by_llvm(tmp_path, "-sparse", *raws, llvm=llvm))
    assert (ours.stdout, ours.stderr) == (theirs.stdout, "")
    assert json.loads(ours.stdout)["data"][0]["totals"]["functions"]["covered"] == 5


@pytest.mark.parametrize("flags", [["--sparse"], ["--function=decide|main"], ["--no-function=area"],
                                   ["--write-prev-version"]], ids=" ".join)
def test_flags_choose_as_in_llvm(flags, tmp_path):
    theirs, ours = merged_as_by_llvm(tmp_path, *flags, *counted(*IR)[1])
    assert flags != ["--write-prev-version"] or container(ours) == container(theirs)


def test_weights(tmp_path):
    first, second, third = counted(*FRONT_END)[1]
    merged_as_by_llvm(tmp_path, f"--weighted-input=3,{first}", f"--weighted-input=7,{second}",
                      third)


@pytest.mark.parametrize("flags", [IR, FRONT_END, KINDS["mcdc"][1], VTABLES])
def test_text_is_llvms_and_reads_back(flags, tmp_path):
    raws, text = counted(*flags)[1], tmp_path / "merged.proftext"
    profdata_merge("--text", *raws, "-o", text)
    assert text.read_text() == run("llvm-profdata-22", "merge", "--text", "-j", 1, *raws).stdout
    merged_as_by_llvm(tmp_path, text, text)


def test_vtable_names_are_kept_on_request(tmp_path):
    files = merged_as_by_llvm(tmp_path, "--keep-vtable-symbols", *counted(*VTABLES)[1])
    theirs, ours = (run("llvm-profdata-22", "merge", "--text", "--keep-vtable-symbols", path).stdout
                    for path in files)
    assert ours == theirs and "_ZTV6Square:4000" in ours


def test_traces_are_all_kept_up_to_the_reservoir(tmp_path):
    def traces(path):
        text = run("llvm-profdata-22", "merge", "--text", path).stdout
        return sorted(line for line in text.splitlines() if line.endswith(","))
    raws, ours = counted(*TEMPORAL)[1], tmp_path / "ours"
    profdata_merge(*raws, "-o", ours)
    assert traces(ours) == traces(llvm_merge(raws, tmp_path / "theirs")) != []
    profdata_merge(*raws, "--temporal-profile-trace-reservoir-size=2",
                   "--temporal-profile-max-trace-length=1", "-o", ours)
    assert traces(ours) == ["main,", "main,"]


@pytest.mark.parametrize("llvm", RELEASES)
def test_a_library_adds_a_profile_to_the_file(llvm, tmp_path):
    library, binary, raw = tmp_path / "library.so", tmp_path / "program", tmp_path / "run.profraw"
    flags = [*IR, *["-Wl,--build-id=none"] * (llvm == 16)]  # that release keeps the last id alone
    run(f"clang++-{llvm}", *flags, "-DLIBRARY", "-shared", "-fPIC", SOURCE, "-o", library)
    run(f"clang++-{llvm}", *flags, SOURCE, "-Wl,--no-as-needed", library, "-o", binary)
    run(binary, 3, env={"LLVM_PROFILE_FILE": raw})
    ours = merged_as_by_llvm(tmp_path, raw, llvm=llvm)[1]
    assert "from_library\n" in llvm_view(ours)[0]


@pytest.mark.parametrize("llvm", RELEASES)
@pytest.mark.parametrize("flags", [FRONT_END, [*IR, *mllvm("-disable-vp")], IR])
def test_continuous_mode(flags, llvm, tmp_path):
    binary = counted(*flags, *mllvm("-runtime-counter-relocation"), llvm=llvm, runs=0)[0]
    for number in 1, 2:
        run(binary, number, env={"LLVM_PROFILE_FILE": tmp_path / f"{number}%c.profraw"})
    raws = sorted(tmp_path.glob("*.profraw"))
    if flags == IR:
        run(f"llvm-profdata-{llvm}", "show", raws[0], status=1)
        assert "-disable-vp" in profdata_merge(*raws, status=1).stderr
    else:
        merged_as_by_llvm(tmp_path, *raws, llvm=llvm)


@pytest.mark.parametrize("llvm, flags, option", [
    (19, [*FRONT_END, *mllvm("-profile-correlate=binary")], "--binary-file"),
    (22, [*FRONT_END, *mllvm("-profile-correlate=binary")], "--binary-file"),
    (16, [*IR, "-g", *mllvm("-debug-info-correlate", "-disable-vp")], "--debug-info"),
    (22, [*IR, "-g", *mllvm("-profile-correlate=debug-info", "-disable-vp")], "--debug-info")])
def test_correlation(llvm, flags, option, tmp_path):
    binary, raws = counted(*flags, llvm=llvm)
    ours = merged_as_by_llvm(tmp_path, f"{option}={binary}", *raws, llvm=llvm)[1]
    assert "_Z6decideiii" in llvm_view(ours)[0]
    refusal = profdata_merge(*raws, "-o", ours, status=1).stderr
    assert raws[0].name in refusal and "binary" in refusal
    other = profdata_merge(f"{option}={counted(*IR)[0]}", *raws, "-o", ours, status=1).stderr
    assert ".profraw" in other


def test_indexed_files_of_every_release_merge_with_raw_ones(tmp_path):
    indexed = [llvm_merge(counted(*IR, llvm=llvm)[1], tmp_path / f"{llvm}.profdata", llvm=llvm)
               for llvm in RELEASES]
    merged_as_by_llvm(tmp_path, *indexed, *counted(*IR)[1])


def test_plain_and_context_sensitive_counters_share_a_file(tmp_path):
    merged_as_by_llvm(tmp_path, *counted(*IR)[1], *counted(*KINDS["context-sensitive"][1])[1])


@pytest.mark.parametrize("flags", [VTABLES, TEMPORAL])
def test_the_bytes_depend_on_neither_order_nor_threads(flags):
    raws = 3 * counted(*flags, runs=4)[1] + counted(*IR, llvm=19)[1]
    outputs = {profdata_merge("-j", threads, *inputs, text=False).stdout
               for threads in (1, 4) for inputs in (raws, raws[::-1], sorted(raws))}
    assert len(outputs) == 1


@pytest.mark.parametrize("llvm", RELEASES)
@pytest.mark.parametrize("tool", ["heapdex", "profdata-merge"])
def test_counters_and_a_heap_profile_in_one_call(tool, llvm, tmp_path):
    binary, heaps = profiled("small.c", "-no-pie", llvm=llvm, runs=2)
    raws, both = counted(*IR, llvm=llvm)[1], tmp_path / "both.profdata"
    if tool == "heapdex":
        heapdex("merge", *heaps, *raws, "--binary", binary, "-o", both)
    else:
        profdata_merge(*heaps, *raws, "--profiled-binary", binary, "-o", both)
    theirs = llvm_merge(raws, tmp_path / "theirs", llvm=llvm)
    assert llvm_view(both, llvm)[:2] == llvm_view(theirs, llvm)[:2]
    assert_same_records(llvm_merge(heaps, tmp_path / "heap", binary=binary, llvm=llvm), both)
    run(f"clang++-{llvm}", *DEBUG_FLAGS, f"-fprofile-use={both}", "-c", SOURCE, "-o", "/dev/null")


@pytest.mark.parametrize("release, version", [(16, 9), (17, 10), (18, 11), (19, 12)])
def test_for_clang_lowers_the_container(release, version, tmp_path):
    raws, ours = counted(*IR)[1], tmp_path / "ours.profdata"
    heapdex("merge", *raws, "--for-clang", release, "-o", ours)
    assert container(ours) <= version
    assert llvm_view(ours)[0] == llvm_view(llvm_merge(raws, tmp_path / "theirs"))[0]


def test_container_14_holds_the_same(tmp_path):
    raws, new, back = counted(*KINDS["mcdc"][1])[1], tmp_path / "new", tmp_path / "back"
    heapdex("merge", *raws, "--for-clang", 23, "-o", new)
    heapdex("merge", new, "--for-clang", 22, "-o", back)
    assert container(new) == 14
    assert llvm_view(back) == llvm_view(llvm_merge(raws, tmp_path / "theirs"))


def test_a_folder_of_runs_is_an_input(tmp_path):
    raws = counted(*IR)[1]
    (tmp_path / "runs").mkdir()
    for raw in raws:
        shutil.copy(raw, tmp_path / "runs")
    assert (profdata_merge(tmp_path / "runs", "--text").stdout
            == run("llvm-profdata-22", "merge", "--text", "-j", 1, *raws).stdout)


def test_info_verify_and_show_take_counters(tmp_path):
    raws = counted(*IR)[1]
    indexed = llvm_merge(raws[:1], tmp_path / "indexed")
    text, summary = llvm_view(indexed)[0], run("llvm-profdata-22", "show", indexed).stdout
    for path in raws[0], indexed:
        assert heapdex("show", path).stdout == text
        facts = json.loads(heapdex("info", path, "--json").stdout)["pgo"]
        assert f"counters of {facts['functions']} functions" in heapdex("verify", path).stdout
        assert f"Total functions: {facts['functions']}\n" in summary
