import os
import re

SPELLINGS = {
    "2020-3-4": "2020-03-04T00:00:00",
    "2020/3/4": "2020-03-04T00:00:00",
    "2020.03.04": "2020-03-04T00:00:00",
    '"2020-03-04"': "2020-03-04T00:00:00",
    "20200304": "2020-03-04T00:00:00",
    "2020年3月4日": "2020-03-04T00:00:00",
    "2020年3月4日 下午5点06分": "2020-03-04T17:06:00",
    "March 4, 2020": "2020-03-04T00:00:00",
    "4 Mar 2020 17:00": "2020-03-04T17:00:00",
    "25/03/2020": "2020-03-25T00:00:00",
    "2020-03-04 5:6:7": "2020-03-04T05:06:07",
    "2020-03-04 5:06 PM": "2020-03-04T17:06:00",
    "2020-03-04 12:06 am": "2020-03-04T00:06:00",
    "2020-03-04-05:06:07": "2020-03-04T05:06:07",
    "2020-03-04 05：06": "2020-03-04T05:06:00",
    "2022-010-10 14:13:15": "2022-10-10T14:13:15",
    "2020-03-04T23:06:07.123Z": "2020-03-04T23:06:07+00:00",
    "2020-03-04 01:06:07 -0500": "2020-03-04T01:06:07-05:00",
    "Wed, 4 Mar 2020 01:06:07 GMT+8": "2020-03-04T01:06:07+08:00",
}
ROLLED_OVER = {
    "2018-11-31 21:30:32": "2018-12-01T21:30:32",
    "2020-13-04 10:00:00": "2021-01-04T10:00:00",
    "2020-03-04 25:00:00": "2020-03-05T01:00:00",
}


def test_spellings(site):
    site.configure(timezone="asia/tokyo")
    site.write("theme/post.html", "{{ post.date.isoformat() }}")
    dates = SPELLINGS | ROLLED_OVER
    for number, typed in enumerate(dates):
        site.post(f"p{number}", date=typed)
    said = site.build()
    read = {typed: site.read(f"p{number}/").removesuffix("+09:00") for number, typed in enumerate(dates)}
    assert read == dates
    assert re.findall(r"md:3: warning: `(.*)` does not exist", said) == list(ROLLED_OVER)


def test_what_is_no_date_or_either_of_two_stops_the_build(site):
    for name, typed in {"a": "2020", "b": "March 2020", "c": "today", "d": "03/04/2020", "e": None}.items():
        site.post(name, date=typed)
    said = site.build(status=1)
    assert re.findall(r"(\w)\.md:3: `.*` is not a date", said) == ["a", "b", "c"]
    assert "d.md:3: `03/04/2020` may have the month or the day first" in said
    assert "e.md:1: the post has no date" in said


def test_neither_the_machines_zone_nor_file_times_matter(site):
    site.configure(timezone="Asia/Tokyo", permalink=":year/:month/:day/:title/")
    site.post("night", date="2026-03-01 00:20")
    named = site.post("2019-01-02-named", date=None)
    site.build(env={"TZ": "UTC"})
    first = site.output()
    assert {"2026/03/01/night/index.html", "2019/01/02/2019-01-02-named/index.html"} <= first.keys()
    os.utime(named, (10**9, 10**9))
    site.run("clean")
    site.build(env={"TZ": "America/Los_Angeles"})
    assert site.output() == first


def test_a_post_appears_once_it_is_due(site):
    site.configure(timezone="Asia/Shanghai")
    site.post("launch", date="2026-03-01 08:00")
    said = site.build("--now", "2026-02-28T23:59Z")
    assert "content/_posts/launch.md (launch), due 2026-03-01 08:00 Asia/Shanghai" in said
    assert "launch/index.html" not in site.output()
    assert "due at 2026-03-01 08:00 Asia/Shanghai" in site.run("list", "--now", "2026-03-01 07:59")
    assert "Held back" not in site.build("--now", "2026-03-01T00:05Z")
    assert "launch/index.html" in site.output()
    site.build("--now", "soon", status=2)


def test_without_a_zone_the_machines_is_used(site):
    site.configure(timezone="")
    site.post("launch", date="2026-03-01 08:00")
    assert "Held back" not in site.build("--now", "2026-03-01T00:05Z", env={"TZ": "Asia/Shanghai"})
    assert "due 2026-03-01 08:00 UTC" in site.build("--now", "2026-03-01T00:05Z", env={"TZ": "UTC"})
