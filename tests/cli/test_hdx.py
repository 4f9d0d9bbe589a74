"""The .hdx format: against its specification's decoder, its golden files and LLVM's tool."""

import json
import re
import struct
import sys
from functools import reduce

import pytest
from toolbox import BUILD, ROOT, assert_same_records, heapdex, llvm_merge, profiled, run
from xxhash import xxh3_64_intdigest as xxh3

SPEC = ROOT / "format-spec"
EXAMPLE = SPEC / "golden" / "v2-example.hdx"
SAMPLES = ["example", "clang", "empty", "random", "tiny-blocks"]
GOLDEN = [f"v{version}-{name}" for version in (1, 2) for name in SAMPLES] + ["v2-extras"]

sys.path.insert(0, str(SPEC))
import decoder  # noqa: E402
from decoding.contexts import FIELD_NUMBERS  # noqa: E402
from decoding.file import MAGIC  # noqa: E402


def decoded(path):
    return json.loads(run(sys.executable, SPEC / "decoder.py", path).stdout)


def probe(*arguments):
    return [int(word) for word in run(BUILD / "bin" / "hdx-probe", *arguments).stdout.split()]


# The hashes of tests/support/random_profile.c, over the decoder's output.

DESCRIBED_ONLY = 0xde5c21bed0000001


def mix(start, *values):
    return reduce(lambda so_far, value: xxh3(struct.pack("=QQ", so_far % 2**64, value)),
                  values, start)


def mix_text(start, text):
    return xxh3(text.encode(errors="surrogateescape"), mix(start, 0))


def hash_frames(start, frames):
    for guid, line, column, is_inline in frames:
        start = mix(mix(start, guid) + is_inline, line << 32 | column)
    return mix(start, len(frames))


def hash_alloc_site(owner, site):
    numbers = {"histogram": 0, **FIELD_NUMBERS}
    mask = sum(1 << number for name, number in numbers.items() if name in site)
    values = [0, *(site.get(name, 0) for name in FIELD_NUMBERS), 0]
    return mix(hash_frames(owner, site["frames"]), mask, *values, *site.get("histogram", []))


def hash_call_site(owner, site):
    chain = hash_frames(owner, site["frames"])
    return chain + sum(mix(chain, callee) for callee in site["callees"])


def hash_description(about):
    names = mix_text(mix_text(about["guid"], about["name"]), about["file"])
    return mix(names, *bytes.fromhex(about["build_id"]), about["line"])


def hash_datum(datum):
    kind = decoder.DATA_KINDS.index(datum["kind"])
    key = (mix_text if kind % 2 else mix)(kind, datum["subject"])
    return key + datum["accesses"] * mix(key, 0) + sum(
        mix(mix_text(key, file), line) for file, line in datum["locations"])


def hash_traits(profile):
    tallies = xxh3(struct.pack("=16Q", *profile["tallies"]), profile["flags"])
    pruned_at = profile["pruned_at"]
    return xxh3(struct.pack("=4d", *pruned_at), tallies) if pruned_at else tallies


def digest(profile):
    records = profile["records"]
    described = {DESCRIBED_ONLY, *(record["guid"] for record in records)}
    return [sum(hashes) % 2**64 for hashes in (
        (mix_text(record["guid"], "record") for record in records),
        (hash_alloc_site(record["guid"], site)
         for record in records for site in record["alloc_sites"]),
        (hash_call_site(record["guid"], site)
         for record in records for site in record["call_sites"]),
        (hash_description(about)
         for about in profile["descriptions"] if about["guid"] in described),
        map(hash_datum, profile["data"]),
        [hash_traits(profile)])]


@pytest.fixture(scope="module", params=[(), ("-mllvm", "-memprof-histogram")],
                ids=["plain", "histograms"])
def clang_profile(request, tmp_path_factory):
    """(binary, raw file, .hdx file)"""
    binary, [raw] = profiled("small.c", *request.param)
    path = tmp_path_factory.mktemp("hdx") / "small.hdx"
    heapdex("merge", raw, "--binary", binary, "-o", path)
    return binary, raw, path


