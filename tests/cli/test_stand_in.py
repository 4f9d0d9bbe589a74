"""What real callers of llvm-profdata call and read, under that name."""

import os
import re

import pytest

from counting import FRONT_END, IR, TEXT, container, counted
from toolbox import BUILD, PROGRAMS, run

SWAP = BUILD / "lib" / "heapdex" / "bin"
OURS = SWAP / "llvm-profdata"
SAMPLES = "main:1000:1\n 1: 600\n 2: 400 parse:400\nparse:9000:400\n 1: 9000\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def script(text, **options):
    """What a script prints with LLVM's tool, which must be what it prints with ours."""
    theirs, ours = (
        run("bash", "-eo", "pipefail", "-c", text, env={"PATH": f"{folder}:{os.environ['PATH']}"},
            **options).stdout for folder in ("/usr/lib/llvm-22/bin", SWAP))
    assert ours == theirs and ours
    return ours


def test_chromium_reads_the_largest_block_count_and_orders_functions():
    _, raws = counted(*IR, "-mllvm", "-pgo-temporal-instrumentation")
    assert "\nmain\n" in script(f"""
        llvm-profdata merge -o all.profdata -sparse=true {' '.join(map(str, raws))}
        llvm-profdata show -topn 1000 all.profdata | grep 'Maximum internal block count: '
        llvm-profdata order all.profdata -o orderfile
        grep -v '^#' orderfile | sort""")


def test_chromium_learns_which_files_are_bad(tmp_path):
    _, [good, *_] = counted(*IR)
    for number in range(3):
        (tmp_path / f"bad{number}.profraw").write_bytes(good.read_bytes()[:200 + 8 * number])
    assert script(f"""
        ! llvm-profdata merge -j 1 -o out {good} bad*.profraw 2> log
        grep -oE '^warning: bad[0-9].profraw: |^error: no profile can be merged' log | sort
        """).count("\n") == 4


def test_chromium_hears_of_an_invalid_profile(tmp_path):
    (tmp_path / "twice").write_text(":ir\nf\n1\n1\n5\n1\n1\n1\n2\n8:2\n8:3\n")
    script("llvm-profdata merge twice -o out 2>&1 | grep -o '^warning: invalid profile created'")


def test_fuchsia_reads_the_build_id_of_a_raw_file():
    binary, [raw, *_] = counted(*FRONT_END)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]
    assert script(f"llvm-profdata show --binary-ids {raw} | grep -A1 'Binary IDs:'").split()[-1] \
        == build_id


def test_clickhouse_tells_a_file_that_was_cut_short(tmp_path):
    _, [good, *_] = counted(*FRONT_END)
    (tmp_path / "cut.profraw").write_bytes(good.read_bytes()[:400])
    script(f"""
        llvm-profdata merge -sparse -failure-mode=warn {good} cut.profraw -o out 2>&1 |
            grep -oE '^warning: cut.profraw: invalid instrumentation profile|file header is corrupt'
        llvm-profdata show out""")


def test_julia_and_rustc_list_and_compare():
    _, raws = counted(*IR)
    script(f"""
        llvm-profdata merge -o a.profdata {raws[0]}
        llvm-profdata merge -o b.profdata {raws[1]} {raws[2]}
        llvm-profdata show --topn=50 b.profdata | sort
        llvm-profdata overlap a.profdata b.profdata""")


def test_android_cuts_the_columns_of_the_hottest_samples(tmp_path):
    (tmp_path / "samples").write_text(SAMPLES)
    assert "parse" in script("""
        llvm-profdata merge --sample --extbinary samples -o kernel.afdo
        llvm-profdata show --sample --topn=16 kernel.afdo | grep -A 17 'Total sample' |
          cut -c 58-""")


def test_perf_helper_and_chromeos_weigh_samples(tmp_path):
    (tmp_path / "samples").write_text(SAMPLES)
    assert "parse:900000:40000" in script("""
        llvm-profdata merge -sample -weighted-input=75,samples -weighted-input=25,samples \
            --extbinary -o all
        llvm-profdata merge -sample -text all""")


@pytest.mark.parametrize("name, release", [
    ("llvm-profdata", 22), ("llvm-profdata-19", 19), ("x86_64-linux-gnu-llvm-profdata-16", 16)])
def test_a_version_check_finds_the_release_in_the_name(name, release, tmp_path):
    (tmp_path / name).symlink_to(OURS)
    for words in ["--version"], ["-version"], ["merge", "--version"]:
        assert run(tmp_path / name, *words).stdout.startswith(f"LLVM version {release}.")


