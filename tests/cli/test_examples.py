"""The examples do what the manual says, with LLVM as their peer, and link only what they use."""

import re

import pytest
from counting import TEXT
from toolbox import BUILD, PROGRAMS, ROOT, SANITIZED, run

EXAMPLES = BUILD / "bin"
READER_NEEDS = ["-lxxhash", "-lzstd", "-lmd", "-lz"]


@pytest.mark.parametrize("llvm", [16, 19, 22])
def test_clang_accepts_the_tiny_compilers_profile(llvm, tmp_path):
    profile, source = tmp_path / "profile", tmp_path / "square.c"
    source.write_text("int square(int x) { return x * x; }\nint main(void) { return square(0); }")
    run(EXAMPLES / "tiny_compiler", "train", profile)
    code = run(f"clang-{llvm}", "-Werror", "-Wprofile-instr-missing", "-S", "-emit-llvm", source,
               f"-fprofile-instr-use={profile}", "-o", "-").stdout
    assert re.findall(r'"function_entry_count", i64 (\d+)', code) == ["1000000", "1"]


@pytest.mark.parametrize("name, hash, answer", [
    ("square", 24, "hot"), ("main", 24, "not hot"), ("main", 25, "changed since it was profiled"),
    ("cube", 24, "not in the profile")])
def test_the_tiny_compiler_asks_llvms_file(name, hash, answer, tmp_path):
    run(EXAMPLES / "tiny_compiler", "train", tmp_path / "ours.proftext")
    run("llvm-profdata-22", "merge", tmp_path / "ours.proftext", "-o", tmp_path / "theirs")
    assert run(EXAMPLES / "tiny_compiler", "ask", tmp_path / "theirs", name, hash
               ).stdout == f"{answer}\n"


def test_read_counters_names_the_targets(tmp_path):
    (tmp_path / "text").write_text(TEXT)
    run("llvm-profdata-22", "merge", tmp_path / "text", "-o", tmp_path / "theirs")
    assert run(EXAMPLES / "read_counters", tmp_path / "theirs", "main").stdout == (
        "hash 10, counters 7 3\n  calls f 6 times\n  calls an unknown function 1 times\n")


def test_llvm_reads_the_built_samples_and_the_example_reads_llvms(tmp_path):
    run(EXAMPLES / "inlined_samples", tmp_path / "ours")
    text = run("llvm-profdata-22", "merge", "--sample", "--text", tmp_path / "ours").stdout
    assert text == "main:100:1\n 1: 10\n 2: parse:90\n  4: 90\n"
    run("llvm-profdata-22", "merge", "--sample", tmp_path / "ours", "-o", tmp_path / "theirs")
    assert run(EXAMPLES / "inlined_samples", tmp_path / "theirs", "main"
               ).stdout == "parse: 90 of 100 samples\n"


def test_a_stored_table_is_read():
    assert run(EXAMPLES / "word_table", ROOT / "format-spec" / "golden" / "v1.table", "cold"
               ).stdout == "seldom run\n"


@pytest.mark.slow
def test_llvm_reads_the_public_table(tmp_path):
    def config(*flags):
        return run("llvm-config-22", *flags).stdout.split()
    words = [f"word{number}" for number in range(1000)]
    run(EXAMPLES / "word_table", tmp_path / "table",
        input="".join(f"{word} means {word[::-1]}\n" for word in words))
    run("clang++-22", *config("--cxxflags"), PROGRAMS / "llvm_table.cpp", "-o", tmp_path / "peer",
        *config("--ldflags", "--libs"))
    assert run(tmp_path / "peer", tmp_path / "table", *words, "other").stdout.splitlines() == [
        *(f"means {word[::-1]}" for word in words), "absent"]


def linked(example, library, output, *more):
    run("gcc", "-O2", "-I", ROOT / "include", ROOT / "examples" / f"{example}.c",
        BUILD / "lib" / f"lib{library}.a", *READER_NEEDS, *more, "-o", output)
    return output


@pytest.mark.skipif(SANITIZED, reason="the library needs the sanitizers' runtime")
def test_a_program_that_looks_up_counters_is_small(tmp_path):
    program = linked("read_counters", "heapdex-reader", tmp_path / "program", "-s")
    assert program.stat().st_size < 300_000


@pytest.mark.skipif(SANITIZED, reason="the library needs the sanitizers' runtime")
@pytest.mark.parametrize("example, more", [
    ("tiny_compiler", []), ("inlined_samples", []), ("write_profile", ["-lutf8proc"])])
def test_builders_link_no_reader_of_binaries_or_of_yaml(example, more, tmp_path):
    program = linked(example, "heapdex", tmp_path / "program", "-lm", *more)
    assert not re.findall(r" (hdx_(?:sections|dwarf|yaml_load)\w*)", run("nm", program).stdout)
