"""The page of counters and samples, in headless Chromium."""

import random

import pytest
from function_profiles import (PARSE, SAMPLES, SHOP, SHOP_TOTAL, counters, llvm_similarity,
                               random_samples, write)

pytestmark = pytest.mark.slow
pytest_plugins = ["browsing"]


def test_counters_are_drawn_by_namespace_and_class(show, tmp_path):
    page = show(counters(tmp_path / "shop.profdata", SHOP))
    widths = {path: width for path, width, _, _ in page.drawn()}
    assert widths[("app",)] == pytest.approx(945100 / SHOP_TOTAL, abs=1e-5)
    assert widths["app", "app::Parser", "app::Parser::parse"] == pytest.approx(
        900100 / SHOP_TOTAL, abs=1e-5)
    assert page.names(".box.partly-hot") == ["all"] and page.names(".box.warm") == ["util.c",
                                                                                    "helper"]
    assert page.column(1) == ["app::Parser::parse", "app::render<>", "helper", "rare"]
    assert page.search("app::") == 945100
    page.choose("entries")
    assert page.amount() == 5100
    assert page.share_of_width("helper") == pytest.approx(2000 / 7101, abs=0.01)


def test_a_row_of_samples_adds_up_every_place_where_it_is_inlined(show, tmp_path):
    page = show(write(tmp_path / "shop.prof", SAMPLES))
    page.row("helper").click()
    assert page.amount() == 3000 and page.names(".box.match") == ["helper", "helper"]
    assert page.search("parse") == 8000


def test_every_box_of_random_samples_has_its_width(show, tmp_path):
    text, stacks = random_samples(random.Random(1))
    drawn = list(show(write(tmp_path / "random.prof", text)).drawn())
    assert len(drawn) > 30
    for path, width, _, _ in drawn:
        inside = sum(count for stack, count in stacks.items() if stack[:len(path)] == path)
        assert width == pytest.approx(inside / sum(stacks.values()), abs=1e-5)


def test_a_comparison_is_of_shares(show, tmp_path):
    before = counters(tmp_path / "before.profdata",
                      {(PARSE, 1): [50], ("same", 2): [30], ("up", 3): [20]})
    after = counters(tmp_path / "after.profdata",
                     {(PARSE, 1): [70], ("same", 2): [210], ("up", 3): [420]})
    page = show(before, after, command="diff")
    assert page.names(".box.grew") == ["up"] and page.names(".box.same") == ["all", "same"]
    assert "app::Parser::parse" in page.names(".box.shrank")
    assert f"{100 * llvm_similarity(before, after):.1f}%" in page.find("#totals").text


def test_a_name_is_not_markup(show, tmp_path):
    name = "</script><img src=x>"
    page = show(counters(tmp_path / "odd.profdata", {(name, 1): [5]}))
    assert page.column(1) == [name] and page.each("img", "1") == []
