"""`heapdex repair`, and `check` beside clang's own matcher."""

import json
import re
import shutil

import pytest

import edited_program
from edited_program import FEATURES, HINTS
from hinting import HINTED_NEW, THINLTO_LINK_FLAGS, compile_with, mllvm, recorded_hints
from toolbox import (DEBUG_FLAGS, PROGRAMS, assert_same_records, build_profiled, heapdex,
                     llvm_merge, run, run_profiled, workload)

COLD = ["--cold-lifetime", "1"]
CLANG_COLD = mllvm("-memprof-ave-lifetime-cold-threshold=1")
COLD_BYTES = sum(size for size, hint in HINTS.items() if hint == "cold")


def profile(folder, seed=None):
    build_profiled(edited_program.write(folder, seed), folder / "instrumented")
    run_profiled(folder / "instrumented", folder / "raw", "wait")
    heapdex("merge", folder / "raw", "--binary", folder / "instrumented", "-o", folder / "p.hdx")
    return folder


def plain_build(folder, seed):
    sources = edited_program.write(folder, seed)
    run("clang++-22", *DEBUG_FLAGS, "-fno-optimize-sibling-calls", *sources, "-o", folder / "plain")
    return folder


def diff_of(old, new):
    both = new.parent / "trees"
    for name, folder in (("a", old), ("b", new)):
        shutil.copytree(folder, both / name, dirs_exist_ok=True,
                        ignore=lambda _, all: [n for n in all if not n.endswith((".cpp", ".h"))])
    return run("diff", "-ru", "a", "b", cwd=both, status=1).stdout


def hints_with(profdata, folder):
    compile_with(profdata, *CLANG_COLD, "-flto=thin", "-c", *folder.glob("*.cpp"), cwd=folder)
    run("clang++-22", "-O2", "-c", HINTED_NEW, "-o", folder / "hinted_new.o")
    run("clang++-22", *THINLTO_LINK_FLAGS, *folder.glob("*.o"), "-o", folder / "hinted")
    done = run(folder / "hinted")
    return {size: hint for size, hint in recorded_hints(done.stdout + done.stderr).items()
            if size in HINTS}


def repair(source, new, output, *flags, **options):
    return heapdex("repair", source, "--against", new / "plain", *COLD, *flags, "-o", output,
                   **options)


def check(source, new, *flags, **options):
    return heapdex("check", source, "--against", new / "plain", *COLD, *flags, **options)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return profile(tmp_path_factory.mktemp("repair") / "old")


@pytest.fixture(scope="module")
def new(old):
    folder = plain_build(old.parent / "new", 1)
    (folder / "edit.diff").write_text(diff_of(old, folder))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_stock_clang_gives_the_hints_of_a_fresh_profile(old, tmp_path, seed):
    new = plain_build(profile(tmp_path / "new", seed), seed)
    (new / "edit.diff").write_text(diff_of(old, new))
    output = tmp_path / "out.profdata"
    heapdex("merge", new / "p.hdx", "-o", output)
    assert hints_with(output, new) == HINTS
    heapdex("merge", old / "p.hdx", "-o", output)
    assert hints_with(output, new) != HINTS
    for flags in ([], ["--diff", new / "edit.diff"]):
        repair(old / "p.hdx", new, output, *flags)
        assert hints_with(output, new) == HINTS


def test_a_profile_that_fits_comes_out_unchanged(old, tmp_path):
    repair(old / "p.hdx", plain_build(tmp_path / "same", None), tmp_path / "out.hdx")
    assert (tmp_path / "out.hdx").read_bytes() == (old / "p.hdx").read_bytes()


@pytest.mark.slow
def test_stacks_that_lost_frames_in_libraries_are_no_sign_of_an_edit(tmp_path):
    binary, [raw] = workload(1)
    heapdex("merge", raw, "--binary", binary, "-o", tmp_path / "p.hdx")
    heapdex("repair", tmp_path / "p.hdx", "--against", binary, "-o", tmp_path / "out.hdx")
    assert (tmp_path / "out.hdx").read_bytes() == (tmp_path / "p.hdx").read_bytes()


def test_a_repaired_profile_is_repaired_again_and_keeps_its_counters(old, new, tmp_path):
    repair(old / "p.hdx", new, tmp_path / "once.hdx")
    back = plain_build(tmp_path / "back", None)
    repair(tmp_path / "once.hdx", back, tmp_path / "twice.profdata")
    heapdex("merge", old / "p.hdx", "-o", tmp_path / "old.profdata")
    assert_same_records(tmp_path / "old.profdata", tmp_path / "twice.profdata")


