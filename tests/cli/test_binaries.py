"""Frames equal LLVM's, however a binary is built and wherever its debug info lies."""

import os
import re
import shutil

import pytest

from toolbox import (PROFILE_FLAGS, PROGRAMS, assert_same_records, build_profiled, heapdex,
                     llvm_merge, profcanon, run, run_profiled)

FOLDER = PROGRAMS / "frames"
MAIN, OTHER = SOURCES = [FOLDER / "main.cpp", FOLDER / "other.cpp"]
NO_DEBUG_FLAGS = ["-g0", "-fno-debug-info-for-profiling"]
LINES_ONLY_FLAGS = ["-gline-tables-only", "-fno-debug-info-for-profiling"]


def profile(folder, *flags, sources=SOURCES):
    folder.mkdir(exist_ok=True)
    binary = folder / "program"
    if "-fuse-ld=gold" in flags:
        known_to_gold = [flag for flag in PROFILE_FLAGS if "noseparate-code" not in flag]
        run("clang++-22", *known_to_gold, *flags, *sources, "-o", binary)
    else:
        build_profiled(sources, binary, *flags)
    return binary, run_profiled(binary, folder / "run.memprofraw")


def compile_unit(source, output, *flags):
    run("clang++-22", *PROFILE_FLAGS, *flags, "-w", "-c", source, "-o", output)
    return output


def merge(raws, output, *binaries, flags=(), **options):
    words = [word for binary in binaries for word in ("--binary", binary)]
    return heapdex("merge", *raws, *words, *flags, "-o", output, **options)


def frames_of(profdata):
    """The records without their counters, some of which differ from run to run."""
    return sorted(line.split(" AllocCount")[0] for line in profcanon(profdata).stdout.splitlines())


def our_frames(tmp_path, raw, *binaries, **options):
    merge([raw], tmp_path / "ours.profdata", *binaries, **options)
    return frames_of(tmp_path / "ours.profdata")


def refusal(tmp_path, raw, *binaries, **options):
    done = merge([raw], tmp_path / "refused.profdata", *binaries, status=1, **options)
    assert not (tmp_path / "refused.profdata").exists()
    return done.stderr


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


def split_off(binary, stripped, debug_file, *flags):
    for path in stripped, debug_file:
        path.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", binary, debug_file)
    run("objcopy", "--strip-all", *flags, binary, stripped)
    return stripped


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """(binary, raw file, LLVM's frames) of the plain build."""
    folder = tmp_path_factory.mktemp("plain")
    binary, raw = profile(folder)
    expected = frames_of(llvm_merge([raw], folder / "llvm.profdata", binary=binary))
    assert len(expected) > 100
    return binary, raw, expected


def assert_equals_llvm(tmp_path, binary, raw):
    expected = llvm_merge([raw], tmp_path / "llvm.profdata", binary=binary)
    merge([raw], tmp_path / "ours.profdata", binary)
    assert_same_records(expected, tmp_path / "ours.profdata")


@pytest.mark.parametrize("flags", [
    "",
    "-O0",
    "-gline-tables-only",
    "-funique-internal-linkage-names",
    "-mllvm -hot-cold-split -mllvm -hotcoldsplit-threshold=0",
    "-fbasic-block-sections=all",
    "-ffunction-sections -Wl,--gc-sections",
    "-ffunction-sections -Wl,--gc-sections -gdwarf-4 -fuse-ld=gold",
    "-ffunction-sections -Wl,--gc-sections,--icf=all -fuse-ld=lld",
    "-flto -fuse-ld=lld",
    "-flto=thin -fuse-ld=lld",
])
def test_records_equal_llvms(tmp_path, flags):
    assert_equals_llvm(tmp_path, *profile(tmp_path, *flags.split()))


def test_records_of_c_equal_llvms(tmp_path):
    assert_equals_llvm(tmp_path, *profile(tmp_path, sources=[FOLDER / "plain.c"]))


@pytest.mark.parametrize("flags", ["-gdwarf-5", "-gdwarf-4", "-gdwarf-3 -gstrict-dwarf", "-g1"])
def test_records_of_gccs_code_equal_llvms(tmp_path, flags):
    unit = tmp_path / "main.o"
    run("g++", "-O2", *flags.split(), "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
        "-c", MAIN, "-o", unit)
    assert_equals_llvm(tmp_path, *profile(tmp_path, sources=[unit, OTHER]))


def test_records_of_gccs_lto_equal_llvms(tmp_path):
    unit = tmp_path / "both.o"
    run("g++", "-O2", "-g", "-flto", "-r", "-flinker-output=nolto-rel", "-fno-omit-frame-pointer",
        "-fno-optimize-sibling-calls", *SOURCES, "-o", unit)
    assert_equals_llvm(tmp_path, *profile(tmp_path, "--driver-mode=g++", sources=[unit]))


