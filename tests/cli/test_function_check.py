"""`check` on counters and samples."""

import re

import pytest
from counting import FRONT_END, IR, counted
from foreign import LINKERS, link
from function_profiles import SAMPLES, counters, write
from reporting import by_function, merged, report
from toolbox import heapdex, profiled, run

OLD = """
#define APART __attribute__((noinline))
volatile int sink;
static inline __attribute__((always_inline)) void tiny(int x) { sink = x; }
APART void same(int x) { if (x % 3) tiny(x); }
APART void edited(int x) { if (x % 5) sink = 2; }
APART static void hidden(int x) { if (x % 7) sink = 3; }
APART void idle(int x) { if (x % 9) sink = 4; }
APART void removed(int x) { sink = x; }
int main(void) { for (int i = 0; i < 1000; i++) same(i), edited(i), hidden(i), removed(i); }
"""
NEW = re.sub(r"(sink = [234];)", r"\1 while (sink > x + 9) sink--;", OLD).replace("removed",
                                                                                  "added")
PROBES = ["-g", "-fpseudo-probe-for-profiling"]


def build(folder, name, source, *flags, llvm=22):
    write(folder / "a.c", source)
    run(f"clang-{llvm}", "-O1", "-Wl,--build-id", *flags, "a.c", "-o", name, cwd=folder)
    return folder / name


def profile_of(binary, name=None):
    raw = binary.with_name(f"{name or binary.name}.profraw")
    run(binary, env={"LLVM_PROFILE_FILE": raw})
    return raw


def causes(*arguments):
    return by_function(report("check", *arguments), "cause")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    return build(folder, "old", OLD, *IR), build(folder, "new", NEW, *IR)


def test_the_changed_functions_are_those_that_clang_warns_of(builds, tmp_path):
    old, new = builds
    heapdex("merge", profile_of(old), "-o", tmp_path / "old.profdata")
    write(tmp_path / "a.c", NEW)
    warnings = run("clang-22", "-O1", "-fprofile-use=old.profdata", "-c", "a.c",
                   cwd=tmp_path).stderr
    warned = re.findall(r"\(hash mismatch\) (\S+)", warnings)
    assert len(warned) == 3
    for against in (new, profile_of(new)):
        assert causes(tmp_path / "old.profdata", "--against", against) == {
            **dict.fromkeys(warned, "changed"), "removed": "gone"}