@pytest.mark.parametrize("seed, size, shape", [
    (0, 0, ()), (1, 30, ()), (2, 100, (1, 1)), (3, 200, (7, 50)), (4, 4000, ())])
def test_the_second_decoder_finds_what_went_into_the_writer(tmp_path, seed, size, shape):
    expected = probe(tmp_path / "random.hdx", seed, size, *shape)
    assert digest(decoded(tmp_path / "random.hdx")) == expected


def test_the_second_decoder_and_the_library_agree_on_a_profile_from_clang(clang_profile):
    binary, _, path = clang_profile
    profile = decoded(path)
    assert digest(profile) == probe(path)
    assert {"main", "descend", "fill"} <= {about["name"] for about in profile["descriptions"]}
    notes = run("llvm-readelf-22", "--notes", binary).stdout
    assert profile["build_ids"] == re.findall(r"Build ID: (\w+)", notes)


@pytest.mark.parametrize("name", GOLDEN)
def test_a_golden_file_reads_as_it_always_did(name):
    path = SPEC / "golden" / f"{name}.hdx"
    expected = json.loads(path.with_suffix(".json").read_text())
    assert decoded(path) == expected
    assert probe(path) == digest(expected)
    assert heapdex("verify", path).stdout.startswith(f"ok: {len(expected['records'])} record")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_merge_upgrades_version_1_and_loses_nothing(name, tmp_path):
    old, new = SPEC / "golden" / f"v1-{name}.hdx", tmp_path / "new.hdx"
    heapdex("merge", old, "-o", new)
    assert new.read_bytes()[8] == 2
    assert decoded(new) == {**json.loads(old.with_suffix(".json").read_text()),
                            "timeline": [], "namesakes": [], "modules": []}


def test_a_merge_keeps_the_timeline_the_namesakes_and_the_modules(tmp_path):
    probe(tmp_path / "in.hdx", 2, 100, 5, 64)
    heapdex("merge", tmp_path / "in.hdx", "-o", tmp_path / "out.hdx")
    profile = decoded(tmp_path / "out.hdx")
    build_id = profile["build_ids"][0]
    assert [(it["process"], it["time"], it["bytes"], bool(it["frames"]))
            for it in profile["timeline"]] == [(7, 0, 100, False), (7, 2**64 - 1, 2**63, True)]
    assert profile["namesakes"] == [{"origin": 2**64 - 2, "frame": [2**64 - 3, 2**32 - 1, 5],
                                     "line": 9, **dict.fromkeys(["build_id", "name", "file"],
                                                                build_id)}]
    assert profile["modules"] == [{"build_id": build_id, "path": build_id}]


def test_the_worked_example_is_its_golden_file():
    listed = b""
    for offset, data in re.findall(r"^ *(\d+)  ((?:[0-9a-f]{2} ?)+)",
                                   (SPEC / "hdx-example.md").read_text(), re.MULTILINE):
        assert int(offset) == len(listed)
        listed += bytes.fromhex(data)
    assert listed == EXAMPLE.read_bytes()


def test_a_way_through_hdx_changes_no_field_of_llvm_output(clang_profile, tmp_path):
    binary, raw, path = clang_profile
    flags = ["--memprof-version=4", "--memprof-full-schema"]
    direct, through = tmp_path / "direct.profdata", tmp_path / "through.profdata"
    heapdex("merge", raw, "--binary", binary, *flags, "-o", direct)
    heapdex("merge", path, *flags, "-o", through)
    assert through.read_bytes() == direct.read_bytes()
    assert_same_records(llvm_merge([raw], tmp_path / "llvm.profdata", *flags, binary=binary),
                        through)


def test_fields_clang_keeps_just_those_four(clang_profile, tmp_path):
    heapdex("merge", clang_profile[2], "--fields=clang", "-o", tmp_path / "four.hdx")
    kept = ["frames", "AllocCount", "TotalSize", "TotalLifetime", "TotalLifetimeAccessDensity"]

    def sites(path):
        return [site for record in decoded(path)["records"] for site in record["alloc_sites"]]
    assert sites(tmp_path / "four.hdx") == [
        {key: site[key] for key in kept} for site in sites(clang_profile[2])]


