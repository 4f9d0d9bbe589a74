"""Closed streams, outputs that are inputs, and a lack of descriptors destroy nothing."""

import ctypes
import os
import shutil
import sys

import pytest
import zstandard
from toolbox import BUILD, HEAPDEX, SANITIZED, heapdex, profiled, run
from yaml_profiles import SAMPLE

PROFDATA_MERGE = BUILD / "bin" / "profdata-merge"


def in_shell(prelude, *command, redirection="", **options):
    return run("bash", "-c", f'{prelude}; exec "$@" {redirection}', "-", *command, **options)


@pytest.fixture
def sample(tmp_path):
    """A merge to section 3 warns of its data-access entries."""
    path = tmp_path / "sample.yaml"
    path.write_text(SAMPLE)
    return path


@pytest.mark.parametrize("closed", ["2>&-", ">&- 2>&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("command", [
    [HEAPDEX, "merge", "--memprof-version=3"], [PROFDATA_MERGE, "merge", "--memprof-version=3"],
    [HEAPDEX, "merge", "--format=hdx"], [HEAPDEX, "export", "--format=csv"]])
def test_closed_streams_change_no_byte_of_the_output(sample, tmp_path, command, closed):
    expected, actual = tmp_path / "expected", tmp_path / "actual"
    run(*command, sample, "-o", expected)
    in_shell(":", *command, sample, "-o", actual, redirection=closed)
    assert actual.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_writing_to_a_closed_standard_output_fails(sample, output):
    in_shell(":", HEAPDEX, "merge", sample, "-o", output, redirection=">&-", status=1)


def merge_as_a_caller_who_prints_to_closed_streams(library, source, output):
    def scribble(*_):
        for stream in range(3):
            ctypes.CDLL(None).write(stream, b"noise", 5)
        return False

    hook = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)(scribble)
    word = ctypes.c_size_t
    env = (word * 4)(32, 0, 0, ctypes.cast(hook, ctypes.c_void_p).value)  # up to is_cancelled
    path = ctypes.create_string_buffer(output.encode())
    destination, inputs = (word * 2)(16, ctypes.addressof(path)), ctypes.c_void_p()
    lib = ctypes.CDLL(library)
    os.closerange(0, 3)
    os._exit(lib.hdx_inputs_new(env, ctypes.byref(inputs), None)
             or lib.hdx_inputs_add_path(inputs, source.encode(), word(1), None)
             or lib.hdx_merge(inputs, destination, None, None, None))


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
def test_the_library_leaves_the_numbers_of_closed_streams_alone(sample, tmp_path):
    expected, actual = tmp_path / "expected.hdx", tmp_path / "actual.hdx"
    heapdex("merge", sample, "-o", expected)
    run(sys.executable, __file__, BUILD / "lib" / "libheapdex.so", sample, actual)
    assert actual.read_bytes() == expected.read_bytes()


@pytest.fixture(params=["binary", "raw", "compressed raw", "link to the binary"])
def victim(request, tmp_path):
    binary, [raw] = profiled("small.c")
    path = tmp_path / "victim"
    if request.param == "link to the binary":
        path.symlink_to(shutil.copy(binary, tmp_path / "binary"))
    elif request.param == "compressed raw":
        path.write_bytes(zstandard.compress(raw.read_bytes()))
    else:
        shutil.copy(raw if request.param == "raw" else binary, path)
    return path


@pytest.mark.parametrize("command", ["merge", "export", "record"])
def test_no_command_replaces_a_binary_or_a_raw_profile(victim, sample, command):
    before = victim.read_bytes()
    rest = {"merge": [sample], "export": [sample, "--format=csv"], "record": ["--", "true"]}
    complaint = heapdex(command, "-o", victim, *rest[command], status=1).stderr
    assert f"{victim}: the output would replace" in complaint
    assert victim.read_bytes() == before


def test_record_does_not_replace_the_script_that_it_runs(tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\n")
    script.chmod(0o755)
    assert "would replace" in heapdex("record", "-o", script, "--", script, status=1).stderr
    assert script.read_text() == "#!/bin/sh\n"


@pytest.mark.parametrize("mode", ["all", "warn"])
def test_a_lack_of_descriptors_is_never_a_bad_input(sample, tmp_path, mode):
    folder, expected, actual = tmp_path / "in", tmp_path / "expected.hdx", tmp_path / "actual.hdx"
    (folder / "deeper").mkdir(parents=True)
    for number in range(12):
        shutil.copy(sample, folder / ("deeper" if number % 2 else ".") / f"{number}.yaml")
    heapdex("merge", folder, "-o", expected)
    failures = 0
    for limit in range(4, 16):
        done = in_shell(f"ulimit -n {limit}", HEAPDEX, "merge", folder, "-j", 8, "--failure-mode",
                        mode, "-o", actual, status=None)
        if done.returncode == 0:
            assert actual.read_bytes() == expected.read_bytes()
        else:
            failures += "Too many open files" in done.stderr
    assert failures > 0


@pytest.mark.parametrize("null", ["null", "~", "Null", "NULL"])
@pytest.mark.parametrize("name", ["make_node", "main", "table", "banner", "café.c"])
def test_a_null_is_no_name_unless_it_is_quoted(sample, name, null):
    sample.write_text(SAMPLE.replace(name, null))
    line = SAMPLE[:SAMPLE.index(name)].count("\n") + 1
    complaint = heapdex("show", sample, status=1).stderr
    assert "found a null" in complaint and f"line {line}," in complaint
    sample.write_text(SAMPLE.replace(name, f'"{null}"'))
    heapdex("show", sample)


if __name__ == "__main__":
    merge_as_a_caller_who_prints_to_closed_streams(*sys.argv[1:])
