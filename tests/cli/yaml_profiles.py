"""Small YAML profiles for tests, and LLVM's view of a profile."""

import yaml

from toolbox import assert_same_records, heapdex, llvm_merge, run

ALL_OF_V4 = ["--memprof-version=4", "--memprof-full-schema"]

SAMPLE = """\
---
HeapProfileRecords:
  - GUID: make_node
    AllocSites:
      - Callstack:
          - { Function: make_node, LineOffset: 2, Column: 10, IsInlineFrame: false }
          - { Function: main, LineOffset: 7, Column: 3, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 3
          TotalSize: 96
          TotalLifetime: 900000
          TotalLifetimeAccessDensity: 1
  - GUID: 0xdb956436e78dd5fa
    CallSites:
      - Frames:
          - { Function: main, LineOffset: 7, Column: 3, IsInlineFrame: false }
        CalleeGuids: [ make_node, 0x1234 ]
DataAccessProfiles:
  SampledRecords:
    - Symbol: table
      AccessCount: 12
      Locations:
        - FileName: café.c
          Line: 4
    - Hash: 77
      AccessCount: 5
  KnownColdSymbols: [ banner ]
  KnownColdStrHashes: [ 9 ]
...
"""


def frame(function, line=1):
    return {"Function": function, "LineOffset": line, "Column": 1, "IsInlineFrame": False}


def alloc_site(function, size=8, line=1):
    return {"Callstack": [frame(function, line)],
            "MemInfoBlock": {"AllocCount": 1, "TotalSize": size, "TotalLifetime": 10,
                             "TotalLifetimeAccessDensity": 100}}


def record(function, size=8, line=1):
    """One alloc site and one call site."""
    return {"GUID": function, "AllocSites": [alloc_site(function, size, line)],
            "CallSites": [{"Frames": [frame(function, line + 100)]}]}


def save(path, *records, **data):
    profile = {"HeapProfileRecords": list(records)}
    if data:
        profile["DataAccessProfiles"] = data
    path.write_text(yaml.safe_dump(profile, explicit_start=True, sort_keys=False))
    return path


def last_document(text):
    return [document for document in yaml.safe_load_all(text) if document][-1:] or [{}]


def as_llvm_sees(indexed):
    [profile] = last_document(run("llvm-profdata-22", "show", "--memory", indexed).stdout)
    return profile


def as_heapdex_sees(*arguments, **options):
    return yaml.safe_load(heapdex("show", *arguments, **options).stdout)


def sites(profile, kind="AllocSites"):
    return [site for entry in profile.get("HeapProfileRecords", []) for site in entry.get(kind, [])]


def sizes(profile):
    return sorted(site["MemInfoBlock"]["TotalSize"] for site in sites(profile))


def assert_reads_as(source, reference, folder):
    """heapdex finds in `source` what LLVM finds in `reference`."""
    expected = llvm_merge([reference], folder / "expected.profdata", *ALL_OF_V4)
    heapdex("merge", source, *ALL_OF_V4, "-o", folder / "actual.profdata")
    assert_same_records(expected, folder / "actual.profdata")
