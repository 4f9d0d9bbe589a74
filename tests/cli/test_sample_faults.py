"""A failed call or a damaged file ends a job on samples cleanly."""

import random

import pytest
from sampling import EVERYTHING, THEIRS, merge, random_text, write
from test_faults import OLD, damage, sweep
from toolbox import HEAPDEX, run

FORMATS = ["text", "plain", "extensible", "compressed", "contexts"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    text = write(folder / "text", EVERYTHING)
    full = [text, "--extbinary-write-vtable-type-prof", f"--prof-sym-list={text}"]
    made = {"plain": [write(folder / "a", random_text(1)), "--binary"], "extensible": full,
            "compressed": [*full, "--compress-all-sections", "--use-md5"],
            "contexts": [write(folder / "b", random_text(2, "contexts"))]}
    return {"text": text, **{name: merge(THEIRS, folder / name, *made[name]) for name in made}}


@pytest.mark.parametrize("suffix, flags", [("afdo", ["-s"]), ("proftext", [])])
@pytest.mark.parametrize("name", FORMATS)
def test_any_one_failed_call_fails_the_merge_cleanly(name, suffix, flags, inputs, tmp_path):
    output = tmp_path / f"out.{suffix}"
    output.write_bytes(OLD)
    for call in "allocation", "read", "write", "cancel":
        failed, survived = sweep(call, output, inputs[name], inputs[name], *flags)
        assert (call, failed > 0, survived) == (call, True, 0)


@pytest.mark.parametrize("name", FORMATS)
def test_damaged_files_never_crash_or_hang(name, inputs, tmp_path):
    whole, damaged = inputs[name].read_bytes(), tmp_path / "damaged"
    commands = [["merge", "-o", "-"], ["show"], ["verify"],
                ["merge", "-o", "-", "--convert-sample-profile-layout=flat"]]
    for seed in range(200):
        damaged.write_bytes(damage(whole, random.Random(seed)))
        done = run(HEAPDEX, *commands[seed % len(commands)], damaged, status=None, timeout=10)
        assert done.returncode == 0 or (done.returncode == 1 and str(damaged) in done.stderr), (
            f"seed {seed}: status {done.returncode}\n{done.stderr}")
