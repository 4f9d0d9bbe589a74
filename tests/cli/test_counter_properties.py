"""What holds for any profiles of counters, tried on seeded random ones."""

import random
import re
import struct

import profraw
import pytest
from counter_profiles import random_inputs
from counting import profdata_merge, stored_summaries, without_aliases
from toolbox import HEAPDEX, SANITIZED, heapdex, run

SEEDS = range(10)
TEXT = "--format=proftext"


@pytest.fixture(params=SEEDS)
def chance(request):
    return random.Random(request.param)


@pytest.fixture
def inputs(chance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return random_inputs(chance.getrandbits(32), tmp_path)


def merged(*arguments):
    return heapdex("merge", *arguments, "-o", "-", text=False).stdout


def records(text):
    """The order of a site's values of equal counts is free."""
    blocks = re.split(r"(?m)^(?=.+\n# Func Hash:)", without_aliases(text))
    return sorted([sorted(piece.splitlines()) if re.search(r"(?m):\d+$", piece) else piece
                   for piece in re.split(r"(?m)^(\d+\n)", block)] for block in blocks[1:])


def llvm_records(*inputs):
    return records(run("llvm-profdata-22", "merge", "-j", 1, "--text", *inputs).stdout)


def test_the_result_equals_llvms(inputs, tmp_path):
    run("llvm-profdata-22", "merge", "-j", 1, *inputs, "-o", "theirs")
    profdata_merge(*inputs, "-o", "ours")
    assert llvm_records("ours") == llvm_records("theirs") != []
    assert stored_summaries(tmp_path / "ours") == stored_summaries(tmp_path / "theirs")
    assert records(profdata_merge("--text", *inputs).stdout) == llvm_records("theirs")


def test_order_and_threads_change_no_byte(inputs, chance):
    expected = merged(*inputs, "-j", 1)
    for threads in 1, 2, 5:
        assert merged(*chance.sample(inputs, len(inputs)), "-j", threads) == expected


def merge_in_groups(inputs, chance, *flags):
    parts = list(inputs)
    while len(parts) > 2:
        chance.shuffle(parts)
        size = chance.randrange(1, 4)
        name = f"part{chance.getrandbits(32)}"
        heapdex("merge", *flags, *parts[:size], "-o", name)
        parts[:size] = [name]
    return parts


def test_grouping_changes_no_record(inputs, chance):
    parts = merge_in_groups(inputs, chance)
    assert merged(*parts, TEXT) == merged(*inputs, TEXT)


def test_partial_merges_give_the_bytes_of_one(inputs, chance):
    assert merged(*merge_in_groups(inputs, chance, "--partial")) == merged(*inputs)


def test_a_trip_through_text_changes_no_record(inputs, tmp_path):
    heapdex("merge", *inputs, "-o", "first.proftext")
    heapdex("merge", "first.proftext", "-o", "indexed")
    assert merged("indexed", TEXT) == (tmp_path / "first.proftext").read_bytes()


def test_a_weight_is_so_many_copies(inputs):
    assert (records(merged(f"--weighted-input=3,{inputs[0]}", *inputs[1:], TEXT).decode())
            == records(merged(inputs[0], inputs[0], *inputs, TEXT).decode()))


def test_more_shards_than_descriptors(tmp_path):
    shards = [path.with_suffix(".profdata") for path in random_inputs(2, tmp_path, files=40)]
    for shard in shards:
        run("llvm-profdata-22", "merge", shard.with_suffix(""), "-o", shard)
    run("prlimit", "--nofile=24", HEAPDEX, "merge", *shards, "-o", tmp_path / "ours")
    assert llvm_records(tmp_path / "ours") == llvm_records(*shards)


@pytest.mark.parametrize("seed", range(4))
def test_a_shard_that_fails_at_its_end_leaves_no_trace(seed, tmp_path):
    texts = random_inputs(seed, tmp_path, files=5)
    good = [tmp_path / f"good{number}" for number in range(3)]
    for number, shard in enumerate(good):
        heapdex("merge", *texts[number:], "-o", shard)
    data = bytearray(good[0].read_bytes())
    directory = struct.unpack_from("<Q", data, 32)[0]
    buckets = struct.unpack_from("<Q", data, directory)[0]
    data[max(struct.unpack_from(f"<{buckets}Q", data, directory + 16)) + 26] ^= 1  # its last name
    (tmp_path / "bad").write_bytes(data)
    done = heapdex("merge", good[1], tmp_path / "bad", good[2], "--failure-mode=all", "-o", "-",
                   text=False)
    assert done.stdout == merged(*good[1:]) and b"bad: " in done.stderr


@pytest.mark.skipif(SANITIZED, reason="sanitizers change the use of memory")
@pytest.mark.parametrize("form", ["raw", "indexed", "text"])
def test_the_memory_limit_holds_and_changes_no_byte(form, tmp_path):
    """The counters alone are larger than the limit."""
    chance, path = random.Random(1), tmp_path / "input"
    counts = [chance.getrandbits(50) for _ in range(3000)]
    path.write_bytes(b"".join(profraw.profile([
        profraw.Function(f"f{first + number}", 1, counts) for number in range(100)])
        for first in range(0, 2000, 100)))
    if form != "raw":
        heapdex("merge", path, "--format", "llvm" if form == "indexed" else "proftext", "-o", path)
    done = run("/usr/bin/time", "-f", "%M", HEAPDEX, "merge", path, path, "--memory-limit=32M",
               "-o", tmp_path / "limited")
    assert (tmp_path / "limited").read_bytes() == merged(path, path)
    assert int(done.stderr.split()[-1]) <= 32 * 1024


def test_marks_and_variants_in_later_texts_are_kept_apart(tmp_path):
    """From the second text on, plain records are added up before they are sorted."""
    hot = 2**64 - 1
    records = [f"f\n1\n2\n{hot}\n3\ng\n1\n1\n5\ng\n2\n2\n1\n{2**63}\n"] * 3 + ["h\n9\n1\n7\n"]
    for number, text in enumerate(records):
        (tmp_path / f"in{number}").write_text(":ir\n" + text)
    done = heapdex("merge", *sorted(tmp_path.iterdir()), TEXT, "-o", "-")
    lines = [line for line in done.stdout.splitlines() if line and line[0] != "#"]
    assert lines == f":ir f 1 2 {hot} 9 g 1 1 15 g 2 2 3 {2**64 - 3} h 9 1 7".split()
    assert "g: counter overflow" in done.stderr
