"""heapdex-clang.so: the hints of stock clang, and a word wherever stock clang is silent."""

import re

import pytest

from hinting import (DEMO, HINTED_NEW, THINLTO_LINK_FLAGS, compile_with, mllvm, needs_plugin,
                     plugin, recorded_hints, write_profile)
from toolbox import DEBUG_FLAGS, build_profiled, heapdex, llvm_merge, run, run_profiled

pytestmark = needs_plugin

ONE_SECOND = mllvm("-memprof-ave-lifetime-cold-threshold=1")


@pytest.fixture(scope="module", params=[19, 22])
def demo(request, tmp_path_factory):
    """(release, folder with the example's profile in each form and its operator new)."""
    llvm, folder = request.param, tmp_path_factory.mktemp("demo")
    binary = build_profiled([DEMO / "server.cpp", DEMO / "buffer.cpp"], folder / "bin", llvm=llvm)
    raw = run_profiled(binary, folder / "run.memprofraw")
    llvm_merge([raw], folder / "llvm.profdata", binary=binary, llvm=llvm)
    heapdex("merge", raw, "--binary", binary, "-o", folder / "whole.hdx")
    heapdex("merge", folder / "whole.hdx", "--prune", "--cold-lifetime", 1, "--for-clang", llvm,
            "-o", folder / "pruned.profdata")
    run(f"clang++-{llvm}", "-c", HINTED_NEW, "-o", folder / "hinted_new.o")
    # The front end does not see the profile, so it runs once.
    run(f"clang++-{llvm}", *DEBUG_FLAGS, "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c",
        DEMO / "server.cpp", DEMO / "buffer.cpp", cwd=folder)
    return llvm, folder


def hints_of_demo(demo, profile, compile_flags, link_flags):
    llvm, folder = demo
    compile_with(folder / profile, *ONE_SECOND, *compile_flags, "-c", "server.bc", "buffer.bc",
                 llvm=llvm, cwd=folder)
    run(f"clang++-{llvm}", *link_flags, "server.o", "buffer.o", "hinted_new.o", cwd=folder)
    return recorded_hints(run(folder / "a.out").stdout)


def test_a_program_gets_the_hints_of_stock_clang_file_by_file(demo):
    flags = mllvm("-optimize-hot-cold-new")
    expected = hints_of_demo(demo, "llvm.profdata", flags, [])
    assert expected[4096] == "cold" and expected.get(1 << 20) != "cold"
    assert hints_of_demo(demo, "whole.hdx", flags, []) == expected


def test_a_program_gets_the_hints_of_stock_clang_with_thinlto_cloning(demo):
    expected = hints_of_demo(demo, "llvm.profdata", ["-flto=thin"], THINLTO_LINK_FLAGS)
    assert {size for size, hint in expected.items() if hint == "cold"} == {4096, 1 << 20}
    for profile in "whole.hdx", "pruned.profdata":
        assert hints_of_demo(demo, profile, ["-flto=thin"], THINLTO_LINK_FLAGS) == expected


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "make.cpp"
    path.write_text("char *make() {\n  return new char[8];\n}\n")
    return path


@pytest.fixture
def profile(tmp_path):
    stack = [("_Z4makev", 1, 10, False), ("main", 1, 1, False)]
    text = write_profile(tmp_path / "profile.yaml", [(stack, "cold", 8)])
    heapdex("merge", text, "-o", tmp_path / "profile.hdx")
    return tmp_path / "profile.hdx"


def compile_to_ir(profile, source, *flags, **options):
    return compile_with(profile, *flags, "-S", "-emit-llvm", source, "-o", "-", **options)


@pytest.mark.parametrize("debug", [
    ["-g"], ["-gline-tables-only", "-fdebug-info-for-profiling"], ["-g", "-gsplit-dwarf"]])
def test_enough_debug_info_gives_a_hint_and_no_word(profile, source, debug):
    done = compile_to_ir(profile, source, debug=["-O1", *debug])
    assert '"memprof"="cold"' in done.stdout and done.stderr == ""


@pytest.mark.parametrize("llvm", [19, 22])
@pytest.mark.parametrize("debug, words", [
    (["-O0", "-g"], "no effect at -O0"),
    (["-O2"], "no effect without debug info"),
    (["-O2", "-gline-tables-only"], "add -fdebug-info-for-profiling"),
])
def test_a_profile_that_cannot_have_an_effect_is_a_warning(profile, source, debug, words, llvm):
    done = compile_to_ir(profile, source, debug=debug, llvm=llvm)
    assert re.search(f"warning: heapdex: {profile}: .*{words}", done.stderr)
    assert '"memprof"=' not in done.stdout


@pytest.mark.parametrize("text", ["", "int data = 1;\n", "void unprofiled() {}\n"])
def test_a_file_without_profiled_functions_compiles_in_silence(profile, source, text):
    source.write_text(text)
    assert compile_to_ir(profile, source).stderr == ""


def flip_all_but_the_ends(path):
    data = path.read_bytes()
    path.write_bytes(data[:32] + bytes(byte ^ 1 for byte in data[32:-32]) + data[-32:])