@pytest.mark.parametrize("release", [16, 19, 22])
def test_a_link_with_a_release_writes_what_that_release_writes(release, tmp_path):
    (tmp_path / f"llvm-profdata-{release}").symlink_to(OURS)
    (tmp_path / "in").write_text(":ir\nmain\n1\n1\n5\n")
    run(f"llvm-profdata-{release}", "merge", "in", "-o", "theirs")
    run(f"./llvm-profdata-{release}", "merge", "in", "-o", "ours")
    assert container(tmp_path / "ours") <= container(tmp_path / "theirs")
    assert "Maximum function count: 5" in run(f"llvm-profdata-{release}", "show", "ours").stdout


def test_a_link_with_a_release_writes_a_heap_profile_that_it_reads(tmp_path):
    (tmp_path / "llvm-profdata-19").symlink_to(OURS)
    (tmp_path / "in.yaml").write_text("HeapProfileRecords: [{GUID: main}]")
    run("./llvm-profdata-19", "merge", "in.yaml", "-o", "ours")
    run("clang-19", "-c", "-O2", "-g", "-fmemory-profile-use=ours", PROGRAMS / "small.c")


@pytest.mark.parametrize("words", [
    "", "merge", "merge --nothing in", "merge absent -o out", "merge junk -o out",
    "merge -weighted-input=0,in -o out", "merge in --function=( -o out", "merge in -gcc -o out",
    "merge junk in --failure-mode=all -o out", "merge junk --failure-mode=all -o out",
    "merge junk --failure-mode=warn -o out", "merge empty -o out", "show", "show absent",
    "show junk", "show empty", "show in -o in", "show in in", "show in --json",
    "show in --show-format=yaml", "show --memory junk", "show --sample junk", "overlap in",
    "overlap in junk", "order", "order junk", "order in --num-test-traces=1", "show in --help"])
def test_exit_statuses_are_llvms(words, tmp_path):
    for name, content in {"in": TEXT, "junk": "\0\1\2" * 9, "empty": ""}.items():
        (tmp_path / name).write_text(content)
    expected = run("llvm-profdata-22", *words.split(), status=None).returncode
    run(OURS, *words.split(), status=expected)


@pytest.mark.parametrize("words", [
    "merge junk -o out", "merge short -o out", "merge bad -o out", "merge absent -o out",
    "merge in fewer -o out", "merge -j 1 in front -o out", "merge -weighted-input=x,in", "merge",
    "merge huge huge -o out", "show junk", "show empty", "show short", "show bad", "show future",
    "show absent", "show", "show in --json", "show --sample in", "order in --num-test-traces=7"])
def test_a_message_holds_llvms_first_words(words, tmp_path):
    raw = counted(*IR)[1][0].read_bytes()
    for name, content in {
            "in": TEXT.encode(), "junk": b"\0\1\2" * 9, "empty": b"", "short": raw[:64],
            "bad": b":ir\nf\n1\n2\n3\nx\n", "future": raw[:8] + b"\x63" + raw[9:],
            "fewer": b":ir\nf\n20\n2\n1\n1\n", "front": b":fe\ng\n1\n1\n1\n",
            "huge": f":ir\nf\n1\n1\n{2**64 - 9}\n".encode()}.items():
        (tmp_path / name).write_bytes(content)
    theirs = run("llvm-profdata-22", *words.split(), status=None).stderr.splitlines()[0]
    expected = ": ".join(theirs.split(": ")[:3]).replace("-22", "")
    if not expected.startswith(("warning: ", "error: ")):
        expected = expected.partition(": ")[2]  # it names one input, where several have met
    assert expected in run(OURS, *words.split(), status=None).stderr


def test_a_name_as_msvc_mangles_it_is_no_regular_expression(tmp_path):
    (tmp_path / "in").write_text("?draw@@YAXXZ\n1\n1\n1\n??$f@H@@YAXXZ\n1\n1\n2\nmain\n2\n1\n3\n")
    script("""llvm-profdata merge --text '--function=?draw@@YAXXZ' in
              llvm-profdata merge --text '--no-function=??$f@H@@YAXXZ' in""")


def test_inputs_are_listed_in_llvms_order(tmp_path):
    (tmp_path / "list").write_text("4,listed\n")
    script("""touch listed weighted named
              llvm-profdata merge -f list -weighted-input=2,weighted -dump-input-file-list named""")


def test_the_flags_of_samples_change_nothing_beside_counters(tmp_path):
    (tmp_path / "in").write_text(TEXT)
    script("""llvm-profdata merge --text in --gen-partial-profile=true --compress-all-sections \
              --use-md5 --drop-profile-symbol-list --split-layout --output-size-limit=1""")


def test_a_reader_that_leaves_early_is_met_with_silence(tmp_path):
    (tmp_path / "in").write_text("".join(f"f{number}\n1\n1\n1\n" for number in range(9999)))
    assert script("llvm-profdata show --all-functions in 2> log | head -1 || echo $?; cat log"
                  ) == "Counters:\n141\n"
