"""Mermaid, Plotly and giscus load only where they are wanted. Stand-ins answer for them."""

import re

from playwright.sync_api import expect

MERMAID = """
let theme;
window.mermaid = {
  initialize: (settings) => (theme = settings.theme),
  render: async (id, source) => ({ svg: `<svg><text y="20">${theme}: ${source}</text></svg>` }),
};"""
PLOTLY = "window.Plotly = { newPlot: (...chart) => (document.title = JSON.stringify(chart)) }"
GISCUS = """
window.settings = { ...document.currentScript.dataset };
document.querySelector(".giscus").innerHTML = '<iframe class="giscus-frame" src="https://giscus.app/widget">'"""
WIDGET = """<body><script>
onmessage = ({ data }) => (document.body.textContent = data.giscus.setConfig.theme);
</script>"""


def test_only_pages_that_ask_name_another_host(sample):
    naming = re.compile(rb"jsdelivr|plot\.ly|giscus")
    pages = {path for path, data in sample.output().items() if path.endswith(".html") and naming.search(data)}
    assert pages == {"diagram/index.html", "cells/index.html", "discussed/index.html"}


def test_a_diagram_is_drawn_again_in_the_new_scheme(sample, visit):
    page = visit(sample.url + "diagram/", stand_ins={"mermaid.min.js": MERMAID})
    expect(page.locator(".mermaid svg")).to_have_text("neutral: graph LR; a --> b")
    page.locator(".toggle-scheme").click()
    expect(page.locator(".mermaid svg")).to_have_text("dark: graph LR; a --> b")
    page.locator(".mermaid").evaluate("diagram => diagram.textContent = 'edited'")
    page.evaluate("document.dispatchEvent(new Event('mlblog:update'))")
    expect(page.locator(".mermaid svg")).to_have_text("dark: edited")
    assert len(page.outside) == 1 and page.errors == []


def test_a_chart_waits_for_plotly_and_the_text_does_not(sample, visit):
    page, held = visit(sample.url + "about/"), []
    page.route("https://cdn.plot.ly/*", lambda route: held.append(route))
    with page.expect_request("https://cdn.plot.ly/*"):
        page.goto(sample.url + "cells/", wait_until="domcontentloaded")
    expect(page.locator(".site-footer")).to_be_visible()
    held[0].fulfill(body=PLOTLY, content_type="text/javascript")
    expect(page).to_have_title('["here",[1]]')
    assert page.errors == []


def test_comments_get_their_settings_and_follow_the_scheme(sample, visit):
    page = visit(
        sample.url + "discussed/", stand_ins={"client.js": GISCUS, "widget": WIDGET}, color_scheme="dark"
    )
    widget = page.frame_locator(".giscus-frame").locator("body")
    expect(widget).to_have_text("dark")
    wanted = {"repo": "me/notes", "repoId": "R_1", "mapping": "pathname", "theme": "dark", "lang": "en"}
    assert wanted.items() <= page.evaluate("settings").items()
    page.locator(".toggle-scheme").click()
    expect(widget).to_have_text("light")
    assert page.errors == []
