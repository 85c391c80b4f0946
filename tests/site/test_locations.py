"""No published picture or video says where it was made. exiftool plants the locations, and looks for them."""

import io
import json
import random
import shutil
import struct
import subprocess
import tarfile
import zipfile
import zlib
from base64 import a85encode, b64decode, b64encode, encodebytes
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from mlblog.site.locations import DamagedPictureError, may_hold_location, without_location

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")

PLACE = b"Reykjavik"
PLANTED = [
    *(
        "-GPSLatitude=64.123457",
        "-GPSLongitude=21.9",
        "-GPSAreaInformation=Reykjavik",
        "-GPSMapDatum=Reykjavik",
    ),
    *("-XMP:GPSLatitude=64.123457", "-XMP:City=Reykjavik", "-XMP:LocationShownCity=Reykjavik"),
    *("-IPTC:City=Reykjavik", "-IPTC:Sub-location=Reykjavik", "-IPTC:By-line=Ada", "-XMP:Rights=Ada"),
]
FORMATS = ("jpg", "png", "webp", "avif", "tif", "gif", "jp2")
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def picture(extension, seed=0, **options):
    image = Image.frombytes("RGB", (24, 16), random.Random(seed).randbytes(24 * 16 * 3))
    file = io.BytesIO()
    image.save(file, Image.registered_extensions()[f".{extension}"], **options)
    return file.getvalue()


def phone_exif(endian="<", located=True):
    exif = Image.Exif()
    exif.endian = endian
    exif[0x112], exif[0x13B] = 6, "Ada"
    if located:
        exif[0x8825] = {1: "N", 2: (64.0, 7.0, 24.0), 18: PLACE.decode()}
        exif[0x8769] = {0x927C: b"maker's note: " + PLACE, 0x9003: "2020:01:02 03:04:05"}
    return exif.tobytes()


def photo(**options):
    return picture("jpg", exif=phone_exif(), **options)


def with_segments(jpeg, *segments):
    return b"".join([jpeg[:2], *(struct.pack(">BBH", 255, m, len(b) + 2) + b for m, b in segments), jpeg[2:]])


def box(kind, *parts):
    return (8 + sum(map(len, parts))).to_bytes(4) + kind + b"".join(parts)