@pytest.mark.parametrize("suffix", [".memprofraw", ".profdata", ".yaml", ".hdx"])
def test_verify_takes_every_kind(clang_profile, tmp_path, suffix):
    binary, raw, path = clang_profile
    records = len(decoded(path)["records"])
    if suffix != raw.suffix:
        raw = tmp_path / f"converted{suffix}"
        heapdex("merge", path, "-o", raw)
    assert heapdex("verify", raw, "--binary", binary).stdout == f"ok: {records} records\n"


def complaint_about(path, content):
    path.write_bytes(content)
    done = heapdex("verify", path, status=1)
    assert done.stdout == "" and str(path) in done.stderr
    return done.stderr


# tests/unit/native_faults.c flips every bit and cuts at every byte. These two try the messages.
@pytest.mark.parametrize("version", [1, 2])
def test_verify_names_the_place_of_a_flipped_bit(tmp_path, version):
    whole = (SPEC / "golden" / f"v{version}-example.hdx").read_bytes()
    in_magic = [(at, at) for at in range(8)]
    for at, bit in in_magic + [(at, at % 8) for at in range(8, len(whole), 37)]:
        damaged = whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1:]
        assert re.search(r"damaged: .* \([a-z ]+, offset \d+\)",
                         complaint_about(tmp_path / "flipped.hdx", damaged))


def test_verify_names_the_place_of_a_truncation(tmp_path):
    whole = EXAMPLE.read_bytes()
    assert "empty" in complaint_about(tmp_path / "cut.hdx", b"")
    for size in [*range(1, 10), *range(10, len(whole), 37), len(whole) - 1]:
        assert f"truncated: it ends after {size} of" in \
            complaint_about(tmp_path / "cut.hdx", whole[:size])


def sealed(body, sections, version=2, required=0, optional=0):
    """A file of all that follows the header."""
    head = MAGIC + struct.pack("<IIIIQQ", version, required, optional, sections,
                               48 + len(body), xxh3(body[-64 * sections:]))
    return head + struct.pack("<Q", xxh3(head)) + body


def example_with(**header):
    whole = EXAMPLE.read_bytes()
    return sealed(whole[48:], whole[20], **header)


def test_a_later_version_and_a_required_feature_are_refused_by_name(tmp_path):
    assert "version 3" in complaint_about(tmp_path / "later.hdx", example_with(version=3))
    assert "feature 5" in complaint_about(tmp_path / "later.hdx", example_with(required=1 << 5))


def with_unknown_section(block):
    """(the example with one more section and an optional feature, the offset of its block)"""
    whole = EXAMPLE.read_bytes()
    directory = whole[-64 * whole[20]:]
    end = 48 + sum(entry[5] for entry in struct.iter_unpack("<IIQQQQQ16x", directory))
    place = struct.pack("<QII", end, len(block), len(block))
    index = place + struct.pack("<Q", xxh3(place, xxh3(block)))
    entry = struct.pack("<IIQQQQQ16x", 77, 0, 1, 1, len(block), len(block), xxh3(index))
    body = whole[48:end] + block + whole[end:-len(directory)] + index + directory + entry
    return sealed(body, whole[20] + 1, optional=1 << 9), end


def test_an_unknown_section_is_skipped_but_checked(tmp_path):
    path, merged, expected = tmp_path / "later.hdx", tmp_path / "a.hdx", tmp_path / "b.hdx"
    content, offset = with_unknown_section(b"news")
    path.write_bytes(content)
    heapdex("verify", path)
    assert heapdex("show", path).stdout == heapdex("show", EXAMPLE).stdout
    assert "unknown kind 77" in heapdex("merge", path, "-o", merged).stderr
    heapdex("merge", EXAMPLE, "-o", expected)
    assert merged.read_bytes() == expected.read_bytes()
    assert f"(unknown section, offset {offset})" in \
        complaint_about(path, content.replace(b"news", b"olds"))
