"""The HTML export of heap profiles, in headless Chromium."""

import collections
import json
import re

import pytest
from recording import build, record
from reporting import (ANY_LIFETIME, SHOP_BYTES, SHOWN_FILE, SHOWN_NAMES, STOCK, hostile_profile,
                       merged, report)
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from toolbox import PROGRAMS, heapdex, run, workload

pytestmark = pytest.mark.slow
pytest_plugins = ["browsing"]


@pytest.fixture
def shop(show, tmp_path):
    """A search finds paths too, so that of the checkout is left out."""
    flags = [f"-fdebug-prefix-map={PROGRAMS}=/src"]
    return show(merged(tmp_path / "shop.hdx", built_with=flags), *ANY_LIFETIME)


def test_boxes_have_the_width_and_the_colour_of_their_bytes(shop):
    assert shop.share_of_width("archive") == pytest.approx(600000 / sum(SHOP_BYTES.values()), 0.01)
    assert "archive" in shop.names(".box.cold") and "scratch" in shop.names(".box.notcold")
    assert shop.names(".box.mixed") == ["all", "main"]
    assert len({shop.box(name).value_of_css_property("background")
                for name in ("archive", "scratch", "main")}) == 3
    assert "Nothing was merged away" in shop.find("#merged").text


def test_a_click_zooms_and_the_button_zooms_out(shop):
    shop.box("idle").click()
    assert sorted(shop.names()) == ["all", "buffer", "idle", "main"]
    assert shop.share_of_width("buffer") == 1
    shop.find("#reset").click()
    assert "archive" in shop.names() and shop.share_of_width("idle") < 0.02


def test_library_frames_appear_on_request(shop):
    assert "std::vector<>::reserve" not in shop.names()
    shop.find("#library").click()
    assert "std::vector<>::reserve" in shop.names()


def test_search_marks_boxes_sums_them_and_narrows_the_table(shop):
    shop.find("#search").send_keys("BUFF")
    assert shop.names(".box.match") == ["buffer", "buffer"]
    assert shop.find("#matches").text.startswith("20 kB (2.5%)")
    assert shop.column(1) == ["buffer"]