def test_pgo_counters_are_refused_with_the_reason(new, tmp_path):
    (tmp_path / "in.proftext").write_text("f\n1\n1\n5\n")
    said = heapdex("repair", tmp_path / "in.proftext", "--against", new, "-o", tmp_path / "out",
                   status=1).stderr
    assert "in.proftext: has PGO counters, which cannot be repaired" in said
    assert "profile the new build" in said and not (tmp_path / "out").exists()


def test_threads_and_a_memory_limit_change_nothing(old, new, tmp_path):
    repair(old / "p.hdx", new, tmp_path / "a.hdx", "-j", "1")
    repair(old / "p.hdx", new, tmp_path / "b.hdx", "-j", "4", "--memory-limit", "64M")
    assert (tmp_path / "a.hdx").read_bytes() == (tmp_path / "b.hdx").read_bytes()


def test_the_account_covers_every_cold_byte_and_names_what_was_renamed(old, new, tmp_path):
    told = json.loads(repair(old / "p.hdx", new, tmp_path / "out.hdx", "--json").stdout)
    renamed = [row["renamed_to"] for row in told["rows"] if row["renamed_to"]]
    assert sorted(re.sub(r"\d", "", name) for name in renamed) == [
        "deep::make(unsigned long)", "make(unsigned long, int)", "obtain(unsigned long)"]
    assert told["left"]["bytes"] == 0
    assert sum(told[outcome]["cold_bytes"] for outcome in ("fitted", "moved", "renamed")) == (
        COLD_BYTES)


def test_a_call_that_could_be_either_of_two_is_left(old, tmp_path):
    new = plain_build(tmp_path / "new", None)
    routes = new / "routes.cpp"
    routes.write_text(routes.read_text().replace(
        "  kept[0] = make0(1000);\n", "\n  kept[9] = make0(7);\n  kept[0] = make0(1000);\n"))
    run("clang++-22", *DEBUG_FLAGS, "-fno-optimize-sibling-calls", *new.glob("*.cpp"),
        "-o", new / "plain")
    told = json.loads(repair(old / "p.hdx", new, tmp_path / "out.hdx", "--json").stdout)
    assert (told["left"]["bytes"], told["moved"]["bytes"]) == (1000, 0)
    told = json.loads(repair(old / "p.hdx", new, tmp_path / "out.hdx", "--json", "--diff", "-",
                             input=diff_of(old, new)).stdout)
    assert (told["left"]["bytes"], told["moved"]["bytes"]) == (0, 1000)


DIFFS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: re.sub(r"(\t.*)?\n", "  \n", text),
    "byte order mark": lambda text: "\ufeff" + text,
    "no prefixes": lambda text: re.sub(r"(?m)^(---|\+\+\+) [ab]/", r"\1 ", text),
    "long prefixes": lambda text: re.sub(r"(?m)^(---|\+\+\+) ([ab])/", r"\1 /x/\2-1.0/", text),
    "a mail": lambda text: f"Subject: edits\n\n---\n a.cpp | 2 +-\n\n{text}-- \n2.39\n",
    "binary files": lambda text: "Binary files a/logo.png and b/logo.png differ\n" + text,
    "no last line end": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("form", DIFFS)
def test_a_diff_is_taken_as_it_comes(old, new, tmp_path, form):
    (tmp_path / "d").write_bytes(DIFFS[form]((new / "edit.diff").read_text()).encode())
    repair(old / "p.hdx", new, tmp_path / "clean.hdx", "--diff", new / "edit.diff")
    done = repair(old / "p.hdx", new, tmp_path / "out.hdx", "--diff", tmp_path / "d")
    assert "warning" not in done.stderr
    assert (tmp_path / "out.hdx").read_bytes() == (tmp_path / "clean.hdx").read_bytes()


def test_a_diff_the_wrong_way_round_gets_a_warning_and_does_no_harm(old, new, tmp_path):
    (tmp_path / "back.diff").write_text(diff_of(new, plain_build(tmp_path / "old", None)))
    done = repair(old / "p.hdx", new, tmp_path / "out.profdata", "--diff", tmp_path / "back.diff")
    assert "back.diff" in done.stderr
    repair(old / "p.hdx", new, tmp_path / "alone.profdata")
    assert_same_records(tmp_path / "alone.profdata", tmp_path / "out.profdata")


@pytest.mark.parametrize("text", ["no diff at all\n", "--- a/x\n+++ b/x\n@@ -1,5 +1,5 @@\n a\n"])
def test_a_bad_diff_is_refused_by_name_and_nothing_is_written(old, new, tmp_path, text):
    (tmp_path / "bad.diff").write_text(text)
    done = repair(old / "p.hdx", new, tmp_path / "out.hdx", "--diff", tmp_path / "bad.diff",
                  status=1)
    assert "bad.diff" in done.stderr
    assert not (tmp_path / "out.hdx").exists()


