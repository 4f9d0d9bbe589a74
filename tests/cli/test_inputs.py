"""The ways to name inputs, and the files that are passed for a profile by mistake."""

import bz2
import gzip
import lzma
import os
import re
import shutil

import pytest
import zstandard

from toolbox import BUILD, HEAPDEX, PROGRAMS, heapdex, llvm_merge, profiled, run, run_profiled
from yaml_profiles import as_heapdex_sees, record, save, sizes


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def profile(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    return save(path, record("f", size))


def merged_sizes(*arguments, **options):
    heapdex("merge", *arguments, "-o", "out.hdx", **options)
    return sizes(as_heapdex_sees("out.hdx"))


def refusal(*arguments, **options):
    return heapdex("merge", *arguments, "-o", "out.hdx", status=1, **options).stderr


def test_a_directory_gives_each_file_below_it_once_and_in_order(tmp_path):
    for size, name in enumerate(["z", "a/deep/é x", "a/b", ".hidden"], start=1):
        profile(tmp_path / "runs" / name, size)
    (tmp_path / "runs/a/loop").symlink_to("..")
    os.mkfifo(tmp_path / "runs/pipe")
    assert merged_sizes("--weighted-input", "10,runs") == [10, 20, 30, 40]
    done = run(BUILD / "bin/profdata-merge", "--dump-input-file-list", "runs/")
    assert done.stdout.splitlines() == [
        "1,runs/.hidden", "1,runs/a/b", "1,runs/a/deep/é x", "1,runs/z"]
    assert "runs/pipe: left out" in done.stderr


def test_an_empty_directory_is_named(tmp_path):
    (tmp_path / "runs").mkdir()
    done = heapdex("merge", "runs", "-o", "out.hdx", status=None)
    assert done.returncode != 0 and "runs: the directory holds no files" in done.stderr


def test_a_missing_file_is_left_to_the_failure_mode(tmp_path):
    profile(tmp_path / "runs/good", 1)
    (tmp_path / "runs/dangling").symlink_to("nowhere")
    (tmp_path / "list").write_text("absent\n")
    assert "absent: cannot open: No such file" in refusal("runs/good", "-f", "list")
    assert merged_sizes("runs", "-f", "list", "--failure-mode=warn") == [1]


LIST = '# runs\n\nplain\n  3 , café 😀 \t\n"in quotes"\nwith, comma\n"2","with, comma"\n2024,spring'


@pytest.mark.parametrize("content", [
    LIST.encode(),
    LIST.replace("\n", "\r\n").encode("utf-8-sig"),
    LIST.replace("\n", "\r").encode(),
    ("\ufeff" + LIST.replace("\n", "\r\n")).encode("utf-16-le"),
    ("\ufeff" + LIST).encode("utf-16-be"),
    ("# a long preface\n" * 5000 + LIST).encode(),
], ids=["lf", "bom-crlf", "cr", "powershell", "utf-16-be", "preface"])
def test_a_list_file_is_taken_however_it_was_saved(content, tmp_path):
    names = ["plain", "café 😀", "in quotes", "with, comma", "2024,spring"]
    for name, size in zip(names, [1, 10, 100, 1000, 10000]):
        profile(tmp_path / name, size)
    (tmp_path / "list").write_bytes(content)
    expected = [1, 30, 100, 1000, 2000, 10000]
    assert merged_sizes("-f", "list") == expected
    assert merged_sizes("-f", "-", input=content, text=False) == expected


@pytest.mark.parametrize("line, message", [
    *((line, f'line 3: "{line}" does not begin with a whole weight')
      for line in ["0,a", "-2,a", "1.5,a", f"{2**64},a", "two,list", "2;list", "1E+00,list"]),
    ("2,", "line 3: an input's path is empty"),
    ("a\0b", "line 3: a NUL byte"),
    ("a" * 9000, "line 3: the line passes the limit of 8192 bytes"),
], ids=lambda value: repr(value[:8]))
def test_a_mistake_in_a_list_is_reported_with_its_line(line, message, tmp_path):
    (tmp_path / "list").write_text(f"# first\r\n\r\n{line}\r\n")
    assert f"list: {message}" in refusal("-f", "list")


def test_utf16_without_its_mark_is_refused_with_the_next_step(tmp_path):
    (tmp_path / "list").write_bytes(LIST.encode("utf-16-le"))
    assert "save it as UTF-8" in refusal("-f", "list")


def test_advice_names_the_flags_of_the_command_that_gives_it(tmp_path):
    binary, [raw] = profiled("two_sites.c")
    (tmp_path / "list").write_text("run.profraw\n")
    assert "with --binary" in refusal(raw)
    assert "with --profiled-binary" in run(BUILD / "bin/profdata-merge", raw, status=1).stderr
    assert "with heapdex merge --input-files 'list'" in heapdex("top", "list", status=1).stderr


def test_a_profile_is_not_taken_for_a_list(tmp_path):
    assert "this is no list of files" in refusal("-f", profile(tmp_path / "a.yaml", 1))


@pytest.mark.parametrize("text", ["a", "0,a", "x,a", "2,", "-1,a"])
def test_a_bad_weighted_input_is_wrong_usage(text):
    assert "WEIGHT,FILE" in heapdex("merge", f"--weighted-input={text}", "-o", "o", status=2).stderr


def in_frames(data):
    skippable = b"\x50\x2a\x4d\x18\x02\0\0\0hi"
    pack = zstandard.ZstdCompressor(write_checksum=True).compress
    return skippable + pack(data[:5]) + pack(b"") + pack(data[5:])


@pytest.mark.parametrize("kind", ["raw", "hdx", "profdata", "yaml"])
def test_every_kind_is_read_compressed_and_from_pipes(kind, tmp_path):
    binary, [source] = profiled("two_sites.c")
    if kind != "raw":
        heapdex("merge", source, "--binary", binary, "-o", f"in.{kind}")
        source = tmp_path / f"in.{kind}"
    (tmp_path / "misleading.txt").write_bytes(in_frames(source.read_bytes()))

    def output(script):
        return run("bash", "-c", f'{script} --binary "$2" --format hdx -o -', HEAPDEX, source,
                   binary, text=False).stdout

    expected = output('"$0" merge "$1"')
    for script in ['"$0" merge misleading.txt', '"$0" merge - <"$1"', 'cat "$1" | "$0" merge -',
                   'cat misleading.txt | "$0" merge /dev/stdin', '"$0" merge <(cat "$1")']:
        assert output(script) == expected, script
    shown = heapdex("show", "-", "--binary", binary, input=source.read_bytes(), text=False)
    assert shown.stdout.decode() == heapdex("show", source, "--binary", binary).stdout


def test_standard_input_is_read_once():
    assert "only once" in heapdex("merge", "-", "-", "-o", "o", status=2, input="").stderr


def test_damaged_zstd_data_is_never_half_read(tmp_path):
    packed = in_frames(profile(tmp_path / "a", 1).read_bytes())
    for content, message in [(packed[:-1], "truncated"), (packed + b"junk", "damaged zstd"),
                             (packed[:-1] + bytes([packed[-1] ^ 1]), "checksum")]:
        (tmp_path / "bad").write_bytes(content)
        assert message in refusal("bad")


def test_compressed_data_meets_its_limit_of_growth(tmp_path):
    blanks = zstandard.compress(b" " * (16 << 20))
    (tmp_path / "bomb").write_bytes(zstandard.compress(b"---\n") + blanks * 1000)
    assert "bomb: the compressed data grows past the limit" in refusal("bomb")


@pytest.mark.parametrize("source", ["yes", "cat /dev/zero"])
def test_endless_junk_is_refused_at_once(source):
    done = run("bash", "-c", f'ulimit -f 1024; {source} | "$0" show -', HEAPDEX, status=1)
    assert "standard input: this is not a heap profile" in done.stderr


@pytest.mark.parametrize("make, message", [
    (lambda data: b"", "the file is empty"),
    (gzip.compress, "gzip -dc 'in' | heapdex merge -"),
    (lzma.compress, "xz -dc"),
    (bz2.compress, "bzip2 -dc"),
    (lambda data: zstandard.compress(zstandard.compress(data)), "zstd twice"),
    (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    (lambda data: b"==7==MemProfiler CHECK failed: x\n", "instead of a profile: ==7==MemProfiler"),
    (lambda data: b"# mine\nin\n", "--input-files 'in'"),
    (lambda data: "2,run1.memprofraw\r\n".encode("utf-16"), "--input-files 'in'"),
    (lambda data: bytes(100000), "this is not a heap profile"),
    (lambda data: b"Dear reader,\n", "this is not a heap profile"),
])
def test_a_file_of_another_kind_is_met_by_name(make, message, tmp_path):
    (tmp_path / "in").write_bytes(make(profile(tmp_path / "a", 1).read_bytes()))
    assert message in refusal("in")


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_is_met_by_name(kind, tmp_path):
    profile(tmp_path / "runs/a", 1)
    assert f"this is a {kind} archive" in refusal(shutil.make_archive("runs", kind, "runs"))


def test_what_else_a_profiling_run_leaves_is_met_by_name(tmp_path):
    binary, [raw] = profiled("two_sites.c")
    assert "this is an ELF binary; did you mean --binary?" in refusal(binary, raw)
    for options in ("print_text=1", "print_text=1:print_terse=1"):
        assert "without print_text" in refusal(
            run_profiled(binary, tmp_path / "text", options=options))
    (tmp_path / "listing").write_text(
        run("llvm-profdata-22", "show", "--memory", raw, "--profiled-binary", binary).stdout)
    assert "`llvm-profdata show` prints" in refusal("listing")


def test_the_commands_printed_for_pgo_counters_work(tmp_path):
    run("clang-22", "-fprofile-generate", PROGRAMS / "two_sites.c", "-o", "counted")
    run("./counted", env={"LLVM_PROFILE_FILE": "a.profraw"})
    llvm_merge(["a.profraw"], "a.proftext", "--text")
    profile(tmp_path / "heap.yaml", 5)
    for name in ("a.profraw", "a.proftext"):
        command = refusal(name).partition("to keep them: heapdex")[2].partition(",")[0]
        heapdex(*command.replace("INPUT...", "heap.yaml").replace("merged.profdata", "OUT").split())
        assert "main" in run("llvm-profdata-22", "show", "--all-functions", "OUT").stdout
        assert sizes(as_heapdex_sees("OUT")) == [5]


def test_verify_names_every_bad_file_and_the_next_step_once(tmp_path):
    (tmp_path / "runs").mkdir()
    for number in range(6):
        (tmp_path / f"runs/{number}").write_text(f":ir\nf\n1\n1\n{'x' if number % 2 else 5}\n")
    said = heapdex("verify", "runs", status=1).stderr
    assert sorted(re.findall(r"runs/(\d): line 5", said)) == ["1", "3", "5"]
    assert said.count("leave them out") == 1 and "--failure-mode" not in said
    assert "ok" in heapdex("verify", "runs/0", "runs/2").stdout