@pytest.mark.parametrize("spoil", [
    lambda path: path.unlink(),
    lambda path: path.write_bytes(b""),
    lambda path: path.write_bytes(path.read_bytes()[:-1]),
    lambda path: heapdex("merge", path, "--format", "llvm", "-o", path),
    lambda path: heapdex("merge", path, "--format", "yaml", "-o", path),
    flip_all_but_the_ends,
], ids=["missing", "empty", "truncated", "llvm", "yaml", "damaged"])
def test_a_bad_profile_is_an_error_that_names_it(profile, source, spoil):
    spoil(profile)
    done = compile_with(profile, "-c", source, "-o", source.with_suffix(".o"), status=1)
    assert f"error: heapdex: {profile}: " in done.stderr
    assert not source.with_suffix(".o").exists()


def test_naming_no_profile_is_an_error(source):
    done = run("clang++-22", "-O2", f"-fpass-plugin={plugin()}", "-S", source, "-o", "-",
               env={"HEAPDEX_PROFILE": ""}, status=1)
    assert "error: heapdex: HEAPDEX_PROFILE is not set" in done.stderr


def test_a_second_heap_profile_is_an_error(profile, source):
    done = compile_to_ir(profile, source, "-fmemory-profile-use=other.profdata", status=1)
    assert "error: heapdex: the plugin takes the place of -fmemory-profile-use" in done.stderr


@pytest.mark.parametrize("llvm", [19, 22])
def test_pgo_counters_are_still_read_from_their_file(profile, source, tmp_path, llvm):
    single_block_hash = 742261418966908927
    (tmp_path / "pgo.txt").write_text(f":ir\n_Z4makev\n{single_block_hash}\n1\n77\n")
    run(f"llvm-profdata-{llvm}", "merge", tmp_path / "pgo.txt", "-o", tmp_path / "pgo")
    code = compile_to_ir(profile, source, f"-fprofile-use={tmp_path / 'pgo'}", llvm=llvm).stdout
    assert '"memprof"="cold"' in code and '"function_entry_count", i64 77' in code


@pytest.mark.parametrize("options, words", [
    (["-memprof-ave-lifetime-cold-threshold=1"], "pruned at lifetime 200, density 0.05, but used"),
    (["-memprof-use-hot-hints"], "hot density 1000"),
    (["-memprof-matching-cold-threshold=50"], "-memprof-matching-cold-threshold needs all"),
])
def test_pruning_that_does_not_cover_the_options_is_a_warning(profile, source, options, words):
    assert compile_to_ir(profile, source, *mllvm(*options)).stderr == ""
    heapdex("merge", profile, "--prune", "-o", profile)
    assert compile_to_ir(profile, source).stderr == ""
    done = compile_to_ir(profile, source, *mllvm(*options))
    assert f"warning: heapdex: {profile}: " in done.stderr and words in done.stderr


def test_clang_salvages_a_stale_profile_through_the_plugin(profile, source):
    source.write_text("char *make() {\n\n  return new char[8];\n}\n")
    assert '"memprof"=' not in compile_to_ir(profile, source).stdout
    salvaged = compile_to_ir(profile, source, *mllvm("-memprof-salvage-stale-profile"))
    assert '"memprof"="cold"' in salvaged.stdout


def test_data_access_entries_reach_clang(profile, source, tmp_path):
    text = tmp_path / "data.yaml"
    text.write_text(
        "---\nHeapProfileRecords: []\nDataAccessProfiles:\n  KnownColdSymbols: [idle]\n")
    heapdex("merge", profile, text, "-o", profile)
    source.write_text("int idle = 1;\n")
    done = compile_to_ir(profile, source, *mllvm("-memprof-annotate-static-data-prefix"))
    assert '!"section_prefix", !"unlikely"' in done.stdout


@pytest.mark.parametrize("llvm", [19, 22])
def test_a_thinlto_link_needs_no_profile(profile, source, tmp_path, llvm):
    compile_with(profile, "-flto=thin", "-fPIC", "-c", source, llvm=llvm, cwd=tmp_path)
    done = run(f"clang++-{llvm}", *THINLTO_LINK_FLAGS, f"-fpass-plugin={plugin(llvm)}", "-shared",
               "make.o", cwd=tmp_path, env={"HEAPDEX_PROFILE": ""})
    assert "heapdex:" not in done.stderr
    assert "_Znam12__hot_cold_t" in run("nm", tmp_path / "a.out").stdout


@pytest.mark.parametrize("llvm", [19, 22])
def test_the_plugin_shows_one_symbol_and_needs_only_the_libraries_of_the_reader(llvm):
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", plugin(llvm)).stdout
    assert [name.partition("@")[0] for name in symbols.split()
            if not name.startswith("HEAPDEX")] == ["llvmGetPassPluginInfo"]
    needed = re.findall(r"NEEDED.*\[lib(.+?)\.so", run("readelf", "-d", plugin(llvm)).stdout)
    assert set(needed) <= {"c", "m", "stdc++", "gcc_s", "xxhash", "zstd", "md", "z"}