def test_check_by_cold_counts_what_clang_hints(old, new, tmp_path):
    heapdex("merge", old / "p.hdx", "-o", tmp_path / "old.profdata")
    hinted = hints_with(tmp_path / "old.profdata", new)
    told = json.loads(check(old / "p.hdx", new, "--by", "cold", "--json").stdout)["cold_bytes"]
    assert told["total"] == COLD_BYTES
    assert told["matching"] == sum(size for size, hint in hinted.items() if hint == "cold")
    stale = check(old / "p.hdx", new, "--by", "cold", "--min-match", "90", status=1)
    assert "heapdex repair" in stale.stderr
    repair(old / "p.hdx", new, tmp_path / "out.hdx")
    check(tmp_path / "out.hdx", new, "--by", "cold", "--min-match", "100")


def test_check_finds_the_allocation_sites_that_clang_matches(old, new, tmp_path):
    heapdex("merge", old / "p.hdx", "-o", tmp_path / "old.profdata")
    said = compile_with(tmp_path / "old.profdata", *mllvm("-memprof-print-match-info"), "-c",
                        *new.glob("*.cpp"), cwd=tmp_path).stderr
    matched = [int(size) for size in re.findall(r"size (\d+) is matched", said)]
    assert 0 < len(matched) < 2 * FEATURES
    told = json.loads(check(old / "p.hdx", new, "--json").stdout)
    assert told["site_bytes"]["matching"] == sum(matched)


def test_a_call_without_a_line_is_not_stale_whatever_its_column(tmp_path):
    source = tmp_path / "merged.cpp"
    source.write_text("char *volatile kept;\n"
                      "__attribute__((noinline)) void make() { kept = new char[4000]; }\n"
                      "int main() {\n    make();\n  kept = nullptr;\n}\n")
    assembly = tmp_path / "merged.s"
    build_profiled([source], assembly, "-S", "-w")
    assembly.write_text(re.sub(r"(\.loc\s+\d+) 4 5", r"\1 0 5", assembly.read_text()))
    run("clang++-22", "-c", assembly, "-o", tmp_path / "merged.o")
    run("clang++-22", "-fmemory-profile", "-Wl,--build-id", tmp_path / "merged.o",
        "-o", tmp_path / "plain")
    run_profiled(tmp_path / "plain", tmp_path / "raw")
    heapdex("merge", tmp_path / "raw", "--binary", tmp_path / "plain", "-o", tmp_path / "p.hdx")
    heapdex("merge", tmp_path / "p.hdx", "-o", tmp_path / "p.yaml")
    assert f"LineOffset: {2**32 - 3}, Column: 5" in (tmp_path / "p.yaml").read_text()
    check(tmp_path / "p.hdx", tmp_path, "--min-match", "100")


ABOVE = ("char *volatile kept;\n#line 100\n[[gnu::noinline]] void parse() {\n"
         '  kept = new char[3000];\n#line 20 "grammar.y"\n  kept = new char[50000];\n}\n'
         "#line 200\nint main() { parse(); kept = nullptr; }\n")
COROUTINE = (PROGRAMS / "coroutine.cpp").read_text()


@pytest.mark.parametrize("text, flags, by_llvm, expected", [
    (ABOVE, [], False, {3000}),
    (ABOVE.replace("#line 20 ", "#line 120 "), ["-gno-column-info"], False, {3000, 50000}),
    (COROUTINE, [], False, {3000, 50000}),
    (COROUTINE, [], True, set()),
], ids=["above the first line", "no columns", "a coroutine", "a coroutine, merged by LLVM"])
def test_check_has_the_special_rules_of_clang(tmp_path, text, flags, by_llvm, expected):
    source, output = tmp_path / "program.cpp", tmp_path / "p.profdata"
    source.write_text(text)
    binary = build_profiled([source], tmp_path / "instrumented", "-std=c++20", *flags)
    raw = run_profiled(binary, tmp_path / "raw")
    if by_llvm:
        llvm_merge([raw], output, binary=binary)
    else:
        heapdex("merge", raw, "--binary", binary, "-o", output)
    said = compile_with(output, "-std=c++20", *mllvm("-memprof-print-match-info"), source,
                        "-o", tmp_path / "plain").stderr
    matched = {int(size) for size in re.findall(r"size (\d+) is matched", said)}
    assert matched & {3000, 50000} == expected
    assert json.loads(check(output, tmp_path, "--json").stdout)["site_bytes"]["matching"] == (
        sum(matched))
