"""Sections and build ids of ELF, PE and Mach-O files, against llvm-readobj and llvm-objdump."""

import re
import struct
import uuid

import foreign
import pytest
from counting import profdata_merge
from toolbox import BUILD, ROOT, run

IN_PE = {"__llvm_prf_cnts": ".lprfc", "__llvm_prf_names": ".lprfn", "__llvm_prf_data": ".lprfd"}


def probe(*arguments, **options):
    return run(BUILD / "bin" / "sections-probe", *arguments, **options)


def section_by_llvm(program, name):
    """(address, bytes)"""
    dump = run("llvm-objdump-22", "-s", f"--section={name}", program).stdout
    rows = re.findall(r"^ ([0-9a-f]+) ([0-9a-f ]{35})", dump, re.MULTILINE)
    return int(rows[0][0], 16), bytes.fromhex("".join(digits for _, digits in rows))


def build_id_by_llvm(target, program):
    if "linux" in target:
        return re.search(r"Build ID: (\w+)", run("llvm-readobj-22", "-n", program).stdout)[1]
    if "windows" in target:
        text = run("llvm-readobj-22", "--coff-debug-directory", program).stdout
        return uuid.UUID(re.search(r"PDBGUID: (\S+)", text)[1]).bytes_le.hex()
    text = run("llvm-objdump-22", "--macho", "--private-headers", program).stdout
    return uuid.UUID(re.search(r"uuid (\S+)", text)[1]).hex


@pytest.mark.parametrize("target", foreign.LINKERS)
def test_sections_and_the_build_id_are_those_that_llvm_finds(target, tmp_path):
    program = foreign.link(target, tmp_path)
    build_id, *lines, absent = probe(program, *IN_PE, "absent").stdout.splitlines()
    assert (build_id, absent) == (build_id_by_llvm(target, program), "")
    for name, line in zip(IN_PE, lines, strict=True):
        address, content = section_by_llvm(program, IN_PE[name] if "windows" in target else name)
        if "windows" in target and name != "__llvm_prf_data":
            address, content = address + 1, content[1:-1]
        assert line == f"{address} {len(content)} {content.hex()}"


def test_a_debug_file_has_a_sections_place_but_not_its_bytes(tmp_path):
    program = foreign.link("x86_64-linux", tmp_path)
    run("llvm-objcopy-22", "--only-keep-debug", program, tmp_path / "debug")
    address, content = section_by_llvm(program, "__llvm_prf_cnts")
    lines = probe(tmp_path / "debug", "__llvm_prf_cnts").stdout.splitlines()
    assert lines == [build_id_by_llvm("linux", program), f"{address} {len(content)} "]


def test_a_file_without_section_headers_still_has_its_build_id(tmp_path):
    program = foreign.link("powerpc-linux", tmp_path)
    run("llvm-objcopy-22", "--strip-sections", program, tmp_path / "bare")
    assert probe(tmp_path / "bare").stdout.split() == [build_id_by_llvm("linux", program)]


def test_more_sections_than_the_header_can_count_are_found(tmp_path):
    (tmp_path / "a.s").write_text("".join(f".section s{i}\n.long {i}\n" for i in range(66000)))
    run("clang-22", "-c", "a.s", cwd=tmp_path)
    assert probe(tmp_path / "a.o", "s65999").stdout.split() == ["0", "4", "cf010100"]


@pytest.mark.parametrize("target, kind", [("x86_64-linux", "ELF"), ("x86_64-windows-msvc", "PE"),
                                          ("arm64-apple-macos13", "Mach-O")])
def test_a_file_that_was_cut_short_is_refused(target, kind, tmp_path):
    program = foreign.link(target, tmp_path)
    program.write_bytes(program.read_bytes()[:1100])
    assert f"program: truncated or damaged {kind} file" in probe(program, status=1).stderr


def test_a_universal_binary_is_refused_with_the_way_on(tmp_path):
    run("llvm-lipo-22", "-create", foreign.link("arm64-apple-macos13", tmp_path), "-output",
        tmp_path / "both")
    assert "lipo -thin" in probe(tmp_path / "both", status=1).stderr


def test_a_text_that_begins_like_a_binary_is_none(tmp_path):
    (tmp_path / "text").write_text("MZ_inflate:10:1\n")
    assert "is not an ELF, PE or Mach-O file" in probe(tmp_path / "text", status=1).stderr


@pytest.mark.parametrize("target", ["x86_64-windows-msvc", "i386-windows-msvc"])
def test_records_that_the_linker_merged_into_other_data_are_found(target, tmp_path):
    _, apart = section_by_llvm(foreign.link(target, tmp_path), ".lprfd")
    (tmp_path / "other.h").write_text("long long table[99] = {[4] = -1, [6] = 0x1000, [98] = 1};")
    program = foreign.link(target, tmp_path, "-include", "other.h",
                           linker_flags=["/merge:.lprfd=.data"])
    _, size, content = probe(program, "__llvm_prf_data").stdout.splitlines()[1].split()
    assert int(size) == len(apart) and bytes.fromhex(content)[:16] == apart[:16]


def test_the_counters_of_a_windows_program_are_correlated_with_their_bitmaps():
    """program.cpp ran with and without -profile-correlate=binary. Its code has been taken out."""
    folder = ROOT / "tests" / "profiles" / "counters" / "win-correlated"
    expected = run("llvm-profdata-22", "merge", "--text", *folder.glob("plain-*")).stdout
    assert "Bitmap" in expected
    assert profdata_merge("--text", "--binary-file", folder / "correlated.exe",
                          *folder.glob("correlated-*")).stdout == expected


def only_counters(path, flags):
    """A raw profile of version 10 for foreign.SOURCE, without records or names."""
    path.write_bytes(struct.pack("<19Q", 0xff6c70726f667281, 10 | flags, 0, 0, 0, 3, *[0] * 9, 2,
                                 11, 7, 5))
    return path


@pytest.mark.parametrize("fixups", ["-fixup_chains", "-no_fixup_chains"])
def test_a_mach_o_program_tells_whose_the_counters_are_as_an_elf_one_does(fixups, tmp_path):
    flags = ["-fcoverage-mapping", "-mllvm", "-profile-correlate=binary"]
    arguments = ["--text", only_counters(tmp_path / "raw", 0), "--binary-file"]
    expected = run("llvm-profdata-22", "merge", *arguments,
                   foreign.link("x86_64-linux", tmp_path, *flags)).stdout
    program = foreign.link("arm64-apple-macos13", tmp_path, *flags, linker_flags=[fixups])
    assert "start" in expected and profdata_merge(*arguments, program).stdout == expected


@pytest.mark.parametrize("named", ["program", "program.dSYM"])
def test_the_debug_info_of_a_mach_o_program_is_read_from_its_dsym_folder(named, tmp_path):
    program = foreign.link("arm64-apple-macos13", tmp_path, "-g", "-mllvm",
                           "-profile-correlate=debug-info")
    run("dsymutil-22", program)
    arguments = ["--text", only_counters(tmp_path / "raw", 1 << 59), "--debug-info"]
    expected = run("llvm-profdata-22", "merge", *arguments, tmp_path / "program.dSYM").stdout
    assert "start" in expected and profdata_merge(*arguments, tmp_path / named).stdout == expected


def test_the_long_names_of_a_pe_files_sections_are_found(tmp_path):
    program = foreign.link("x86_64-windows-msvc", tmp_path, "-gdwarf",
                           linker_flags=["/debug:dwarf"])
    _, content = section_by_llvm(program, ".debug_abbrev")
    assert probe(program, ".debug_abbrev").stdout.split()[-1] == content.hex()
