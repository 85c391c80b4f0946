"""Every way by which a picture gets published takes its location out."""

import io
import json
import re
from base64 import b64decode, b64encode

from harness import Preview
from PIL import Image

PLACE = b"Reykjavik"


def photo():
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x112], exif[0x8825] = 6, {18: PLACE.decode()}
    Image.new("RGB", (8, 4), "teal").save(file, "JPEG", exif=exif)
    return file.getvalue()


def pictures(data):
    if data.startswith(b"\xff\xd8"):
        return [data]
    return [b64decode(digits + b"==") for digits in re.findall(rb"/9j/[A-Za-z0-9+/]+", data)]


def test_no_published_picture_has_a_location(site, tmp_path):
    digits = b64encode(photo()).decode()
    address = f"data:image/jpeg;base64,{digits}"
    for path in ("content/a.jpg", "content/renamed.dat", "content/_posts/shown/b.jpg", "theme/static/c.jpg"):
        site.write(path, photo())
    site.write("content/drawing.svg", f'<svg><image href="{address}"/></svg>')
    site.post("shown", "![b](b.jpg)\n\n```{python}\nfrom IPython.display import Image\nImage('b.jpg')\n```")
    site.post("inline", f'<img alt="" src="{address}">')
    cell = {
        "cell_type": "markdown",
        "source": "![p](attachment:p)",
        "attachments": {"p": {"image/jpeg": digits}},
    }
    notebook = {"cells": [cell], "metadata": {"title": "Book", "date": "2020-01-02"}}
    site.write("content/_posts/book.ipynb", json.dumps(notebook))

    site.run("deploy", "--export", tmp_path / "exported")
    for site.public in (site.public, tmp_path / "exported"):  # noqa: B020
        found = {path: pictures(data) for path, data in site.output().items() if pictures(data)}
        assert {"a.jpg", "renamed.dat", "drawing.svg", "shown/b.jpg", "inline/index.html"} <= found.keys()
        assert len([path for path in found if path.endswith((".jpg", ".jpeg"))]) == 5
        for path, data in ((path, data) for path in found for data in found[path]):  # noqa: B020
            assert PLACE not in data and Image.open(io.BytesIO(data)).getexif() == {0x112: 6}, path
    assert (site.root / "content/a.jpg").read_bytes() == photo()
    assert "0 files written" in site.build()
    with Preview(site.root) as preview:
        preview.wait_for("/inline/", "base64")
        assert "JFIF" in (served := preview.get("/a.jpg").text) and PLACE.decode() not in served


def test_a_picture_deep_in_a_large_text_is_found_across_the_parts_that_are_read(site):
    starts = range(262 + 2**20 - 5, 262 + 2**20 + 1)
    for start in starts:
        site.write(f"content/{start}.json", b" " * start + b'"' + b64encode(photo()) + b'"')
    site.post("a")
    site.build()
    found = [picture for start in starts for picture in pictures(site.output()[f"{start}.json"])]
    assert len(found) == len(starts) and not any(PLACE in picture for picture in found)


def test_a_damaged_picture_that_may_hold_a_location_stops_the_build(site):
    site.write("content/a.jpg", photo().replace(b"\xff\xe1", b"\0\0", 1))
    assert "content/a.jpg:1: this picture or video is damaged" in site.build(status=1)
    assert not site.public.exists()
