"""Large photos get sizes that fit, and other pictures are left alone."""

import io
import re

import numpy as np
import pytest
from browsers import served
from harness import Site
from PIL import Image, ImageDraw
from turbohtml import parse


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def scene(width, height, seed=0):
    """Shapes and grain, with a red top left corner."""
    random = np.random.default_rng(seed)
    shapes = Image.fromarray(random.integers(0, 255, (height // 40, width // 40, 3), dtype=np.uint8))
    pixels = np.asarray(shapes.resize((width, height))) + random.integers(
        -14, 14, (height, width, 1), dtype=np.int16
    )
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    image.paste("red", (0, 0, width // 5, height // 5))
    return image


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("photos"))
    turned = Image.Exif()
    turned[0x112] = 6
    screenshot = Image.new("RGB", (2400, 1600), "white")
    for line in range(80):
        text = " ".join(map(str, np.random.default_rng(line).integers(0, 10**9, 40)))
        ImageDraw.Draw(screenshot).text((5, line * 12), text, "black")
    files = {
        "phone.JPG": saved(scene(4000, 3000), "JPEG", quality=89, exif=turned),
        "scan.png": saved(scene(1200, 500), "PNG"),
        "small.jpg": saved(scene(900, 700), "JPEG", quality=99),
        "screen.png": saved(screenshot, "PNG"),
        "screen.jpg": saved(screenshot, "JPEG", quality=90),
        "moving.webp": saved(
            scene(1100, 400), "WEBP", quality=99, save_all=True, append_images=[scene(1100, 400, 1)]
        ),
        "cut.jpg": saved(scene(1600, 1200), "JPEG", quality=99)[:400_000],
    }
    assert len(files["phone.JPG"]) > 4e6 and min(map(len, files.values())) > 200_000
    for name, data in files.items():
        site.write(f"content/_posts/a/{name}", data)
    site.write("content/_posts/a/linked.png", files["scan.png"])
    site.body = "\n\n".join(f"![{name}]({name})" for name in files) + "\n\n[download](linked.png)"
    site.post("a", site.body, photos="[scan.png]")
    site.build("--strict")
    return site


def test_only_large_still_photos_get_sizes(album):
    images = parse(album.read("a/")).select(".prose img[srcset]")
    assert [image.attr("src") for image in images] == ["/a/scan.png", "/a/phone.JPG", "/a/scan.png"]
    assert re.findall(r"(\d+)w\b", images[2].attr("srcset")) == ["480", "720", "1080", "1200"]
    assert len([path for path in album.output() if re.search(r"-\d+-\w+\.webp", path)]) == 8
    assert (album.public / "a/phone.JPG").stat().st_size > 4e6
    assert "phone-480" in parse(album.read("")).select_one(".thumbnail img").attr("srcset")


def test_a_photo_is_upright(album):
    (file,) = album.public.glob("a/phone-720-*.webp")
    with Image.open(file) as image:
        red, green, _ = image.getpixel((710, 10))
        assert image.size == (720, 960) and red > 240 and green < 20 and not image.getexif()
    assert 'width="3000" height="4000"' in album.read("a/")


def test_a_phone_gets_under_a_tenth_of_the_bytes(album, browser):
    phone = {"viewport": {"width": 430, "height": 900}, "device_scale_factor": 3}
    with served(album.public) as url, browser.new_context(**phone) as context:
        page = context.new_page()
        page.goto(f"{url}a/")
        fetched = page.wait_for_function("document.querySelector('[alt^=phone]').currentSrc").json_value()
    assert "phone-1080" in fetched and (album.public / fetched.removeprefix(url)).stat().st_size < 400_000


def test_an_edit_to_the_post_makes_no_size_again(album):
    before = {file: file.stat().st_mtime_ns for file in album.public.glob("a/*.webp")}
    album.post("a", f"New words.\n\n{album.body}", photos="[scan.png]")
    album.build()
    assert {file: file.stat().st_mtime_ns for file in album.public.glob("a/*.webp")} == before


def test_a_photo_in_a_wide_block_gets_a_wider_size(site):
    site.write("content/_posts/a/view.jpg", saved(scene(2400, 400), "JPEG", quality=95))
    site.post("a", "::: {.column-page}\n![](view.jpg)\n:::")
    site.build("--strict")
    srcset = parse(site.read("a/")).select_one(".prose img").attr("srcset")
    assert re.findall(r"(\d+)w\b", srcset) == ["480", "720", "1080", "1440", "2160"]
    assert Image.open(site.public / srcset.split()[-2].lstrip("/")).size == (2160, 360)


@pytest.mark.parametrize("head", ["image: me.jpg\nabout: jolla", "about: {template: solana, image: me.jpg}"])
def test_a_portrait_gets_only_small_sizes_and_its_page_uses_them(site, head):
    site.write("content/me.jpg", saved(scene(1600, 800), "JPEG", quality=95))
    site.write("content/about.md", f"---\ntitle: About\n{head}\n---\nText")
    site.build("--strict")
    srcset = parse(site.read("about.html")).select_one(".about img").attr("srcset")
    assert re.findall(r"(\d+)w\b", srcset) == ["480", "720"]
    assert len([path for path in site.output() if path.endswith(".webp")]) == 2