def packet(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmlns:geo="urn:geo"'
        f' xmlns:GImage="http://ns.google.com/photos/1.0/image/" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def shown(data):
    """All that decides how a picture looks."""
    image = Image.open(io.BytesIO(data))
    orientation, frames = image.getexif().get(0x112), []
    for index in range(getattr(image, "n_frames", 1)):
        image.seek(index)
        frames.append(image.convert("RGBA").tobytes())
    return frames, image.size, image.info.get("icc_profile"), orientation


def tags(folder, files):
    """By file, as exiftool reads them."""
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    command = ["exiftool", "-json", "-all", "-a", "-G1", "-ee", "-u", "--File:all", "--System:all", *files]
    return {each.pop("SourceFile"): each for each in json.loads(subprocess.check_output(command, cwd=folder))}


def is_located(found):
    return "Reykjavik" in str(found) or any("GPS" in key for key in found)


@pytest.fixture(scope="module")
def located(tmp_path_factory):
    folder = tmp_path_factory.mktemp("located")
    for extension in FORMATS:
        data = picture(extension, exif=phone_exif(located=False), icc_profile=PROFILE)
        (folder / f"tagged.{extension}").write_bytes(data)
    subprocess.run(["exiftool", "-q", "-m", "-overwrite_original", *PLANTED, folder], check=True)
    files = {file.name: file.read_bytes() for file in folder.iterdir()}

    extended = packet(f'GImage:Data="{b64encode(photo()).decode()}" photoshop:City="Reykjavik"')
    middle, digest = extended.index(PLACE) + 4, b"A" * 32
    more = b"http://ns.adobe.com/xmp/extension/\0" + digest + len(extended).to_bytes(4)
    note = f'xmlns:xmpNote="http://ns.adobe.com/xmp/note/" xmpNote:HasExtendedXMP="{digest.decode()}"'
    files["extended.jpg"] = with_segments(
        picture("jpg"),
        (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet(note)),
        (0xE1, more + middle.to_bytes(4) + extended[middle:]),
        (0xE1, more + bytes(4) + extended[:middle]),
    )
    files["motion.jpg"] = photo(progressive=True) + video()
    files["big-endian.jpg"] = with_segments(picture("jpg", exif=phone_exif(">")), (0xE6, b"Vendor\0" + PLACE))
    second = Image.open(io.BytesIO(picture("png", 1)))
    files["two-pictures.jpg"] = picture("mpo", save_all=True, append_images=[second], exif=phone_exif())
    thumbnail = photo()
    directories = struct.pack(
        "<HIH" + "HHII" * 2 + "I", 0, 14, 2, 0x201, 4, 1, 44, 0x202, 4, 1, len(thumbnail), 0
    )
    files["thumbnail.jpg"] = picture("jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + directories + thumbnail + PLACE)
    text = PngImagePlugin.PngInfo()
    text.add_text("exif:GPSMapDatum", "Reykjavik")
    text.add_text("Raw profile type exif", f"\nexif\n{len(phone_exif()):8}\n{phone_exif().hex()}\n", zip=True)
    text.add_itxt("XML:com.adobe.xmp", packet('photoshop:City="Reykjavik"').decode(), zip=True)
    files["text.png"] = picture("png", pnginfo=text) + photo()
    files["big.tif"] = picture("tif", big_tiff=True, tiffinfo={700: packet('photoshop:City="Reykjavik"')})
    files["animated.webp"] = picture("webp", save_all=True, append_images=[second], exif=phone_exif())
    return files


def video(route=b"route through " + PLACE):
    """The boxes in which Android, iOS and action cameras write a position, around frames that must stay."""
    start = box(b"ftyp", b"isom\0\0\0\0isom") + box(b"mdat", b"FRAMES", route, b"FRAMES")
    table = [
        box(b"stsd", struct.pack(">II", 0, 1), box(b"gpmd", bytes(8))),
        box(b"stsz", struct.pack(">5I", 0, 0, 2, 4, len(route) - 4)),
        box(b"stsc", struct.pack(">5I", 0, 1, 1, 2, 1)),
        box(b"stco", struct.pack(">3I", 0, 1, start.index(route))),
    ]
    track = box(b"mdia", box(b"hdlr", bytes(8), b"meta", bytes(13)), box(b"minf", box(b"stbl", *table)))
    keys = [box(b"mdta", b"com.apple.quicktime." + key) for key in (b"author", b"location.name")]
    values = [box(n.to_bytes(4), box(b"data", b"\0\0\0\1\0\0\0\0", v)) for n, v in ((1, b"Ada"), (2, PLACE))]
    meta = [
        box(b"hdlr", bytes(8), b"mdta", bytes(13)),
        box(b"keys", (2).to_bytes(8), *keys),
        box(b"ilst", *values),
    ]
    user_data = box(b"udta", box(b"\xa9xyz", b"\0\x12\x15\xc7+64.1234-021.9000/"), box(b"smta", PLACE))
    return start + box(b"moov", box(b"trak", track), user_data, box(b"meta", *meta))


def test_pictures_lose_their_location_and_look_the_same(located, tmp_path):
    cleaned = {name: without_location(data) for name, data in located.items()}
    before, after = tags(tmp_path / "before", located), tags(tmp_path / "after", cleaned)
    for name, data in cleaned.items():
        assert may_hold_location(io.BytesIO(located[name]))
        assert is_located(before[name]) or name == "thumbnail.jpg", name
        assert not is_located(after[name]) and PLACE not in data, name
        assert shown(data) == shown(located[name]), name
        assert "ExifTool:Warning" in before[name] or "ExifTool:Warning" not in after[name], name
        assert [key for key in before[name] if before[name][key] == "Ada"] == [
            key for key in after[name] if after[name][key] == "Ada"
        ], name
        assert without_location(data) == data, name
    inner = cleaned["extended.jpg"].split(b'GImage:Data="')[1].split(b'"')[0]
    assert PLACE not in b64decode(inner) and shown(b64decode(inner)) == shown(photo())


def test_files_without_a_location_keep_every_byte():
    files = [picture(extension, exif=phone_exif(located=False), icc_profile=PROFILE) for extension in FORMATS]
    files += [photo()[:3] + b"no picture", b"\x89PNG\r\n\x1a\n...", b"city,lat\nReykjavik,64\n", b"", b"\0\1"]
    files += [b"<code>data:image/jpeg;base64,/9j/4AAQSkZJRgABA...</code>", b'<svg><text x:city="a"/></svg>']
    plot = PngImagePlugin.PngInfo()
    plot.add_text("Software", "Matplotlib, of some version or other")
    files.append(b"'%b...'" % b64encode(picture("png", pnginfo=plot))[:80])
    files.append(b"at = text.indexOf('<x:xmpmeta'); while (at<state.length) at++; end = '</x:xmpmeta>'")
    assert [without_location(data) for data in files] == files


def test_videos_and_jpeg_xl(tmp_path):
    def element(kind, *parts):
        return bytes.fromhex(kind) + bytes([0x80 + sum(map(len, parts))]) + b"".join(parts)

    simple_tags = [
        element("67c8", element("45a3", name), element("4487", value))
        for name, value in ((b"LOCATION-eng", PLACE), (b"ARTIST", b"Ada"))
    ]
    segment = element(
        "18538067", element("1254c367", element("7373", *simple_tags)), element("ec", b"FRAMES")
    )
    jpeg_xl = [box(b"JXL ", b"\r\n\x87\n"), box(b"ftyp", b"jxl \0\0\0\0jxl "), box(b"brob", b"xml ", PLACE)]
    jpeg_xl += [box(b"Exif", bytes(4), phone_exif()[6:]), box(b"jxlc", b"\xff\x0aFRAMES")]
    files = {"a.mp4": video(), "a.webm": element("1a45dfa3", element("4282", b"webm")) + segment}
    files["a.jxl"] = b"".join(jpeg_xl)
    cleaned = {name: without_location(data) for name, data in files.items()}
    before, after = tags(tmp_path / "before", files), tags(tmp_path / "after", cleaned)
    for name, data in cleaned.items():
        assert is_located(before[name]) and not is_located(after[name]) and PLACE not in data, name
        assert len(data) == len(files[name]) and data.count(b"FRAMES") == files[name].count(b"FRAMES")
        assert "Ada" in after[name].values(), name


@pytest.mark.parametrize(
    ("form", "spell"),
    [
        ('<img srcset="data:image/png;base64,%s 2x">', b64encode),
        ("a { background: url(data:;base64,%s) }", lambda data: b64encode(data).replace(b"/", b"%2F")),
        ('<svg><image href="data:image/jpeg;base64,\n%s"/></svg>', encodebytes),
        (
            '<svg><image href="data:image/jpeg;base64,%s"/></svg>',
            lambda d: b"&#10;".join(encodebytes(d).split()),
        ),
        ('{"source": "data:image\\u002fjpeg;base64,%s"}', lambda d: b64encode(d).replace(b"/", b"\\u002f")),
        ('{"image/jpeg": "%s"}', lambda data: b"\\n".join(encodebytes(data).split())),
        ('{"image/jpeg": ["%s"]}', lambda data: b'\\n",\n  "'.join(encodebytes(data).split())),
    ],
)
def test_pictures_inside_text(form, spell):
    for seed in range(3):
        data = photo(seed=seed)
        expected = form.encode() % b64encode(without_location(data))
        assert without_location(form.encode() % spell(data).strip()) == expected


def test_the_metadata_of_an_svg():
    kept = b'<svg><metadata><dc:title>Map</dc:title>%s</metadata><text id="city">Oslo</text></svg>'
    place = b"<geo:lat>64.1</geo:lat><dc:coverage a='>'/>"
    assert without_location(kept % place) == kept % (b" " * len(place))


def test_a_damaged_picture_is_cleaned_or_refused(located):
    lost = photo().replace(b"\xff\xe1", b"\0\0", 1)
    with pytest.raises(DamagedPictureError):
        without_location(lost)
    chance = random.Random(13)
    for name, data in sorted((located | {"a.mp4": video()}).items()):
        for _ in range(60):
            changed = bytearray(data)
            changed[chance.randrange(len(data))] = chance.choice([0, 1, 255, chance.randrange(256)])
            for damaged, was_cut in ((bytes(changed), False), (data[: chance.randrange(len(data))], True)):
                try:
                    cleaned = without_location(damaged)
                except DamagedPictureError:
                    continue
                # Nothing tells a route from the frames once a video's index, and so the video, is lost.
                assert not (was_cut and PLACE in cleaned.replace(b"through " + PLACE, b"")), name


def zip_of(files):
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return result.getvalue()


def tar_of(files, packing=""):
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode=f"w:{packing}") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return result.getvalue()


def unpacked(data):
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


@pytest.mark.parametrize("pack", [zip_of, *(partial(tar_of, packing=way) for way in ("", "gz", "bz2", "xz"))])
def test_pictures_inside_archives(pack):
    others = {"数据.csv": b"city\n" + PLACE, "empty": b"", "plain.png": picture("png")}
    assert without_location(plain := pack(others)) == plain
    data = pack({"a/photo": photo(), "inner.docx": zip_of({"word/media/1.jpeg": photo()}), **others})
    assert may_hold_location(io.BytesIO(data))
    files = unpacked(without_location(data))
    for cleaned in (files.pop("a/photo"), unpacked(files.pop("inner.docx"))["word/media/1.jpeg"]):
        assert PLACE not in cleaned and shown(cleaned) == shown(photo())
    assert files == others


def pdf_of(stream, filters=b"/DCTDecode"):
    image = b"/Subtype/Image/Width 24/Height 16/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter" + filters
    drawing = b"24 0 0 16 0 0 cm /I Do"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 24 16]/Resources<</XObject<</I 4 0 R>>>>/Contents 5 0 R>>",
        b"<<%b/Length %d>>\nstream\n%b\nendstream" % (image, len(stream), stream),
        b"<</Length %d>>\nstream\n%b\nendstream" % (len(drawing), drawing),
    ]
    file, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    return file + table + b"trailer<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(file)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler")
