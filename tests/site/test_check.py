import re


def test_reports_each_kind_of_fault_and_writes_nothing(site):
    faults = ["[a](/nowhere/)", "![b](Plot.svg)", "[c](b.md#methds)", "[d](#none)", "@fig-none", r"$\lamda$"]
    site.post("a", "\n\n".join([*faults, "[fine](b.md#methods) [fine](/archives) [fine](https://x.test/y)"]))
    site.post("b", "## methods")
    site.write("content/_posts/plot.svg", "<svg/>")
    said = site.run("check", status=1)
    assert re.findall(r"a\.md:(\d+): warning", said) == ["5", "7", "9", "11", "13", "15"]
    assert "Did you mean #methods?" in said
    assert not site.public.exists()
    site.post("a", image="missing.png")
    assert "a.md:4: warning: broken image" in site.run("check", status=1)
    site.build()
    assert "missing.png" not in site.read("")
    site.post("a")
    assert "0 problems" in site.run("check")


def test_reports_a_broken_template(site):
    site.post("a")
    site.write("theme/post.html", "\n{{ post.titel }}")
    assert "theme/post.html:2" in site.run("check", status=1)


def test_lists_the_urls_of_an_old_site_that_would_be_lost(site):
    site.post("kept")
    for path in (
        "index.html",
        "kept/index.html",
        "gone/index.html",
        "files/x.pdf",
        "css/old.css",
        ".git/HEAD",
    ):
        site.write(f"old/{path}", "")
    assert site.run("check", "--against", "old", status=1).split("lost:")[1].split() == [
        "/files/x.pdf",
        "/gone/",
    ]
