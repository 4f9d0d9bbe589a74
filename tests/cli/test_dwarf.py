"""The DWARF reader agrees with llvm-symbolizer and with libdw at every call instruction."""

import hashlib
import json
import re
import shutil

import pytest

from toolbox import BUILD, PROGRAMS, run

SOURCES = [PROGRAMS / "frames" / "main.cpp", PROGRAMS / "frames" / "other.cpp"]
CLANG = "clang++-22 -O2 -g -fdebug-info-for-profiling"
GCC = "g++ -O2 -g"
AARCH64 = f"{CLANG} --target=aarch64-linux-gnu -fuse-ld=lld"
GC = "-ffunction-sections -Wl,--gc-sections"


def build(folder, command, sources=SOURCES):
    """A program that needs no libraries, and is never run."""
    run(*command.split(), "-w", *sources, "-nostdlib", "-static", "-fno-exceptions",
        "-Wl,--build-id,--entry=main,--unresolved-symbols=ignore-all", "-o", "program", cwd=folder)
    return folder / "program"


def calls_in(binary):
    code = run("llvm-objdump-22", "-d", "--no-show-raw-insn", binary).stdout
    return sorted({int(at, 16) for at in re.findall(r"(?m)^ *(\w+):\s+(?:call|blr?\b)", code)})


def without_symbols(binary):
    """llvm-symbolizer prefers the symbol table's name for a function."""
    run("llvm-objcopy-22", "--strip-all", "--wildcard", "--keep-section=.*debug*", binary)