@pytest.mark.parametrize("flags", [
    "-no-pie",
    "-fuse-ld=gold",
    "-fuse-ld=gold -no-pie",
    "-fuse-ld=lld",
    "-fuse-ld=lld -no-pie",
    "-Wl,-z,separate-code",
    "-gdwarf-4",
    "-gdwarf64",
    "-fdebug-types-section",
    "-fdebug-types-section -gdwarf-4",
    "-gsplit-dwarf",
    "-gsplit-dwarf -gdwarf-4",
    "-gsplit-dwarf -fsplit-dwarf-inlining",
])
def test_each_way_to_build_gives_the_plain_frames(tmp_path, plain, flags):
    binary, raw = profile(tmp_path, *flags.split())
    assert our_frames(tmp_path, raw, binary) == plain[2]


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections_give_the_plain_frames(tmp_path, plain, method):
    binary, raw, expected = plain
    run("objcopy", f"--compress-debug-sections={method}", binary, tmp_path / "packed")
    assert our_frames(tmp_path, raw, tmp_path / "packed") == expected


@pytest.mark.parametrize("where", ["bin", "bin/.debug", "symbols"])
def test_debug_link_is_followed(tmp_path, plain, where):
    binary, raw, expected = plain
    debug_file = tmp_path / where / "program.debug"
    stripped = split_off(binary, tmp_path / "bin" / "program", debug_file,
                         f"--add-gnu-debuglink={debug_file}")
    flags = ["--debug-dir", tmp_path / "symbols"] if where == "symbols" else []
    assert our_frames(tmp_path, raw, stripped, flags=flags) == expected


def test_build_id_tree_is_searched(tmp_path, plain):
    binary, raw, expected = plain
    digits = build_id(binary)
    stripped = split_off(binary, tmp_path / "program",
                         tmp_path / "tree" / ".build-id" / digits[:2] / f"{digits[2:]}.debug")
    assert "has no debug info" in refusal(tmp_path, raw, stripped)
    assert our_frames(tmp_path, raw, stripped, flags=["--debug-dir", tmp_path / "tree"]) == expected


def test_copies_of_one_build_work_in_any_order(tmp_path, plain):
    binary, raw, expected = plain
    folder = tmp_path / "install"
    stripped = split_off(binary, folder / "bin" / "program", folder / "debug" / "unlinked")
    (folder / "notes.txt").write_text("not ELF")
    (folder / "dangling").symlink_to("nowhere")
    (folder / "loop").symlink_to(".")
    os.mkfifo(folder / "pipe")
    for binaries in [stripped, binary], [binary, stripped], [folder]:
        assert our_frames(tmp_path, raw, *binaries) == expected


def test_debug_info_shared_through_dwz_is_found(tmp_path, plain):
    binary, raw = profile(tmp_path, "-gdwarf-4")
    shutil.copy(binary, tmp_path / "twin")
    run("dwz", "-m", "common.debug", "program", "twin", cwd=tmp_path)
    assert our_frames(tmp_path, raw, binary) == plain[2]
    (tmp_path / "common.debug").unlink()
    assert "shares through dwz is in common.debug" in refusal(tmp_path, raw, binary)


@pytest.fixture
def packaged(tmp_path):
    binary, raw = profile(tmp_path, "-gsplit-dwarf")
    run("llvm-dwp-22", "-e", binary, "-o", f"{binary}.dwp")
    for part in tmp_path.glob("*.dwo"):
        part.unlink()
    return binary, raw


def test_package_is_found_beside_the_binary_or_a_link_to_it(tmp_path, plain, packaged):
    binary, raw = packaged
    link = tmp_path / "links" / "other-name"
    link.parent.mkdir()
    link.symlink_to(binary)
    for name in binary, link:
        assert our_frames(tmp_path, raw, name) == plain[2]
    (tmp_path / "program.dwp").rename(f"{link}.dwp")
    assert our_frames(tmp_path, raw, link) == plain[2]
    assert "which is missing" in refusal(tmp_path, raw, binary)


def test_package_of_another_build_is_named(tmp_path, packaged):
    binary, raw = packaged
    other, _ = profile(tmp_path / "other", "-gsplit-dwarf", sources=[FOLDER / "plain.c"])
    run("llvm-dwp-22", "-e", other, "-o", f"{binary}.dwp")
    assert "program.dwp does not hold this build's" in refusal(tmp_path, raw, binary)


def test_split_files_are_found_after_a_move(tmp_path, plain):
    (tmp_path / "objects").mkdir()
    units = [f"objects/{source.stem}.o" for source in SOURCES]
    for source, unit in zip(SOURCES, units):
        run("clang++-22", *PROFILE_FLAGS, "-gsplit-dwarf", "-fdebug-compilation-dir=.", "-w", "-c",
            source, "-o", unit, cwd=tmp_path)
    binary, raw = profile(tmp_path / "bin", "--driver-mode=g++",
                          sources=[tmp_path / unit for unit in units])
    assert "which is missing" in refusal(tmp_path, raw, binary)
    assert our_frames(tmp_path, raw, binary, cwd=tmp_path) == plain[2]
    for folder in tmp_path, tmp_path / "objects":
        assert our_frames(tmp_path, raw, binary, flags=["--debug-dir", folder]) == plain[2]
    for part in tmp_path.glob("objects/*.dwo"):
        part.rename(binary.with_name(part.name))
    assert our_frames(tmp_path, raw, binary) == plain[2]


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_inlining_makes_do_without_the_split_files(tmp_path, version):
    binary, raw = profile(tmp_path, "-gsplit-dwarf", "-fsplit-dwarf-inlining", version)
    for part in tmp_path.glob("*.dwo"):
        part.unlink()
    assert_equals_llvm(tmp_path, binary, raw)
    assert "which is missing" in merge([raw], tmp_path / "ours.profdata", binary).stderr


