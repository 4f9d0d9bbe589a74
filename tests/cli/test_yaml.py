"""Reading and writing YAML, with llvm-profdata 22 as the judge."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from toolbox import ROOT, assert_same_records, heapdex, llvm_merge, profiled
from yaml_profiles import (ALL_OF_V4, SAMPLE, alloc_site, as_heapdex_sees, as_llvm_sees,
                           assert_reads_as, record, save, sites, sizes)

LLVM_YAML = Path(os.environ.get("HEAPDEX_LLVM_YAML", ROOT.parent / "shared" / "llvm-yaml"))
MAIN = 0xdb956436e78dd5fa


def llvm_files(*folders):
    absent = pytest.mark.skip(reason=f"LLVM's test data is not at {LLVM_YAML}")
    if not LLVM_YAML.is_dir():
        return [pytest.param(None, marks=absent)]
    return [pytest.param(path, id=f"{folder}-{path.stem}")
            for folder in folders for path in sorted((LLVM_YAML / folder).glob("*.yaml"))]


def write(folder, content, name="in.yaml"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def shown_through_llvm(source, folder, *flags):
    heapdex("show", source, *flags, stdout=(folder / "shown.yaml").open("w"))
    return llvm_merge([folder / "shown.yaml"], folder / "shown.profdata", *ALL_OF_V4)


@pytest.mark.parametrize("source", llvm_files("current", "llvm20"))
def test_llvms_own_files_give_llvms_records(source, tmp_path):
    # LLVM 22 needs the call sites of LLVM 20 in its own syntax.
    modern = re.sub(r"(?m)^( *)- - \{", r"\1- Frames:\n\1  - {", source.read_text())
    assert_reads_as(source, write(tmp_path, modern), tmp_path)
    expected = tmp_path / "expected.profdata"

    heapdex("merge", source, "-o", tmp_path / "p.hdx")
    heapdex("merge", tmp_path / "p.hdx", *ALL_OF_V4, "-o", tmp_path / "through.profdata")
    assert_same_records(expected, tmp_path / "through.profdata")
    for shown in (source, expected):
        assert_same_records(expected, shown_through_llvm(shown, tmp_path))


@pytest.mark.parametrize("source", llvm_files("invalid"))
def test_llvms_invalid_files_are_refused(source, tmp_path):
    done = heapdex("merge", source, "-o", tmp_path / "out", status=1)
    assert re.search(rf"{re.escape(str(source))}: line \d+, column \d+: \w", done.stderr)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["\u00a00x1234", "make_node\u200b"])
def test_an_invisible_space_does_not_make_another_function(tmp_path, name):
    source = tmp_path / "in.yaml"
    source.write_bytes(SAMPLE.replace("GUID: make_node", f"GUID: {name}").encode())
    said = heapdex("show", source, status=1).stderr
    assert "line 3, column 11" in said and "no-break or zero-width space" in said


def with_names(text):
    """The sample as data; a tool that loads hex numbers would write them back as decimals."""
    return yaml.safe_load(re.sub(r"0x\w+", r"'\g<0>'", text))


SAVED_FORMS = {
    "plain": SAMPLE,
    "byte-order mark": "\ufeff" + SAMPLE,
    "crlf": SAMPLE.replace("\n", "\r\n"),
    "cr": SAMPLE.replace("\n", "\r"),
    "utf-16 of PowerShell": ("\ufeff" + SAMPLE.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16 big-endian": ("\ufeff" + SAMPLE).encode("utf-16-be"),
    "comments first": "\n# about\n\n" + SAMPLE,
    "a long comment first": "# about\n" * 10000 + SAMPLE,
    "directive": "%YAML 1.1\n" + SAMPLE,
    "no markers": SAMPLE[4:-5],
    "indented": "".join("  " + line for line in SAMPLE[4:-4].splitlines(keepends=True)),
    "summary document": "---\n# MemProfSummary:\n" + SAMPLE,
    "sorted keys": yaml.safe_dump(with_names(SAMPLE), sort_keys=True),
    "json": json.dumps(with_names(SAMPLE)),
    "indented json": json.dumps(with_names(SAMPLE), indent=2),
    "other radixes": SAMPLE.replace("96", "0x60").replace(" 10,", " 012,").replace(" 3,", " 0b11,"),
    "other booleans": SAMPLE.replace("false", "No"),
    "aliases": SAMPLE.replace("- { Function: main", "- &call { Function: main", 1).replace(
        "- { Function: main, LineOffset: 7, Column: 3, IsInlineFrame: false }", "- *call"),
    "two documents": SAMPLE.replace("DataAccessProfiles:", "...\n---\nDataAccessProfiles:"),
}


@pytest.fixture(scope="module")
def sample_by_llvm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    return llvm_merge([write(folder, SAMPLE)], folder / "sample.profdata", *ALL_OF_V4)


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_yaml_is_taken_however_it_was_saved(form, sample_by_llvm, tmp_path):
    heapdex("merge", write(tmp_path, SAVED_FORMS[form]), *ALL_OF_V4, "-o", tmp_path / "out")
    assert_same_records(sample_by_llvm, tmp_path / "out")


def test_two_records_with_one_guid_both_count(tmp_path):
    source = save(tmp_path / "in.yaml", record("f", size=1), record("f", size=2, line=2))
    assert sizes(as_llvm_sees(llvm_merge([source], tmp_path / "llvm"))) == [1]
    ours = as_heapdex_sees(source)
    assert sizes(ours) == [1, 2] and len(sites(ours, "CallSites")) == 2


def test_files_joined_with_cat_lose_nothing(tmp_path):
    texts = [save(tmp_path / "part", record("f", size=size)).read_text() for size in (1, 2, 3)]
    joined = texts[0] + texts[1] + texts[2].removeprefix("---\n")
    assert sizes(as_heapdex_sees(write(tmp_path, joined))) == [1, 2, 3]


def test_repeated_lines_keep_their_meaning_in_strings_and_beside_any_anchor(tmp_path):
    line = "          - { Function: main, LineOffset: 7, Column: 3, IsInlineFrame: false }\n"
    in_string = SAMPLE.replace("café.c\n", "|\n  " + line + "  " + line)
    anchored = SAMPLE.replace("GUID: 0xdb", "GUID: &_-b 0xdb")
    for text in (in_string, anchored, SAMPLE + "#" * 100000 + "\n"):
        as_json = write(tmp_path, json.dumps(with_names(text)), "in.json")
        assert as_heapdex_sees(write(tmp_path, text)) == as_heapdex_sees(as_json)


def test_a_large_record_may_end_with_its_guid(tmp_path):
    many = [alloc_site("f", size) for size in range(4000)]
    source = save(tmp_path / "in.yaml", {"AllocSites": many, "GUID": "f"})
    shown = heapdex("show", source, "--function", "f").stdout
    assert sorted(map(int, re.findall(r"TotalSize: +(\d+)", shown))) == list(range(4000))


def test_empty_records_stacks_and_counters_survive(tmp_path):
    odd = {"GUID": "f", "CallSites": [{"Frames": []}],
           "AllocSites": [{"Callstack": [], "MemInfoBlock": {}}]}
    source = save(tmp_path / "in.yaml", odd, {"GUID": "bare"})
    shown = as_heapdex_sees(source)
    assert len(shown["HeapProfileRecords"]) == 2
    assert sites(shown) == odd["AllocSites"] and sites(shown, "CallSites") == odd["CallSites"]
    assert_same_records(llvm_merge([source], tmp_path / "llvm", *ALL_OF_V4),
                        shown_through_llvm(source, tmp_path))


def test_a_profile_without_records_reads_back(tmp_path):
    shown = heapdex("show", write(tmp_path, "HeapProfileRecords:\n")).stdout
    assert as_heapdex_sees("-", input=shown) == {"HeapProfileRecords": []}


def test_absent_fields_are_left_out(tmp_path):
    site = {**alloc_site("f"), "MemInfoBlock": {"MinSize": 0, "TotalSize": 5}}
    source = save(tmp_path / "in.yaml", {"GUID": "f", "AllocSites": [site]})
    assert sites(as_heapdex_sees(source))[0]["MemInfoBlock"] == site["MemInfoBlock"]


def test_a_count_beyond_32_bits_is_printed_whole_with_a_warning(tmp_path):
    done = heapdex("show", write(tmp_path, SAMPLE.replace("AllocCount: 3", f"AllocCount: {2**40}")))
    assert sites(yaml.safe_load(done.stdout))[0]["MemInfoBlock"]["AllocCount"] == 2**40
    assert "AllocCount exceeds 32 bits" in done.stderr


def test_variables_lose_the_suffixes_that_llvm_cuts(tmp_path):
    names = ["a.llvm.1", "b.part.2", "c.x.y", ".str.1", "d.__uniq.3", "e.__uniq.3.llvm.7"]
    source = save(tmp_path / "in.yaml", KnownColdSymbols=names)
    assert_reads_as(source, source, tmp_path)


def test_empty_names_of_variables_survive(tmp_path):
    data = {"SampledRecords": [{"Symbol": "", "AccessCount": 1}], "KnownColdSymbols": [""]}
    assert as_heapdex_sees(save(tmp_path / "in.yaml", **data))["DataAccessProfiles"] == data


def test_any_string_is_quoted_safely(tmp_path):
    names = ["null", "~", "No", "123", "0x1f", "- a", "a: b", "a #b", "[", "*a", "&a", "!a", "%a",
             " a ", "'", '"', "\\", "a\nb", "\t", "\x7f", "\x85", "\u2028", "\ufeff", "é", "😀", ""]
    places = [{"FileName": name, "Line": line} for line, name in enumerate(names)]
    source = save(tmp_path / "in.yaml",
                  SampledRecords=[{"Symbol": "@v", "AccessCount": 1, "Locations": places}])
    [sample] = as_heapdex_sees(source)["DataAccessProfiles"]["SampledRecords"]
    assert sorted(sample["Locations"], key=lambda place: place["Line"]) == places
    assert_reads_as(source, source, tmp_path)
    assert_same_records(tmp_path / "expected.profdata", shown_through_llvm(source, tmp_path))


def test_a_name_that_is_not_utf8_is_printed_as_latin1_with_a_warning(tmp_path):
    source = write(tmp_path, b'---\nDataAccessProfiles:\n  KnownColdSymbols: [ "caf\xe9" ]\n')
    done = heapdex("show", llvm_merge([source], tmp_path / "llvm", *ALL_OF_V4))
    assert yaml.safe_load(done.stdout)["DataAccessProfiles"]["KnownColdSymbols"] == ["café"]
    assert "not UTF-8" in done.stderr


@pytest.mark.parametrize("old, new, message", [
    ("Column: 10", "Colum: 10", 'line 6, column 51: unknown key "Colum" in a frame'),
    ("Column: 10, ", "", "line 6, column 13: a frame lacks the key Column"),
    ("Column: 10", "Column: 1, Column: 2", "line 6, column 62: a frame has the key Column twice"),
    ("Column: 10", "Column: 4294967296", "line 6, column 59: expected a whole number"),
    ("96", "-96", "line 10, column 22: expected a whole number"),
    ("96", "9.6e1", "line 10, column 22: expected a whole number"),
    ("96", "1,024", "line 10, column 22: expected a whole number"),
    ("96", str(2**64), "line 10, column 22: expected a whole number"),
    (" 96", "", "column 21: expected a whole number from 0 to 2^64 - 1, but found nothing"),
    ("false", "maybe", "line 6, column 78: expected true or false"),
    ("GUID: make_node", "GUID: 123", "line 3, column 11: expected a GUID in hex"),
    ("GUID: make_node", "GUID: 0x1g", "line 3, column 11: expected a GUID in hex"),
    ("GUID: make_node", 'GUID: "a\\0b"', "line 3, column 11: expected a GUID in hex"),
    ("GUID: make_node", "GUID: *nobody", "line 3, column 11: the alias *nobody"),
    ("[ make_node,", "&self [ *self,", "line 17, column 30: the alias *self"),
    ("[ banner ]", "[" * 100000, "line 27, column 22: expected a name, but found a list"),
    ("Hash: 77", "Hash: 77\n      Symbol: s", "line 25, column 7: a sampled record needs either"),
    ("          AllocCount", "\tAllocCount", "line 9, column 1: invalid YAML"),
    ("[ 9 ]\n...\n", "[ 9", "line 29, column 1: invalid YAML"),
    ("café", "caf\udce9", "line 23, column 25: invalid trailing UTF-8"),
    ("make_node\n", "x" * (2**20 + 1) + "\n", "passes the limit of 1048576"),
], ids=lambda value: re.sub(r"[^ -~]", "?", value[:20]))
def test_a_mistake_is_reported_with_its_line_and_column(old, new, message, tmp_path):
    source = write(tmp_path, SAMPLE.replace(old, new, 1).encode(errors="surrogateescape"))
    done = heapdex("merge", source, "-o", tmp_path / "out", status=1)
    assert f"{source}: " in done.stderr and message in done.stderr


def test_aliases_that_multiply_meet_their_limit(tmp_path):
    frames = "&f {Function: f, LineOffset: 1, Column: 1, IsInlineFrame: no}" + ", *f" * 300
    entry = "&r {GUID: f, CallSites: [&c [" + frames + "]" + ", *c" * 300 + "]}"
    source = write(tmp_path, "HeapProfileRecords: [" + entry + ", *r" * 300 + "]")
    assert "aliases pass the limit" in heapdex("show", source, status=1).stderr


@pytest.mark.parametrize("function", ["main", "main.llvm.7", hex(MAIN), str(MAIN)])
def test_show_picks_a_function_by_name_or_guid(function, sample_by_llvm):
    shown = as_heapdex_sees(sample_by_llvm, "--function", function)
    [expected] = [entry for entry in as_llvm_sees(sample_by_llvm)["HeapProfileRecords"]
                  if entry["GUID"] == MAIN]
    assert shown == {"HeapProfileRecords": [expected]}


def test_show_fails_for_a_function_without_a_record(sample_by_llvm):
    done = heapdex("show", sample_by_llvm, "--function", "absent", status=1)
    assert done.stdout == "" and "no record for the function absent" in done.stderr


def test_a_raw_profile_is_shown_with_names_that_llvm_passes_over(tmp_path):
    binary, [raw] = profiled("two_sites.c")
    expected = llvm_merge([raw], tmp_path / "llvm", *ALL_OF_V4, binary=binary)
    assert_same_records(expected, shown_through_llvm(raw, tmp_path, "--binary", binary))
    shown = (tmp_path / "shown.yaml").read_text()
    assert f" {hex(MAIN)} # main\n" in shown
    heapdex("merge", raw, "--binary", binary, "-o", tmp_path / "merged.yml")
    assert (tmp_path / "merged.yml").read_text() == shown

    one = shown_through_llvm(raw, tmp_path, "--binary", binary, "--function", "allocate")
    assert sizes(as_llvm_sees(one)) == [100]
    assert re.search(rf"{hex(MAIN)}, .* }} # main\n", (tmp_path / "shown.yaml").read_text())
