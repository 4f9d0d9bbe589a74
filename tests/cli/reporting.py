"""What the tests of the reports share: profiles whose content is known, and reading reports."""

import json

from toolbox import PROGRAMS, heapdex, profiled

SHOP = PROGRAMS / "shop.cpp"
ANY_LIFETIME = ["--cold-lifetime", 0]
STOCK = "store::Shelf<>::stock"

# The bytes of each blamed function of shop.cpp, in its first and second run.
EVERY_RUN = {"archive": 300000, "scratch": 64000, "buffer": 10000, STOCK: 8000, "fickle": 5000,
             "wrapped": 700}
RUN_BYTES = [{**EVERY_RUN, "growing": 2000, "shrinking": 1800, "first_only": 300},
             {**EVERY_RUN, "growing": 4000, "shrinking": 900, "second_only": 500}]
SHOP_BYTES = {name: sum(run.get(name, 0) for run in RUN_BYTES)
              for name in {*RUN_BYTES[0], *RUN_BYTES[1]}}
SHOP_TOTAL = sum(SHOP_BYTES.values())
SHOP_COUNT = 2 * (3 + 1000 + 8)
SHOP_COLD = 2 * (300000 + 7000 + 8000 + 700)

# Each name, and how reports show it.
HOSTILE_NAMES = {
    b"</script><script>document.title='x'</script><!--<script>": None,
    b"say \"hi\", 'there' \\ <img src=x>": None,
    b"a;b 12": None,
    b"two\nlines\r": r"two\x0alines\x0d",
    b"=HYPERLINK(\"x\")": None,
    b"\x1b[2J\x1b]0;x\x07\xc2\x9b": r"\x1b[2J\x1b]0;x\x07\xc2\x9b",
    b"bad\xff\xc0\xaf\xed\xa0\x80\xe2\x80\xae \xc3\xa9":
        r"bad\xff\xc0\xaf\xed\xa0\x80\xe2\x80\xae é",
    b"__proto__": None,
}
SHOWN_NAMES = [shown or name.decode() for name, shown in HOSTILE_NAMES.items()]
HOSTILE_FILE, SHOWN_FILE = b"=\"<!--\n\x1b[1m;\xfe.c", "=\"<!--\\x0a\\x1b[1m;\\xfe.c"


def report(*arguments, **options):
    return json.loads(heapdex(*arguments, "--json", **options).stdout)


def by_function(result, key="bytes"):
    return {row["function"]: row[key] for row in result["rows"]}


def merged(output, *flags, runs=(1, 2), built_with=()):
    """Some runs of shop.cpp in one file."""
    binary, raws = profiled(SHOP.name, *built_with, runs=2)
    heapdex("merge", *(raws[run - 1] for run in runs), "--binary", binary, *flags, "-o", output)
    return output


def hostile_profile(folder):
    """An .hdx file in which function number N of HOSTILE_NAMES allocates 1000 + N bytes."""
    binary, [raw] = profiled("placeholders.c")
    image = binary.read_bytes()
    for key, name in [*enumerate(HOSTILE_NAMES), ("file", HOSTILE_FILE)]:
        placeholder = f"placeholder_{key}_that_is_long_enough_for_any_name_of_the_test".encode()
        assert placeholder in image and len(name) <= len(placeholder)
        # A line table may hold its file names in place, so that one keeps its length.
        padded = (name.rjust(len(placeholder), b"/") if key == "file"
                  else name.ljust(len(placeholder), b"\0"))
        image = image.replace(placeholder, padded)
    (folder / "hostile").write_bytes(image)
    output = folder / "<b>&\x1b.hdx"
    heapdex("merge", raw, "--binary", folder / "hostile", "-o", output)
    return output
