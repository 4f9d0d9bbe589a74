"""Counters that samples supplement come out as from llvm-profdata."""

import hashlib
import random

import pytest
from sampling import NAMES, OURS, THEIRS, random_text, write
from toolbox import run


def random_counters(chance):
    """The first few functions are static, and one has a namesake in another file."""
    names = [*(f"a.cpp;{name}" for name in NAMES[:4]), f"b.c;{NAMES[0]}", *NAMES[5:]]
    lines = [":ir"]
    for name in names:
        counts = [chance.choice([0, 0, 1, 3]) for _ in range(chance.choice([1, 4, 12]))]
        if chance.random() < 0.2:
            counts = [chance.randrange(10**7) for _ in counts]
        lines += [name, 7, len(counts), *counts, 1, 1, 1, 2, "8:2", "16:1", ""]
    return "".join(f"{line}\n" for line in lines)


def supplemented(program, *arguments):
    output = arguments[0].with_name("out")
    run(program, "merge", *arguments, "-o", output)
    return run(THEIRS, "show", "--all-functions", "--counts", "--memop-sizes", "--detailed-summary",
               output).stdout.splitlines()


@pytest.mark.parametrize("seed", range(12))
def test_random_counters_are_raised_as_by_llvm(seed, tmp_path):
    chance = random.Random(seed)
    text = random_text(seed, "contexts" if seed % 4 == 3 else "plain")
    if seed % 4 == 1:
        unique = f"{NAMES[1]}.__uniq.{int(hashlib.md5(b'a.cpp').hexdigest(), 16)}"
        text = f"{text.replace(NAMES[1], unique)}{unique}:9000000:1\n 1: 9000000\n"
    arguments = [write(tmp_path / "counters", random_counters(chance)),
                 f"--supplement-instr-with-sample={write(tmp_path / 'samples', text)}",
                 f"--instr-prof-cold-threshold={chance.choice([0, 30])}",
                 *chance.choice([[], ["--suppl-min-size-threshold=0"]]),
                 *chance.choice([[], ["--zero-counter-threshold=0.3"]])]
    ours = sorted(supplemented(OURS, *arguments))
    assert ours == sorted(supplemented(THEIRS, *arguments))
    assert seed or ours != sorted(supplemented(THEIRS, arguments[0]))


def test_each_side_must_be_of_its_kind(tmp_path):
    counters = write(tmp_path / "counters", random_counters(random.Random(1)))
    samples = write(tmp_path / "samples", random_text(1))
    for path, complaint in (counters, "holds no samples"), (samples, "needs inputs with counters"):
        done = run(OURS, "merge", path, f"--supplement-instr-with-sample={path}", status=1)
        assert complaint in done.stderr