def test_min_match_holds_the_share_of_the_counts(builds):
    old, new = builds
    raw = profile_of(old)
    counts = by_function(report("top", raw), "count")
    matching, total = counts["same"] + counts["main"], sum(counts.values())
    result = report("check", raw, "--against", new)["counts"]
    assert (result["matching"], result["total"]) == (matching, total)
    heapdex("check", raw, "--against", new, "--min-match", 100 * matching // total)
    assert "below --min-match" in heapdex("check", raw, "--against", new, "--min-match",
                                          100 * matching // total + 1, status=1).stderr
    assert "100.0% of the counts" in heapdex("check", raw, "--against", old, "--min-match",
                                             100).stdout


def test_inputs_from_another_build_are_named(builds):
    old, new = builds
    inputs = [profile_of(new, "first"), profile_of(old, "left-over"), profile_of(new, "second")]
    for against in (new, inputs[0]):
        [other] = report("check", *inputs, "--against", against)["other_builds"]
        assert [other[key] for key in ("input", "other_build_id", "changed", "gone")] == [
            str(inputs[1]), True, 3, 1]
    assert "left-over.profraw" in heapdex("check", *inputs, "--against", new).stdout
    assert report("check", *inputs, "--against", new, "--against", old)["other_builds"] == []


def test_a_directory_stands_for_its_binaries_and_not_for_the_profiles_beside_them(builds, tmp_path):
    raw = profile_of(builds[0])
    (tmp_path / "old.profraw").write_bytes(raw.read_bytes())
    assert causes(raw, "--against", tmp_path) == {}
    (tmp_path / "new").write_bytes(builds[1].read_bytes())
    build(tmp_path, "uninstrumented", OLD)
    assert causes(raw, "--against", tmp_path) == causes(raw, "--against", builds[1]) != {}


@pytest.mark.parametrize("llvm, flags", [(16, IR), (19, FRONT_END), (22, FRONT_END)])
def test_a_build_of_any_release_fits_its_own_profile(llvm, flags):
    binary, raws = counted(*flags, llvm=llvm)
    result = report("check", raws[0], "--against", binary)
    assert result["functions"]["matching"] == result["functions"]["total"] > 3


def test_records_that_are_only_in_the_binary_count_too(tmp_path):
    plain = build(tmp_path, "plain", OLD, *FRONT_END)
    apart = build(tmp_path, "apart", NEW, *FRONT_END, "-mllvm", "-profile-correlate=binary")
    assert set(causes(profile_of(plain), "--against", apart)) == {"edited", "hidden", "idle",
                                                                  "removed"}


@pytest.mark.parametrize("target", LINKERS)
def test_a_build_for_another_system_is_read(target, tmp_path):
    program = link(target, tmp_path)
    code = run("clang-22", "-fprofile-instr-generate", "-S", "-emit-llvm", "a.c", "-o", "-",
               cwd=tmp_path).stdout
    number = int(re.search(r"@__profd_start = .*?\{ i64 -?\d+, i64 (\d+)", code)[1])
    path = counters(tmp_path / "old.profdata", {("start", number): [5, 1], ("start", 1): [2]},
                    head="")
    assert report("check", path, "--against", program)["counts"]["matching"] == 6


def test_what_cannot_be_checked_against_is_refused(builds, tmp_path):
    raw = profile_of(builds[0])
    for against, words in ((build(tmp_path, "plain", OLD), "-fprofile-generate"),
                           (write(tmp_path / "a.prof", SAMPLES), "has no counters"),
                           (tmp_path / "missing", "No such file")):
        done = heapdex("check", raw, "--against", against, status=1)
        assert words in done.stderr and against.name in done.stderr and done.stdout == ""
    heapdex("check", raw, status=2)


def test_a_file_with_two_kinds_is_checked_as_far_as_the_build_allows(builds, tmp_path):
    both = merged(tmp_path / "both.profdata", profile_of(builds[0]))
    done = heapdex("check", both, "--against", profiled("shop.cpp")[0], "--min-match", 100)
    assert "counters" in done.stderr and "counts" not in done.stdout
    assert report("check", both, "--against", profile_of(builds[1]))["changed"] == 3


OLD_SAMPLES = """main:1000:1
 1: 100
 2: removed:900
  1: 800
  2: tiny:100
   1: 100
same:500:9
 1: 200
 2: tiny:300
  1: 300
removed:50:5
 1: 50
tiny:7:1
 1: 7
"""


def test_samples_fit_the_functions_of_a_binary_also_those_that_are_inlined(tmp_path):
    old = write(tmp_path / "old.prof", OLD_SAMPLES)
    run("llvm-profdata-22", "merge", "--sample", "--extbinary", "--use-md5", old, "-o",
        tmp_path / "md5")
    before, new = build(tmp_path, "old", OLD, "-g"), build(tmp_path, "new", NEW, "-g")
    for arguments in ([old], [tmp_path / "md5", "--binary", before]):
        result = report("check", *arguments, "--against", new)
        assert by_function(result, "count") == {"removed": 950}
        assert result["counts"]["matching"] == 607
    fresh = write(tmp_path / "new.prof", OLD_SAMPLES.replace("removed", "added"))
    assert causes(old, "--against", fresh) == {"removed": "gone"}
    assert "without debug info" in heapdex("check", old, "--against",
                                           build(tmp_path, "bare", NEW)).stderr


def test_samples_with_probes_are_held_to_their_checksums(tmp_path):
    def profile(name, source):
        write(tmp_path / "a.c", source)
        code = run("clang-22", "-O1", *PROBES, "-S", "-emit-llvm", "a.c", "-o", "-",
                   cwd=tmp_path).stdout
        return write(tmp_path / name, "".join(
            f"{function}:10:1\n 1: 10\n !CFGChecksum: {checksum}\n"
            for checksum, function in re.findall(r'!\{i64 -?\d+, i64 (\d+), !"(\S+)"\}', code)))

    old = profile("old.prof", OLD)
    assert causes(old, "--against", build(tmp_path, "old", OLD, *PROBES)) == {}
    for against in (build(tmp_path, "new", NEW, *PROBES), profile("new.prof", NEW)):
        assert causes(old, "--against", against) == {
            "edited": "changed", "hidden": "changed", "idle": "changed", "removed": "gone"}