def test_photos_inside_a_pdf():
    before = pdf_of(photo() + b"a motion photo's video, made in " + PLACE)
    after = without_location(before)
    assert PLACE not in after and len(after) == len(before)
    drawn = [subprocess.run(["pdftoppm", "-"], input=each, capture_output=True) for each in (before, after)]
    assert drawn[0].stdout == drawn[1].stdout and len(set(drawn[1].stdout)) > 50 and not drawn[1].stderr
    for pack, name in ((zlib.compress, b"Flate"), (lambda data: a85encode(data) + b"~>", b"ASCII85")):
        filters = b"[/%bDecode /DCTDecode]" % name
        assert without_location(plain := pdf_of(pack(picture("jpg")), filters)) == plain
        with pytest.raises(DamagedPictureError):
            without_location(pdf_of(pack(photo()), filters))


@given(st.sampled_from([zip_of, tar_of, partial(tar_of, packing="gz"), pdf_of]), st.data())
def test_a_damaged_archive_is_cleaned_or_refused(pack, data):
    file = bytearray(pack(photo()) if pack is pdf_of else pack({"a.jpg": photo(), "b": b"text"}))
    with suppress(DamagedPictureError):
        assert PLACE not in without_location(bytes(file[: data.draw(st.integers(0, min(len(file), 2500)))]))
    file[data.draw(st.integers(0, min(len(file), 2000) - 1))] = data.draw(st.integers(0, 255))
    with suppress(DamagedPictureError):  # and no other error
        without_location(bytes(file))
