"""A build for another system gives the bytes that this machine's does.

scripts/test-ports runs this, with HEAPDEX_PORT as the build and HEAPDEX_RUNNER as what starts its
programs.
"""

import os
import shlex
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
import sampling
import seeds
from counting import FRONT_END, IR, TEXT, counted
from recording import SOURCES, record
from test_record import FAMILY, NEW_PLAIN, SHIM
from toolbox import BUILD, ROOT, heapdex, profiled, run

PORT = Path(os.environ["HEAPDEX_PORT"])
TARGET = PORT.parent.name
RUNNER = shlex.split(os.environ["HEAPDEX_RUNNER"])
SUFFIX = ".exe" if TARGET == "windows" else ""
COUNTERS = ROOT / "tests" / "profiles" / "counters"
FOREIGN = "α日😀"


def only_on(*targets):
    """Makes a function a test where it applies."""
    return lambda test: test if TARGET in targets else None


def ported(program, *arguments, **options):
    return run(*RUNNER, PORT / "bin" / f"{program}{SUFFIX}", *arguments, timeout=20, **options)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A folder of profiles of every kind."""
    folder = tmp_path_factory.mktemp("inputs")
    shutil.copytree(COUNTERS, folder, dirs_exist_ok=True)
    by_debug_info = ["-g", *FRONT_END, "-mllvm", "-profile-correlate=debug-info"]
    for name, (binary, raws) in {"heap": profiled("shop.cpp", runs=3),
                                 "pgo": counted(*IR), "coverage": counted(*FRONT_END),
                                 "correlated": counted(*by_debug_info)}.items():
        shutil.copy(binary, folder / f"{name}.bin")
        (folder / name).mkdir()
        for raw in raws:
            shutil.copy(raw, folder / name)
    shutil.copy(ROOT / "format-spec" / "golden" / "v1-random.hdx", folder / "old.hdx")
    for name in sampling.REAL:
        sampling.real(name, folder)
    for seed in 1, 2:
        (folder / f"samples{seed}").write_text(sampling.random_text(seed))
    (folder / "extras.yaml").write_text(seeds.EXTRAS)
    (folder / "text").write_text(TEXT)
    (folder / f"{FOREIGN}.proftext").write_text(TEXT)
    (folder / "list").write_text(f"3,{FOREIGN}.proftext\r\n", encoding="utf-16")
    (folder / "many").write_text("".join(
        f"f{n}\n{n}\n200\n" + "".join(f"{n * k % 1009}\n" for k in range(200)) + "\n"
        for n in range(6000)))
    for command in ("heap --binary heap.bin extras.yaml -o heap.hdx", "heap.hdx -o heap.profdata",
                    "heap/run1.memprofraw --binary heap.bin -o one.hdx", "pgo -o pgo.profdata",
                    "pgo/run1.profraw -o one.profdata", "many -o many.profdata"):
        heapdex("merge", *command.split(), cwd=folder)
    return folder


COMMANDS = [
    *(f"profdata-merge merge {folder.name}/{kind}-333.profraw {folder.name}/{kind}-1000.profraw "
      "--keep-vtable-symbols -o OUT"
      for folder in sorted(COUNTERS.glob("*-clang*"))
      for kind in ("ir", "cov", "mcdc", "byte", "vtable", "temporal")),
    "profdata-merge merge win-correlated/correlated-333.profraw "
    "win-correlated/correlated-1000.profraw --binary-file win-correlated/correlated.exe -o OUT",
    "profdata-merge merge correlated --debug-info correlated.bin -o OUT",
    "profdata-merge merge -j 3 coverage --sparse -o OUT",
    "profdata-merge merge pgo.profdata one.profdata --weighted-input=7,text --text",
    "profdata-merge merge --function ^_Z.*[a-m]+ pgo -o OUT",
    f"profdata-merge merge {FOREIGN}.proftext -f list -o OUT",
    "profdata-merge show --all-functions --counts --ic-targets --detailed-summary pgo.profdata",
    "profdata-merge overlap one.profdata pgo.profdata",
    "profdata-merge order win-clang22/temporal-333.profraw",
    "profdata-merge merge --sample autofdo.afdo samples1 --weighted-input=3,samples2 -o OUT",
    "profdata-merge merge --sample samples1 samples2 --use-md5 --compress-all-sections -o OUT",
    "profdata-merge merge --sample samples1 samples2 --binary -o OUT",
    "profdata-merge merge --sample csspgo-contexts.afdo --sample-merge-cold-context -o OUT",
    "profdata-merge merge --sample csspgo-default.afdo --text",
    "profdata-merge show --sample --all-functions --detailed-summary autofdo.afdo",
    "profdata-merge overlap --sample samples1 samples2",
    "heapdex top pgo.profdata",
    "heapdex top autofdo.afdo --json",
    "heapdex diff one.profdata pgo.profdata --json",
    "heapdex check pgo.profdata --against pgo.bin",
    "heapdex export csspgo-contexts.afdo --format html -o OUT",
    "heapdex merge many many.profdata many --memory-limit 48M -j 2 -o OUT",
    "heapdex merge heap --binary heap.bin -j 2 --format hdx -o OUT",
    "heapdex merge heap --binary heap.bin extras.yaml -o OUT",
    "heapdex merge heap.hdx heap.profdata --combine --prune -o OUT",
    "heapdex merge heap.hdx --memprof-version 2 -o OUT",
    "heapdex merge old.hdx heap.profdata --format hdx -o OUT",
    "heapdex show heap.profdata",
    "heapdex verify heap.hdx old.hdx heap.profdata pgo.profdata",
    "heapdex info heap.hdx --json",
    "heapdex top heap.hdx",
    "heapdex diff one.hdx heap.hdx --json",
    "heapdex check heap.hdx --against heap.bin",
    "heapdex repair heap.hdx --against heap.bin --format hdx -o OUT",
    *(f"heapdex export heap.hdx --format {format} -o OUT"
      for format in ("html", "pprof", "folded")),
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_gives_the_same_bytes(command, inputs, tmp_path):
    program, *words = command.replace("OUT", str(tmp_path / FOREIGN)).split()

    def outcome(done):
        written = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
        (tmp_path / FOREIGN).unlink(missing_ok=True)
        assert done.stdout or written
        return done.stdout, written

    expected = outcome(run(BUILD / "bin" / program, *words, cwd=inputs, text=False))
    assert outcome(ported(program, *words, cwd=inputs, text=False)) == expected


def test_the_system_keeps_the_promises_of_the_port(tmp_path):
    assert ported("port-system", cwd=tmp_path).stdout == "done\n"


def test_the_examples_work(tmp_path):
    ported("write_profile", "table.hdx", cwd=tmp_path)
    done = ported("read_profile", "table.hdx", "load_table", cwd=tmp_path)
    assert done.stdout == "4096 bytes, 2 frames deep, cold\n"


@pytest.fixture(scope="module")
def seed_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    seeds.make(folder)
    return folder


@pytest.mark.parametrize("target", os.environ["HEAPDEX_FUZZ_TARGETS"].split())
def test_a_fuzz_target_holds_on_its_seeds(target, seed_folder):
    names = [file.name for file in (seed_folder / target).iterdir()]
    done = ported(f"fuzz-{target}", *names, cwd=seed_folder / target)
    assert done.stderr.count("Running: ") == len(names) > 0


def test_a_merge_may_replace_its_input_and_reads_a_pipe(inputs, tmp_path):
    shutil.copy(inputs / "one.profdata", tmp_path / "sum")
    more = (inputs / "pgo.profdata").read_bytes()
    expected = heapdex("merge", "sum", "-", "-o", "-", input=more, text=False, cwd=tmp_path).stdout
    ported("heapdex", "merge", "sum", "-", "-o", "sum", input=more, text=False, cwd=tmp_path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"sum": expected}


def test_an_output_may_not_replace_a_raw_input_under_another_name(inputs):
    done = ported("heapdex", "merge", "pgo", "-o", "./pgo/../pgo/run1.profraw", cwd=inputs,
                  status=1)
    assert "run1.profraw" in done.stderr


def test_a_memory_limit_that_cannot_be_kept_is_refused(inputs):
    done = ported("heapdex", "merge", "many", "--memory-limit", "1M", "-o", "/dev/null", cwd=inputs,
                  status=None)
    assert done.returncode in (1, 2) and "limit" in done.stderr


@only_on("musl", "windows")
def test_gather_merges_what_its_command_writes(inputs, tmp_path):
    """The command copies a raw file to where the runtime would write it."""
    raw, out = shutil.copy(inputs / "pgo" / "run1.profraw", tmp_path), tmp_path / "out"
    command = ["sh", "-c", 'cp run1.profraw "$(dirname "$LLVM_PROFILE_FILE")"; exit 3']
    if TARGET == "windows":
        (tmp_path / "a.bat").write_text(
            'for %%f in ("%LLVM_PROFILE_FILE%") do copy run1.profraw "%%~dpf"\nexit 3\n')
        command = ["cmd", "/c", "a.bat"]
    ported("heapdex", "gather", "-o", out, "--", *command, cwd=tmp_path, status=3)
    assert out.read_bytes() == heapdex("merge", raw, "-o", "-", text=False).stdout


@only_on("windows")
def test_wildcards_are_expanded_in_inputs_alone(inputs):
    expected = heapdex("merge", "pgo", "-o", "-", cwd=inputs, text=False).stdout
    done = ported("profdata-merge", "merge", "pgo\\RUN?.*", "--function", ".*", "-o", "-",
                  cwd=inputs, text=False)
    assert done.stdout == expected


@only_on("s390x", "i386", "musl", "windows")
def test_a_build_without_the_recorder_says_so():
    assert "this build of heapdex cannot record" in ported("heapdex", "record", status=2).stderr


def recorded_under_qemu(folder, compiler, source, *arguments):
    """qemu starts no further program, so this machine's `heapdex record` drives the port's shim."""
    run(f"aarch64-linux-gnu-{compiler}", "-D_GNU_SOURCE", "-O2", "-g", "-pthread",
        "-fno-optimize-sibling-calls", SOURCES / source, "-o", folder / "subject")
    return record(folder / "out.hdx", "env", "-u", "LD_PRELOAD", *RUNNER, "-E",
                  f"LD_PRELOAD={PORT / SHIM}", folder / "subject", *arguments)


@only_on("aarch64")
def test_the_recorder_counts_exactly_and_finds_the_callers(tmp_path):
    profile = recorded_under_qemu(tmp_path, "gcc", "subject.c", "family")
    assert {name: profile.at(f"main;*{name}") for name in FAMILY} == FAMILY
    profile = recorded_under_qemu(tmp_path, "gcc", "subject.c", "threads")
    assert profile.at("site_thread") == (8 * 5000 * 2, 8 * 5000 * 40)
    profile = recorded_under_qemu(tmp_path, "g++", "operators.cpp")
    assert profile.at("enter;site::plain") == NEW_PLAIN


@only_on("musl", "windows")
def test_the_archive_has_programs_that_need_nothing_else(inputs, tmp_path):
    run("cpack", "--config", PORT / "CPackConfig.cmake", "-B", tmp_path)
    [archive] = tmp_path.glob("heapdex-*.*.*-*-x86_64.*")
    with (zipfile.ZipFile if TARGET == "windows" else tarfile.open)(archive) as packed:
        packed.extractall(tmp_path / "unpacked")
    [top] = (tmp_path / "unpacked").iterdir()
    assert (top / "share" / "doc" / "heapdex" / "notices" / "libzstd.txt").exists()
    expected = (inputs / "pgo.profdata").read_bytes()
    for program in "bin/heapdex", "lib/heapdex/bin/llvm-profdata":
        path = top / f"{program}{SUFFIX}"
        headers = run("llvm-objdump-22", "-p", path).stdout
        libraries = {line.split()[-1].lower() for line in headers.splitlines()
                     if "NEEDED" in line or "INTERP" in line or "DLL Name" in line}
        assert libraries <= {"kernel32.dll", "advapi32.dll", "shlwapi.dll", "msvcrt.dll"}
        run(*RUNNER, path, "merge", "pgo", "-o", tmp_path / "out", cwd=inputs)
        assert (tmp_path / "out").read_bytes() == expected