def as_input(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def guid(name):
    name = re.sub(r"\.part\.\d+$", "", re.sub(r"\.llvm\.\d+$", "", name))
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little")


def ours(binary, addresses, **options):
    """({address: [(GUID, line offset, column)]}, {(GUID, line, name, file)})"""
    chains, functions = {}, set()
    done = run(BUILD / "bin" / "frames-probe", binary, input=as_input(addresses), **options)
    for kind, *fields in (line.split("\t") for line in done.stdout.splitlines()):
        if kind == "frame":
            chains.setdefault(int(fields[0]), []).append(tuple(map(int, fields[1:])))
        else:
            functions.add((int(fields[0]), int(fields[1]), *fields[2:]))
    return chains, functions


def llvms(binary, addresses):
    chains, functions = {}, set()
    done = run("llvm-symbolizer-22", "--output-style=JSON", "--no-demangle", "--obj", binary,
               input=as_input(addresses))
    for answer in map(json.loads, done.stdout.splitlines()):
        for frame in answer["Symbol"] if answer["Symbol"][0]["FunctionName"] else []:
            name, start = frame["FunctionName"], frame["StartLine"]
            chains.setdefault(int(answer["Address"], 16), []).append(
                (guid(name), (frame["Line"] - start) % 2**32, frame["Column"]))
            functions.add((guid(name), start, name, frame["StartFileName"]))
    return chains, functions


def reference(binary):
    """(the calls, what llvm-symbolizer makes of them)"""
    addresses = calls_in(binary)
    without_symbols(binary)
    expected = llvms(binary, addresses)
    assert len(expected[0]) > 20 and any(len(chain) > 1 for chain in expected[0].values())
    return addresses, expected


def assert_agrees(binary, addresses, expected, **options):
    chains, functions = ours(binary, addresses, **options)
    assert chains == expected[0]
    assert {each[:3] for each in functions} == {each[:3] for each in expected[1]}
    # Where the debug info names no file, we give that of the code.
    assert functions >= {each for each in expected[1] if each[3]}


@pytest.mark.parametrize("command", [
    *(f"{compiler} {flags}" for compiler in (CLANG, GCC) for flags in [
        "-gdwarf-5", "-gdwarf-4", "-gdwarf-3", "-gdwarf-2", "-gdwarf64", "-gdwarf64 -gdwarf-4",
        "-m32", "-gz", "-fdebug-types-section", "-fdebug-types-section -gdwarf-4", GC,
        f"{GC} -gdwarf-4", f"{GC} -Wl,--icf=all -fuse-ld=gold", "-fdebug-prefix-map=/=./"]),
    f"{CLANG} -flto -fuse-ld=lld",
    f"{CLANG} -flto=thin -fuse-ld=lld",
    f"{CLANG} {GC} -Wl,--icf=all -fuse-ld=lld",
    f"{CLANG} -gline-tables-only",
    f"{CLANG} -fbasic-block-sections=all",
    *(f"{CLANG} -mllvm -minimize-addr-in-v5={way}" for way in ("Form", "Ranges", "Disabled")),
    f"{GCC} -flto",
    f"{GCC} -g1",
    AARCH64,
    f"{AARCH64} -gdwarf-4 {GC}",
])
def test_frames_equal_llvm_symbolizers(tmp_path, command):
    binary = build(tmp_path, command)
    assert_agrees(binary, *reference(binary))


@pytest.mark.slow
@pytest.mark.parametrize("command", [CLANG, GCC])
def test_frames_of_the_standard_library_equal_llvm_symbolizers(tmp_path, command):
    run(*command.split(), PROGRAMS / "shop.cpp", "-o", tmp_path / "program")
    assert_agrees(tmp_path / "program", *reference(tmp_path / "program"))


@pytest.mark.parametrize("command", [
    *(f"{CLANG} -gdwarf-aranges {flags}" for flags in ("", "-gdwarf-4", "-gdwarf64")),
    *(f"{GCC} {flags}" for flags in ("", "-gdwarf-4", "-gz")),
    f"{AARCH64} -gdwarf-aranges",
])
def test_frames_equal_libdws(tmp_path, command):
    binary = build(tmp_path, command)
    addresses = calls_in(binary)
    chains, functions = ours(binary, addresses)
    starts = {}
    for function, line, _, _ in functions:
        starts.setdefault(function, set()).add(line)
    answers = run("eu-addr2line", "-a", "-i", "-e", binary, input=as_input(addresses)).stdout
    answers = re.split(r"(?m)^0x\w+\n", answers)[1:]
    assert len(answers) == len(addresses) > 20
    for address, answer in zip(addresses, answers):
        places = re.findall(r"(?m)^[^:]*:(\d+)(?::(\d+))?$", answer)
        assert len(places) == len(chains[address])
        for (line, column), (function, offset, our_column) in zip(places, chains[address]):
            assert (int(line) - offset) % 2**32 in starts[function]
            assert int(column or 0) == our_column


@pytest.mark.parametrize("command, flags", [
    (GCC, "-m common"), (GCC, "-5 -m common"), (GCC, ""), (f"{CLANG} -gdwarf-4", "-m common")])
def test_dwz_changes_no_frame(tmp_path, command, flags):
    binary = build(tmp_path, command)
    shutil.copy(binary, tmp_path / "plain")
    shutil.copy(binary, tmp_path / "twin")
    run("dwz", *flags.split(), "program", "twin", cwd=tmp_path)
    assert binary.read_bytes() != (tmp_path / "plain").read_bytes()
    assert_agrees(binary, *reference(tmp_path / "plain"))


SPLIT = [f"{compiler} {flags}" for compiler in (CLANG, GCC) for flags in [
    "-gdwarf-5", "-gdwarf-4", "-gdwarf64", "-fdebug-types-section", f"{GC} -gdwarf-4", GC, "-gz"]]


def build_split(folder, command, split="-gsplit-dwarf"):
    """(binary, calls, frames). LLVM finds no files for split units, so the same code is built whole
    for the frames."""
    addresses, expected = reference(build(folder, command))
    flags = [flag for flag in command.split() if not flag.startswith(("-Wl", "-fuse-ld"))]
    run(*flags, *split.split(), "-w", "-fno-exceptions", "-c", *SOURCES, cwd=folder)
    binary = build(folder, command, ["main.o", "other.o"])
    assert calls_in(binary) == addresses
    return binary, addresses, expected


@pytest.mark.parametrize("command", [*SPLIT, AARCH64])
def test_split_files_give_the_frames_of_a_whole_build(tmp_path, command):
    binary, addresses, expected = build_split(tmp_path, command)
    assert len(list(tmp_path.glob("*.dwo"))) == 2
    assert_agrees(binary, addresses, expected)


@pytest.mark.parametrize("split", [
    "-gsplit-dwarf=single", "-gsplit-dwarf=single -gdwarf-4",
    "-gsplit-dwarf=single -fdebug-types-section", "-gsplit-dwarf -fsplit-dwarf-inlining",
    "-gsplit-dwarf -fsplit-dwarf-inlining -gdwarf-4"])
def test_clangs_other_ways_to_split_do_too(tmp_path, split):
    assert_agrees(*build_split(tmp_path, CLANG, split))


@pytest.mark.parametrize("lto", ["-flto", "-flto=thin"])
def test_split_files_of_the_linker_give_llvms_frames(tmp_path, lto):
    binary = build(tmp_path, f"{CLANG} {lto} -gsplit-dwarf -fuse-ld=lld")
    assert list(tmp_path.glob("*dwo/*"))
    addresses, expected = reference(binary)
    assert ours(binary, addresses)[0] == expected[0]


@pytest.mark.parametrize("command, packer, compression", [
    (CLANG, "llvm-dwp-22", "none"),
    (CLANG, "llvm-dwp-22", "zstd"),
    (f"{CLANG} {GC} -fdebug-types-section", "llvm-dwp-22", "none"),
    (f"{CLANG} {GC} -gdwarf-4", "llvm-dwp-22", "none"),
    (f"{GCC} -gdwarf-4", "dwp", "none"),
    (GCC, "llvm-dwp-22", "none"),
])
def test_packages_give_the_frames_of_a_whole_build(tmp_path, command, packer, compression):
    binary, addresses, expected = build_split(tmp_path, command)
    run(packer, "main.dwo", "other.dwo", "-o", "program.dwp", cwd=tmp_path)
    if compression != "none":
        run("llvm-objcopy-22", f"--compress-debug-sections={compression}", tmp_path / "program.dwp")
    for part in tmp_path.glob("*.dwo"):
        part.unlink()
    assert_agrees(binary, addresses, expected)
