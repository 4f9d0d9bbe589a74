"""Inputs that are in order already pass the sorter by, and give what they would give through it."""

import json
import random
import re
import resource

import pytest

from toolbox import HEAPDEX, ROOT, SANITIZED, heapdex, run
from yaml_profiles import frame, save

needs_true_memory = pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory would count")


def random_profile(path, seed):
    """Few functions and short stacks, so that profiles have stacks and prefixes in common."""
    dice = random.Random(seed)
    records = []
    for owner in dice.sample("abcde", 3):
        sites = [{"Callstack": [frame(dice.choice([owner, owner, "other"])),
                                *(frame(dice.choice("xy")) for _ in range(dice.randrange(4)))],
                  "MemInfoBlock": {"AllocCount": dice.choice([1, 100, 129, 256]),
                                   "MinSize": dice.randrange(300),
                                   "TotalLifetime": dice.randrange(300)}}
                 for _ in range(dice.randrange(12))]
        records.append({"GUID": owner, "AllocSites": sites})
    save(path, *records)
    return path


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Profiles as (YAML, .hdx)."""
    folder = tmp_path_factory.mktemp("pairs")
    texts = [random_profile(folder / f"{seed}.yaml", seed) for seed in range(12)]
    for text in texts:
        heapdex("merge", text, "-o", text.with_suffix(".hdx"))
    return [(text, text.with_suffix(".hdx")) for text in texts]


def merged(inputs, *flags):
    weighted = [f"--weighted-input={1 + i % 3},{path}" for i, path in enumerate(inputs)]
    return heapdex("merge", *weighted, *flags, "-o", "-", text=False).stdout


@pytest.mark.parametrize("flags", [
    "--format=hdx", "--format=hdx --fields=clang", "--format=hdx --combine", "--memprof-version=4",
    "--format=hdx --failure-mode=warn -j3"])
def test_a_union_equals_sorting_everything(pairs, flags):
    expected = merged([text for text, _ in pairs], *flags.split())
    assert merged([archive for _, archive in pairs], *flags.split()) == expected
    assert merged([pair[i % 2] for i, pair in enumerate(pairs)], *flags.split()) == expected


def test_more_archives_than_one_union_takes(pairs):
    texts, archives = zip(*(100 * pairs))
    assert merged(archives, "--format=hdx") == merged(texts, "--format=hdx")


def test_more_contexts_of_one_stack_than_are_sorted_at_once(tmp_path):
    site = ("  - { Callstack: [ { Function: f, LineOffset: %d, Column: 1, IsInlineFrame: false } ],"
            " MemInfoBlock: { TotalSize: %d } }\n")
    with open(tmp_path / "p.yaml", "w") as file:
        file.write("HeapProfileRecords:\n- GUID: f\n  AllocSites:\n")
        file.writelines(site % (size // 20_000, size) for size in range(20_010))
    heapdex("merge", tmp_path / "p.yaml", "-o", tmp_path / "p.hdx")
    assert merged(9 * [tmp_path / "p.hdx"]) == merged(9 * [tmp_path / "p.yaml"])


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    path = tmp_path_factory.mktemp("wide") / "wide.hdx"
    text = run(ROOT / "bench" / "workload" / "make-wide-profile", 40_000).stdout
    heapdex("merge", "-", "-o", path, input=text)
    return path


def peak_and_result(*arguments):
    done = run("/usr/bin/time", "-f", "%M", HEAPDEX, "merge", *arguments, status=None)
    return int(done.stderr.split()[-1]) / 1024, done.returncode


@needs_true_memory
@pytest.mark.parametrize("suffix", [".hdx", ".profdata"])
def test_a_limit_that_one_thread_meets_holds_with_many(tmp_path, wide, suffix):
    source = tmp_path / f"in{suffix}"
    heapdex("merge", wide, "-o", source)
    for limit in range(24, 128, 8):
        peak, status = peak_and_result(*(6 * [source]), "-j1", f"--memory-limit={limit}M",
                                       "-o", tmp_path / "one.hdx")
        assert peak <= limit
        if status == 0:
            break
    for more in limit * 5 // 4, limit * 2:
        peak, status = peak_and_result(*(6 * [source]), "-j8", f"--memory-limit={more}M",
                                       "-o", tmp_path / "many.hdx")
        assert status == 0 and peak <= more
        assert (tmp_path / "many.hdx").read_bytes() == (tmp_path / "one.hdx").read_bytes()


@needs_true_memory
@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["-v", "-d"])
def test_a_merge_spills_within_ulimit(tmp_path, wide, kind):
    limit = 128 << 20
    heapdex("merge", wide, "--summary-json", tmp_path / "summary", "-o", tmp_path / "out.hdx")
    contexts = json.loads((tmp_path / "summary").read_text())["contexts"]
    heapdex("merge", *(60 * [wide]), "-j8", "--summary-json", tmp_path / "summary", "-o",
            tmp_path / "out.hdx", preexec_fn=lambda: resource.setrlimit(kind, (limit, limit)))
    summary = json.loads((tmp_path / "summary").read_text())
    assert (summary["inputs"], summary["contexts"]) == (60, 60 * contexts)
    assert summary["spilled_bytes"] > 0


def test_the_librarys_messages_name_no_flag_of_our_programs():
    flags = set(re.findall(r"--[a-z][a-z-]+", heapdex("merge", "--help").stdout))
    assert "--binary" in flags
    for source in (ROOT / "src").rglob("*.c"):
        # A whole command line is for anyone to type.
        texts = [text for text in re.findall(r'"[^"\n]*"', source.read_text())
                 if not re.search(r"(heapdex merge|llvm-profdata|zstd) ", text)]
        assert not flags & set(re.findall(r"--[a-z][a-z-]+", " ".join(texts))), source