def test_everything_works_by_keyboard(shop):
    shop.press("/", Keys.TAB, Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert shop.find("#details-name").text == "scratch"
    shop.press(Keys.ENTER)
    assert sorted(shop.names()) == ["all", "main", "scratch"]
    shop.press(Keys.ESCAPE)
    assert "archive" in shop.names()
    shop.press(Keys.TAB, Keys.ENTER)
    assert shop.column(1) == sorted(SHOP_BYTES)


def test_the_table_sorts_by_any_column(shop):
    assert shop.column(1) == sorted(SHOP_BYTES, key=SHOP_BYTES.get, reverse=True)
    allocations = shop.driver.find_element(By.XPATH, "//th/button[.='Allocations']")
    allocations.click()
    assert shop.column(1)[:2] == ["scratch", "archive"]
    allocations.click()
    assert shop.column(1)[-2:] == ["archive", "scratch"]


def test_hostile_names_stay_text(show, tmp_path):
    page = show(hostile_profile(tmp_path))
    assert page.driver.title == r"<b>&\x1b.hdx"
    assert set(page.names()) == {"all", "main", *SHOWN_NAMES}
    assert set(page.column(1)) == set(SHOWN_NAMES)
    assert all(location.startswith(SHOWN_FILE) for location in page.column(2))
    assert len(page.each("script", "1")) == 2 and page.each("img", "1") == []


def test_an_empty_profile_makes_a_page(show, tmp_path):
    page = show(merged(tmp_path / "shop.hdx"), "--focus", "nothing at all")
    assert page.names() == ["all"] and "filters" in page.find("#caveats").text
    assert page.find("#no-boxes").text.startswith("Nothing to draw")
    assert page.find("#no-sites").text == "There is no site."


def test_a_search_explains_its_marks_and_an_empty_table(shop):
    assert not shop.find("#marks").is_displayed() and not shop.find("#no-sites").is_displayed()
    assert shop.search("main") == sum(SHOP_BYTES.values())
    assert shop.find("#no-sites").text.startswith("No site")
    for mark, style in ("match", "background-color"), ("hides", "border-bottom-color"):
        shop.search("std::vector" if mark == "hides" else "archive")
        assert shop.find(f"#marks .{mark}").is_displayed()
        assert len({shop.find(f"{part} .{mark}").value_of_css_property(style)
                    for part in ("#marks", "#graph")}) == 1


def test_a_double_click_zooms_once(show, tmp_path):
    """The first click moves its box up, and puts another under the pointer."""
    page = show(recorded(tmp_path, "void f0(void) { malloc(9); }" + "".join(
        f"void f{n}(void) {{ f{n - 1}(); }}" for n in range(1, 9)) + "int main(void) { f8(); }"))
    ActionChains(page.driver).double_click(page.box("f5")).perform()
    assert page.names(".box:not(.ancestor)")[0] == "f5"


def test_a_match_outside_the_zoom_underlines_the_caller_that_leads_there(shop):
    shop.box("idle").click()
    shop.search("archive")
    assert (shop.names(".box.match"), shop.names(".box.hides")) == ([], ["main"])


def test_the_line_that_a_box_shows_finds_its_function(shop):
    location = shop.box("scratch").get_attribute("aria-label").split()[-1]
    assert location.startswith("shop.cpp:") and location not in shop.column(2)
    assert shop.search(location) == SHOP_BYTES["scratch"]
    assert shop.names(".box.match") == shop.column(1) == ["scratch"]


def recorded(folder, source, *arguments, name="a.c"):
    (folder / name).write_text("#include <stdlib.h>\n#include <unistd.h>\n" + source)
    run("g++" if name.endswith(".cpp") else "gcc", "-g", "-fno-builtin", folder / name,
        "-o", folder / "a")
    return rerun(folder, *arguments)


def rerun(folder, *arguments):
    profile = folder / f"a{len(arguments)}.hdx"
    heapdex("record", "-o", profile, "--", folder / "a", *arguments)
    return profile


def test_a_click_on_a_row_marks_its_site_alone_wherever_the_zoom_was(show, tmp_path):
    page = show(recorded(tmp_path, """void *make(int is_large) {
        if (is_large) return malloc(9000);
        return malloc(2000); }
        void large(void) { make(1); }
        void small(void) { make(0); }
        int main(void) { large(); small(); }"""))
    page.box("large").click()
    page.row("a.c:5").click()
    assert page.amount() == 2000
    assert page.each("tr.chosen td.location", "it.textContent") == ["a.c:5"]
    [marked] = [path for path, _, _, style in page.drawn() if "match" in style]
    assert marked[-2:] == ("small", "make")
    page.press(Keys.ESCAPE)
    assert page.names(".box.match") == [] and page.amount() is None


def test_a_number_names_one_instance_on_the_page_in_top_and_in_diff(show, tmp_path):
    """The instances lead by bytes, by count and by change in three different orders."""
    after = recorded(tmp_path, """
        template <int n> void make(int size, int count) { while (count--) free(malloc(size)); }
        int main(int old, char **) { old--;
            make<1>(old ? 899 : 900, 1); make<2>(old ? 90 : 100, 3);
            make<3>(old ? 50 : 200, 2); }""", name="a.cpp")
    before = rerun(tmp_path, "old")

    def names(amounts, *command):
        rows = heapdex(*command, "--focus", "make").stdout.splitlines()
        return {re.search(r"make<> #\d", row)[0]: amount
                for row in rows for amount in amounts if f" {amount} B " in f" {row}"}
    amounts = 900, 300, 400
    page = show(after, "--focus", "make")
    expected = dict(zip(page.column(1), sorted(amounts, reverse=True)))
    assert sorted(expected) == ["make<> #1", "make<> #2", "make<> #3"]
    for command in ["top", after], ["top", after, "--by", "count"], ["diff", before, after]:
        assert names(amounts, *command) == expected
    assert names(amounts, "top", after, "-n", 2).items() < expected.items()
    for name, amount in expected.items():
        assert page.search(name) == amount and page.column(1) == [name]
    page = show(before, after, "--focus", "make", command="diff")
    assert dict(zip(page.column(1), page.column(5))) == {
        name: f"{amount} B" for name, amount in expected.items()}


def test_the_address_keeps_the_view(shop):
    def state():
        return (sorted(shop.names()), shop.column(1), shop.find("#library").is_selected(),
                shop.find("#search").get_attribute("value"), shop.find("#matches").text,
                shop.find("#measure").get_attribute("value"))
    states = [state()]
    for step in (lambda: shop.box("restock").click(), lambda: shop.find("#library").click(),
                 lambda: shop.sort_by("Function"), lambda: shop.search("st"),
                 lambda: shop.choose("count")):
        step()
        states.append(state())
    assert "archive" not in states[2][0] and "std::vector<>::reserve" in states[2][0]
    shop.driver.refresh()
    for expected in states[:0:-1]:
        assert state() == expected
        shop.driver.back()
    assert state() == states[0]
    shop.driver.forward()
    assert state() == states[1]


def test_escape_zooms_out_from_anywhere_and_the_arrows_never_zoom(shop):
    shop.box("idle").click()
    shop.press(Keys.LEFT, Keys.RIGHT)
    assert sorted(shop.names()) == ["all", "buffer", "idle", "main"]
    shop.sort_by("Function")
    shop.press(Keys.ESCAPE)
    assert "archive" in shop.names()


def test_a_hidden_match_marks_its_nearest_visible_caller(shop):
    assert shop.search("std::vector ") == SHOP_BYTES[STOCK]
    assert (shop.names(".box.match"), shop.names(".box.hides")) == ([], [STOCK])
    assert shop.search("first_only") == SHOP_BYTES["first_only"]
    assert (shop.names(".box.match"), shop.names(".box.hides")) == ([], ["main"])


def test_a_full_name_that_does_not_fit_loses_its_arguments(show, tmp_path):
    page = show(merged(tmp_path / "shop.hdx"), "--full-names", "--focus", "restock|scratch")
    assert page.box("store::Shelf<long>::stock(unsigned long)").text == "store::Shelf<>::stock()"


def test_a_phone_shows_names_and_numbers_without_scrolling(shop):
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    shop.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        assert shop.each("html", "it.scrollWidth <= it.clientWidth") == [True]
        assert shop.find("tbody tr").text.split() == ["archive", "76.4%", "600", "kB"]
    finally:
        shop.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_bytes_without_a_stack_stand_beside_the_total(show, tmp_path):
    profile = merged(tmp_path / "shop.hdx")
    lost = report("info", profile)["left_out"]["unsymbolized_bytes"]
    page = show(profile)
    assert lost > 1000
    assert f"Another {lost / 1000:.3g} kB had no stack" in page.find("#caveats").text
    assert f"Left out\n{lost / 1000:.3g} kB" in page.find("#totals").text


LOOSE = ["--cold-lifetime", 0, "--cold-density", 2]
MEASURES = {"bytes": "bytes", "count": "count", "lifetime": "lifetime_ms", "accesses": "accesses",
            "cold": "cold_bytes"}


@pytest.fixture(scope="module")
def eight_runs(tmp_path_factory):
    binary, raws = workload(8)
    profile = tmp_path_factory.mktemp("workload") / "workload.hdx"
    heapdex("merge", *raws, "--binary", binary, "-o", profile)
    return profile


def test_eight_runs_of_the_workload_stay_small_and_say_what_was_merged(show, eight_runs, tmp_path):
    page = show(eight_runs, *LOOSE)
    assert (tmp_path / "page.html").stat().st_size < 3_000_000
    stacks = report("info", eight_runs)["stacks"]
    page.find("#library").click()
    assert re.search(rf"merged into their callers: [\d,]+ of {stacks:,} stacks",
                     page.find("#merged").text)
    page.box("toml::parse<>").click()
    assert page.share_of_width("toml::parse<>") == 1


def is_library(frame):
    return re.match("std::|__gnu_cxx::|operator new", frame["function"]) or (
        "/include/c++/" in frame["file"])


def bytes_by_path(profile, paths, with_library):
    """Adds up the stacks of the export that begin with each of `paths`."""
    export = json.loads(heapdex("export", profile, "--format", "json").stdout)
    names = [frame["function"] for frame in export["frames"]]
    is_shown = [with_library or not is_library(frame) for frame in export["frames"]]
    amounts = collections.Counter()
    for stack in export["stacks"]:
        path = ()
        amounts[path] += stack["bytes"]
        for frame in reversed(stack["frames"]):
            if is_shown[frame] or not path:
                path += (names[frame],)
                if path not in paths:
                    break
                amounts[path] += stack["bytes"]
    return amounts


@pytest.fixture(scope="module")
def few_runs(tmp_path_factory):
    """One run of the workload, and two others."""
    binary, raws = workload(8)
    folder = tmp_path_factory.mktemp("workload")
    for name, some in ("one.hdx", raws[:1]), ("two.hdx", raws[1:3]):
        heapdex("merge", *some, "--binary", binary, "-o", folder / name)
    return folder / "one.hdx", folder / "two.hdx"


@pytest.mark.parametrize("with_library", [False, True])
def test_every_drawn_box_has_the_bytes_of_the_stacks_that_pass_it(show, few_runs, with_library):
    page = show(few_runs[0])
    page.find("#library").click()
    assert "merged into their callers" in page.find("#merged").text
    if not with_library:
        page.find("#library").click()
    widths = {path: width for path, width, _, _ in page.drawn()}
    expected = bytes_by_path(few_runs[0], widths, with_library)
    assert len(widths) > 500
    assert widths == pytest.approx({path: expected[path] / expected[()] for path in widths}, 1e-5)


def test_every_drawn_box_of_a_comparison_has_the_sign_and_colour_of_its_change(show, few_runs):
    boxes = {path: rest for path, *rest in show(*few_runs, command="diff").drawn()}
    before, after = (bytes_by_path(profile, boxes, False) for profile in few_runs)
    assert len(boxes) > 500
    for path, (width, facts, style) in boxes.items():
        old, new = before[path], after[path] / 2
        assert width == pytest.approx((old + new) / (before[()] + after[()] / 2), 1e-5)
        assert facts[0] == ("+" if new >= old else "\u2212")
        step = sum(abs(new - old) >= least * old for least in (0.1, 0.5))
        assert set(style) - {"box", "current"} == (
            {"same"} if new == old else {"grew" if new > old else "shrank", f"step{step}"})


def test_past_the_limit_of_its_index_a_search_gives_a_true_sum_or_none(show, tmp_path):
    """2^16 stacks, each with another set of over 46 functions."""
    forks = "".join(f"void {name}{n}(void) {{ a{n - 1}(); b{n - 1}(); }}\n"
                    for n in range(1, 16) for name in "ab")
    chain = "".join(f"void c{n}(void) {{ c{n - 1}(); }}\n" for n in range(1, 33))
    page = show(recorded(tmp_path, "void a0(void) { free(malloc(1)); }\n"
                         f"void b0(void) {{ free(malloc(2)); }}\n{forks}"
                         f"void c0(void) {{ a15(); b15(); }}\n{chain}int main(void) {{ c32(); }}"))
    assert page.search("b0") is None and "top --focus" in page.find("#matches").text
    assert page.column(1) == ["b0"]
    assert page.search("a.c:4") == 2 * 2**15
    assert page.search("c31") is None and page.names(".box.match") == ["c31"]


def test_searches_count_as_top_does_by_every_measure(show, eight_runs):
    page = show(eight_runs, *LOOSE)
    location = next(it for it in page.column(2) if it.startswith("workload.cpp"))
    line = ":".join(location.split(":")[:2])
    for text in "toml::string::string", "std::vector", "json.hpp", line:
        totals = report("top", eight_runs, "--focus", text, "-n", 1, *LOOSE)["totals"]
        page.search(text)
        for key in MEASURES.values():
            page.choose(key)
            assert page.amount() == totals[key]
            assert bool(page.each(".box.match, .box.hides", "1")) == (totals[key] > 0)
        assert totals["bytes"] > 0


def test_the_table_has_the_leaders_by_every_measure(show, tmp_path):
    """Of 2,500 sites, those with the fewest bytes have the most allocations."""
    page = show(recorded(tmp_path, "int main(void) {" + "".join(
        f"for (int i = 0; i < {1 + (n == 0) * 50}; i++) free(malloc({1 + 100 * n}));\n"
        for n in range(2500)) + "}", name="sites.c"))
    assert page.column(2)[0] == "sites.c:2502" and len(page.column(2)) == 1000
    assert page.find("#sites-note").text.startswith("1,000 of 2,500")
    page.sort_by("Allocations")
    assert page.column(2)[0] == "sites.c:3"
    page.choose("count")
    assert (page.column(2)[0], page.column(3)[0]) == ("sites.c:3", "2.0%")
    page.sort_by("Location")
    lines = [int(location.split(":")[1]) for location in page.column(2)]
    assert lines == sorted(lines) and lines[0] == 3


def test_a_comparison_of_many_sites_lists_small_ones_that_changed(show, tmp_path):
    after = recorded(tmp_path, "int main(int old, char **words) { old--;"
                     "free(malloc(old ? 10 : 30));\nfree(malloc(old ? 50 : 10));\n"
                     "free(malloc(old ? 20 : 10));\n" + "free(malloc(5000));\n" * 1200 + "}")
    page = show(rerun(tmp_path, "old"), after, command="diff")
    most, more, less = "\u221240 B", "+20 B", "\u221210 B"
    for changes in ([most, more, less], [more, "none", "none"], [most, less, "none"],
                    [most, more, less]):
        assert page.column(3)[:3] == changes and len(page.column(3)) == 1000
        page.sort_by("Change")


def test_a_recorded_profile_has_its_measures_and_its_heap_over_time(show, tmp_path):
    profile = tmp_path / "phases.hdx"
    record(profile, build(tmp_path / "heap", "heap.c", "-g"), "phases")
    page = show(profile, "--by", "peak")
    assert page.share_of_width("site_spike") == pytest.approx(4 / 7, 0.01)
    totals = report("top", profile, "--focus", "site_[lb]")["totals"]
    for key in "peak_bytes", "leaked_bytes", "temporary_count":
        page.choose(key)
        assert page.search("site_leak") + page.search("site_brief") == totals[key] > 0
    assert re.fullmatch(r"7 MB after \S+ m?s: the peak", page.find("#moment").text)
    assert page.each("#bands b", "it.textContent") == ["0 B", "4 MB", "3 MB", "400 B"]
    chart = page.find("#chart")
    ActionChains(page.driver).move_to_element_with_offset(
        chart, -0.4 * chart.rect["width"], 0).perform()
    assert page.each("#bands b", "it.textContent")[0] == "5 MB"


# 256 stacks of `spread` are more than a moment lists. With an argument, a child does more.
SPREAD = """#include <sys/wait.h>
    void spread(int depth) {
    if (depth == 0) { malloc(1000); return; }
    spread(depth - 1);
    spread(depth - 1); }
    void bulk(int size) { void *block = malloc(size); usleep(20000); free(block); }
    int main(int count, char **words) {
        if (count > 1 && fork() == 0) { bulk(3000000); return 0; }
        spread(8); usleep(20000); bulk(300000); usleep(20000); wait(0); }"""


def legend(page):
    return dict(zip(page.each("#bands button", "it.textContent"),
                    page.each("#bands b", "it.textContent.replace('\\u00a0', ' ')")))


def test_the_chart_gives_a_site_the_bytes_of_the_table_at_the_peak(show, tmp_path):
    profile = recorded(tmp_path, SPREAD)
    page = show(profile, "--by", "peak")
    assert legend(page) == {"bulk": "300 kB", "spread": "256 kB"}
    assert page.each("#scale span", "it.textContent") == ["0 B", "200 kB", "400 kB"]
    chart, label = page.find("#chart").rect, page.find("#scale span:last-child").rect
    assert label["y"] + label["height"] / 2 == pytest.approx(
        chart["y"] + chart["height"] * (1 - 400 / 556), abs=1)
    page.find("#chart").send_keys(Keys.LEFT)
    assert legend(page)["spread"] == "\u2264 256 kB"
    page.press(Keys.END)
    assert legend(page) == {"bulk": "0 B", "spread": "256 kB"}
    assert re.search(r"256 kB +#* +256 kB +spread", heapdex("info", profile).stdout)
    page.find("#bands li:nth-child(2) button").click()
    assert page.amount() == 256000


def test_the_chart_takes_a_tap_and_keys(show, tmp_path):
    page = show(recorded(tmp_path, SPREAD))
    chart = page.find("#chart").rect
    point = {"x": chart["x"] + chart["width"] - 3, "y": chart["y"] + 20}
    for step, points in ("touchStart", [point]), ("touchEnd", []):
        page.driver.execute_cdp_cmd("Input.dispatchTouchEvent",
                                    {"type": step, "touchPoints": points})
    assert page.find("#moment").text.startswith("256 kB after")
    page.find("#chart").send_keys(Keys.ENTER)
    assert page.find("#moment").text.endswith("the peak")


def test_the_chart_shows_one_process_at_a_time_and_claims_no_more_than_it_knows(show, tmp_path):
    page = show(recorded(tmp_path, SPREAD, "forks"), "--by", "peak")
    assert page.each("#process option", "it.text") == ["Process 1: 3 MB", "Process 2: 556 kB"]
    assert legend(page) == {"bulk": "3 MB"} and "add them up" in page.find("#caveats").text
    Select(page.find("#process")).select_by_index(1)
    page.driver.refresh()
    assert page.find("#moment").text.startswith("556 kB after")
    assert legend(page) == {"bulk": "\u2265 300 kB", "spread": "\u2264 256 kB"}
    assert page.each("#scale span", "it.textContent")[-1] == "400 kB"


def test_a_small_second_process_leaves_the_first_nearly_known(show, tmp_path):
    page = show(recorded(tmp_path, SPREAD.replace("3000000", "6000"), "forks"))
    assert legend(page) == {"bulk": "\u2265 300 kB", "spread": "\u2265 250 kB"}


def test_namesakes_have_boxes_of_their_own(show, tmp_path):
    for name, lead in ("first", ""), ("second", "\n"):
        (tmp_path / f"{name}.c").write_text(
            f"#include <stdlib.h>\n{lead}int main(void) {{ return !malloc(99999); }}")
        run("gcc", "-g", tmp_path / f"{name}.c", "-o", tmp_path / name)
    record(tmp_path / "both.hdx", "sh", "-c", "./first; ./second", cwd=tmp_path)
    page = show(tmp_path / "both.hdx")
    assert sorted(label.split()[-1] for label in page.each(
        '.box[aria-label^="main, "]', "it.ariaLabel")) == ["first.c:2", "second.c:3"]


def test_a_comparison_is_coloured_by_growth_per_run(show, tmp_path):
    after = recorded(tmp_path, "".join(
        f"void {name}(int size) {{ if (size) free(malloc(size)); }}\n"
        for name in ("grows", "shrinks", "stays", "appears", "vanishes")) +
        "int main(int old, char **words) { old--; grows(old ? 1000 : 9000);"
        "shrinks(old ? 5000 : 2000); stays(7000); appears(old ? 0 : 4000); vanishes(old * 1500); }")
    before = rerun(tmp_path, "old")
    heapdex("merge", before, before, before, "-o", before)
    page = show(before, after, "--max-growth", 1, command="diff", status=1)
    scale = page.each("#legend .chip", "getComputedStyle(it).backgroundColor")
    colours = page.each(".box", "getComputedStyle(it).backgroundColor")
    assert len(set(scale)) == 7 and {scale[0], scale[3], scale[6]} <= set(colours) <= set(scale)
    assert {"grows", "appears", "main"} <= set(page.names(".box.grew"))
    assert sorted(page.names(".box.shrank")) == ["shrinks", "vanishes"]
    assert page.names(".box.same") == ["stays"]
    assert page.share_of_width("grows") == pytest.approx(10000 / 36500, 0.01)
    assert list(zip(page.column(1), page.column(3))) == [
        ("grows", "+8 kB"), ("appears", "+4 kB"), ("shrinks", "\u22123 kB"),
        ("vanishes", "\u22121.5 kB"), ("stays", "none")]
    for by, key in ("bytes", "bytes"), ("count", "count"), ("temporary", "temporary_count"):
        page.choose(key)
        for text in "s", "vanishes", "a.c:3":
            expected = report("diff", before, after, "--by", by, "--focus", text)["delta"]
            assert page.search(text) == expected
