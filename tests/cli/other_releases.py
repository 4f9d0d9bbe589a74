"""The releases of clang that Debian lacks. scripts/test-releases installs them and runs this."""

import os

import pytest
from counting import FRONT_END, IR, SOURCE, profdata_merge
from hinting import mllvm
from test_llvm import HINTS, hints_in
from toolbox import BUILD, DEBUG_FLAGS, PROFILE_FLAGS, PROGRAMS, heapdex, run, run_profiled

RELEASES = [int(word) for word in os.environ["HEAPDEX_RELEASES"].split()]
pytestmark = pytest.mark.parametrize("release", RELEASES)


def tool(release, name):
    return BUILD.parent / str(release) / "bin" / name


def clang(release, *arguments, **options):
    return run(tool(release, "clang++"), *arguments, **options)


def counted_runs(release, flags, folder):
    clang(release, "-O2", *flags, SOURCE, "-o", folder / "counted")
    for number in 1, 2, 3:
        run(folder / "counted", number, env={"LLVM_PROFILE_FILE": folder / f"{number}.profraw"})
    return sorted(folder.glob("*.profraw"))


@pytest.mark.parametrize("chosen", [False, True], ids=["default", "for-clang"])
@pytest.mark.parametrize("flags, use", [(IR, "-fprofile-use"), (FRONT_END, "-fprofile-instr-use")])
def test_the_compiler_uses_its_counters(release, flags, use, chosen, tmp_path):
    flags = [*flags, *["-fcoverage-mcdc"] * (flags == FRONT_END and release > 17)]
    ours = tmp_path / "ours.profdata"
    profdata_merge(*counted_runs(release, flags, tmp_path), "-o", ours,
                   *[f"--for-clang={release}"] * chosen)
    code = clang(release, "-O2", "-Werror", "-Wprofile-instr-unprofiled", f"{use}={ours}", "-S",
                 "-emit-llvm", SOURCE, "-o", "-").stdout
    assert '"function_entry_count", i64 3}' in code  # main()
    assert flags != IR or '!"VP"' in code or "if.true.direct_targ" in code


@pytest.mark.parametrize("flags", [IR, FRONT_END])
def test_counters_equal_those_of_its_own_tool(release, flags, tmp_path):
    profdata = tool(release, "llvm-profdata")
    if not profdata.exists():
        pytest.skip(f"no llvm-profdata {release} could be installed")
    raws, ours, theirs = counted_runs(release, flags, tmp_path), tmp_path / "o", tmp_path / "t"
    profdata_merge(*raws, "-o", ours)
    run(profdata, "merge", "-j", 1, *raws, "-o", theirs)
    for command in ["merge", "--text"], ["show", "--detailed-summary"]:
        assert run(profdata, *command, ours).stdout == run(profdata, *command, theirs).stdout


@pytest.mark.parametrize("through", ["file", "plugin"])
def test_the_compiler_gives_hints(release, through, tmp_path):
    plugin = BUILD / "lib" / "heapdex" / f"heapdex-clang-{release}.so"
    if through == "plugin" and not tool(release, "llvm-config").exists():
        pytest.skip(f"no headers of LLVM {release} could be installed")
    source, binary = PROGRAMS / "two_buffers.cpp", tmp_path / "program"
    external = ["-Dstatic="] * (release == 17)  # which finds no record of a static function
    clang(release, *PROFILE_FLAGS, *external, "-no-pie", source, "-o", binary)
    raw = run_profiled(binary, tmp_path / "raw", 1)
    profile = tmp_path / ("p.hdx" if through == "plugin" else "p.profdata")
    heapdex("merge", raw, "--binary", binary, "-o", profile,
            *["--for-clang", release] * (through == "file"))
    use = f"-fpass-plugin={plugin}" if through == "plugin" else f"-fmemory-profile-use={profile}"
    thresholds = mllvm("-memprof-ave-lifetime-cold-threshold=0",
                       "-memprof-min-ave-lifetime-access-density-hot-threshold=1000000000")
    code = clang(release, *DEBUG_FLAGS, *external, use, *thresholds, "-S", "-emit-llvm", source,
                 "-o", "-", env={"HEAPDEX_PROFILE": profile}).stdout
    assert hints_in(code) == HINTS
