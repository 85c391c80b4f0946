import pytest
from playwright.sync_api import expect


@pytest.fixture
def page(sample, visit):
    page = visit(sample.url + "404.html")
    page.locator("main").get_by_role("button", name="Search").click()
    return page


def ask(page, query, status):
    page.get_by_role("combobox").fill(query)
    expect(page.get_by_role("status")).to_have_text(status)
    return page.locator("[role=option] strong").all_inner_texts()


def test_a_chinese_word_is_found_inside_a_sentence(page):
    assert ask(page, "卷积", "1 result") == ["图像"]
    assert "我们用<mark>卷积</mark>神经网络" in page.get_by_role("option").inner_html()


def test_titles_come_before_tags_and_tags_before_text(page, sample):
    assert ask(page, "NEEDLE", "3 results") == ["needle", "tagged", sample.awkward]


def test_every_word_must_match_and_none_is_a_pattern(page):
    assert ask(page, "hand needle", "1 result") == ["tagged"]
    assert ask(page, "needle 卷积", "Nothing found") == []
    assert ask(page, "n.*e (", "Nothing found") == []
    assert ask(page, "  ", "") == []


def test_marks_stay_in_place_after_letters_that_grow_when_lowered(page):
    ask(page, "marker mark", "1 result")
    assert "".join(page.locator("[role=option] mark").all_inner_texts()) == "marker"


def test_enter_belongs_to_the_input_method_while_it_composes(page):
    ask(page, "needle", "3 results")
    press = "(input, isComposing) => input.dispatchEvent(new KeyboardEvent('keydown', "
    press += "{key: 'Enter', isComposing, bubbles: true, cancelable: true}))"
    assert page.get_by_role("combobox").evaluate(press, True)
    assert not page.get_by_role("combobox").evaluate(press, False)


def test_an_index_that_failed_to_load_is_tried_again(sample, visit):
    page = visit(sample.url + "about/")
    page.route("**/search/0.json", lambda route: route.fulfill(status=503))
    page.keyboard.press("/")
    expect(page.get_by_role("status")).to_contain_text("did not load")
    page.unroute("**/search/0.json")
    assert ask(page, "卷积", "1 result") == ["图像"]