def test_shared_library_gives_whole_stacks(tmp_path):
    flags = ["-fPIC"]
    whole, whole_raw = profile(tmp_path / "whole", *flags)
    expected = frames_of(llvm_merge([whole_raw], tmp_path / "llvm.profdata", binary=whole))
    library = build_profiled([OTHER], tmp_path / "libother.so", *flags, "-shared")
    binary, raw = profile(tmp_path, *flags, sources=[MAIN, library])
    assert our_frames(tmp_path, raw, binary, library) == expected
    assert our_frames(tmp_path, raw, binary) != expected


def test_runs_of_different_builds_merge(tmp_path, plain):
    binary, raw, expected = plain
    other, other_raw = profile(tmp_path, sources=[FOLDER / "plain.c"])
    more = frames_of(llvm_merge([other_raw], tmp_path / "llvm.profdata", binary=other))
    merge([raw, other_raw], tmp_path / "both.profdata", other, binary)

    def stacks(lines):
        return sorted(line for line in lines if " alloc " in line)
    assert stacks(frames_of(tmp_path / "both.profdata")) == stacks(expected + more)


def test_missing_debug_file_is_named(tmp_path, plain):
    binary, raw, _ = plain
    debug_file = tmp_path / "program.debug"
    stripped = split_off(binary, tmp_path / "program", debug_file,
                         f"--add-gnu-debuglink={debug_file}")
    debug_file.unlink()
    message = refusal(tmp_path, raw, stripped)
    assert "is in program.debug, which was not found" in message and "--debug-dir" in message
    build_profiled([FOLDER / "plain.c"], debug_file)
    assert "program.debug: belongs to another build" in refusal(tmp_path, raw, stripped)


def test_runtimes_debug_info_does_not_pass_for_the_programs(tmp_path):
    source = tmp_path / "compiler-rt" / "lib" / "memprof" / "memprof_rtl.cpp"
    source.parent.mkdir(parents=True)
    source.write_text("int runtime_function() { return 1; }\n")
    runtime = compile_unit(source, tmp_path / "runtime.o")
    binary, raw = profile(tmp_path, *NO_DEBUG_FLAGS, sources=[*SOURCES, runtime])
    message = refusal(tmp_path, raw, binary)
    assert "has no debug info" in message and "-g" in message


def test_frames_in_interceptors_are_dropped(tmp_path):
    source = shutil.copy(OTHER, tmp_path / "memprof_new_delete.cpp")
    assert_equals_llvm(tmp_path, *profile(tmp_path, f"-I{FOLDER}", sources=[MAIN, source]))


def test_missing_or_stale_dwo_is_named(tmp_path):
    binary, raw = profile(tmp_path, "-gsplit-dwarf")
    main, other = sorted(tmp_path.glob("*.dwo"))
    other.unlink()
    assert f"{other.name}, which is missing" in refusal(tmp_path, raw, binary)
    shutil.copy(main, other)
    assert f"{other.name} does not hold this build's" in refusal(tmp_path, raw, binary)


def test_line_tables_without_linkage_names_are_refused(tmp_path):
    binary, raw = profile(tmp_path, *LINES_ONLY_FLAGS)
    message = refusal(tmp_path, raw, binary)
    assert "without linkage names" in message and "-fdebug-info-for-profiling" in message


def test_one_unit_without_linkage_names_is_a_warning(tmp_path):
    unit = compile_unit(OTHER, tmp_path / "other.o", *LINES_ONLY_FLAGS)
    binary, raw = profile(tmp_path, sources=[MAIN, unit])
    assert "1 of the 2 units" in merge([raw], tmp_path / "out.profdata", binary).stderr
    assert_equals_llvm(tmp_path, binary, raw)


def test_files_that_are_no_binaries_are_refused(tmp_path, plain):
    binary, raw, _ = plain
    assert "is not an ELF, PE or Mach-O file" in refusal(tmp_path, raw, MAIN)
    unit = compile_unit(OTHER, tmp_path / "other.o")
    assert "neither a program nor a shared library" in refusal(tmp_path, raw, unit)
    for size in 20, 5000, binary.stat().st_size - 1:
        (tmp_path / "cut").write_bytes(binary.read_bytes()[:size])
        assert "cut: truncated or damaged" in refusal(tmp_path, raw, tmp_path / "cut")
