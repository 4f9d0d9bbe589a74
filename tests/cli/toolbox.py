"""What the end-to-end tests share: the built programs, LLVM's tools and profiled programs."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEAPDEX_BUILD", ROOT / "build")).resolve()
HEAPDEX = BUILD / "bin" / "heapdex"
PROGRAMS = ROOT / "tests" / "programs"

# Profiled programs take long to build and do not depend on heapdex, so test runs share them.
CACHE = Path(os.environ.get("HEAPDEX_TEST_CACHE", ROOT / "build" / "test-cache")).resolve()

# Sanitizers change memory use, address-space use and what can be preloaded.
SANITIZED = bool(os.environ.get("HEAPDEX_SANITIZED"))

DEBUG_FLAGS = ["-O2", "-g", "-fdebug-info-for-profiling"]
PROFILE_FLAGS = DEBUG_FLAGS + [
    "-fmemory-profile", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer",
    "-fno-optimize-sibling-calls", "-Wl,--build-id", "-Wl,-z,noseparate-code",
]


def run(*command, status=0, text=True, env=None, timeout=300, **options):
    """Run a command and check its exit status, unless `status` is None."""
    if not shutil.which(str(command[0])):
        pytest.fail(f"{command[0]} is missing: scripts/test installs what the tests need")
    if text:
        options.setdefault("errors", "surrogateescape")
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(
        [str(word) for word in command], stderr=subprocess.PIPE, text=text, timeout=timeout,
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}}, **options)
    assert status is None or done.returncode == status, f"{command}\n{done.stderr}"
    return done


def heapdex(*arguments, **options):
    return run(HEAPDEX, *arguments, **options)


def profcanon(*arguments, **options):
    return run(ROOT / "tests" / "profcanon", *arguments, **options)


def assert_same_records(expected, actual, *flags):
    """Compare two LLVM indexed files."""
    done = profcanon("--diff", *flags, expected, actual, status=None)
    assert done.returncode == 0, done.stdout[:4000] + done.stderr


def llvm_merge(inputs, output, *flags, binary=None, llvm=22):
    """llvm-profdata merge, with the thread for each input that it needs to keep them all."""
    binary_flags = ["--profiled-binary", binary] if binary else []
    run(f"llvm-profdata-{llvm}", "merge", "-j", len(inputs), *binary_flags, *flags, *inputs,
        "-o", output)
    return output


def build_profiled(sources, output, *flags, llvm=22):
    """Compile and link with MemProf instrumentation."""
    is_cxx = any(Path(source).suffix == ".cpp" for source in sources)
    run(f"clang{'++' if is_cxx else ''}-{llvm}", *PROFILE_FLAGS, *flags, *sources, "-o", output)
    return output


def run_profiled(binary, raw, *arguments, options="", **run_options):
    """Run an instrumented program, and leave its profile at `raw`."""
    prefix = Path(f"{raw}.dump")
    run(binary, *arguments, env={"MEMPROF_OPTIONS": f"log_path={prefix}:{options}"}, **run_options)
    [dump] = prefix.parent.glob(prefix.name + ".*")
    return dump.rename(raw)


@contextlib.contextmanager
def cache_folder(name):
    """A folder in the cache, locked against the tests that run in parallel."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder
    finally:
        os.close(lock)


def profiled(source, *flags, llvm=22, runs=1):
    """(binary, raw files) of a program in tests/programs/, which gets the run's number. Cached."""
    path = PROGRAMS / source
    key = hashlib.sha256(repr((path.read_bytes(), PROFILE_FLAGS, flags, llvm)).encode())
    with cache_folder(f"{path.stem}-{key.hexdigest()[:12]}") as folder:
        binary = folder / path.stem
        if not binary.exists():
            build_profiled([path], binary, *flags, llvm=llvm)
        raws = [folder / f"run{number}.memprofraw" for number in range(1, runs + 1)]
        for number, raw in enumerate(raws, start=1):
            if not raw.exists():
                run_profiled(binary, raw, number)
    return binary, raws


def workload(runs):
    """(binary, raw files) of the benchmark workload. Cached."""
    with cache_folder("workload") as folder:
        run(ROOT / "bench" / "workload" / "make-corpus", folder, runs, timeout=600)
    return folder / "bin", [folder / f"run{number}.memprofraw" for number in range(1, runs + 1)]
