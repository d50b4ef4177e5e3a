"""Photos as people have them give the head that the clean photo gives."""

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base

import lifemask
from lifemask.perception.photo import load_photo


def exif_with(orientation=1, **tags):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    exif.get_ifd(IFD.Exif).update({Base[name]: value for name, value in tags.items()})
    return exif


def on_canvas(picture, size, corner):
    canvas = Image.new("RGB", size, (120, 130, 140))
    canvas.paste(picture, corner)
    return canvas


def cut_out(picture):
    alpha = np.zeros((picture.height, picture.width), np.uint8)
    cv2.circle(alpha, (226, 150), 190, 255, cv2.FILLED)
    return Image.fromarray(np.dstack([np.array(picture) * (alpha[..., None] > 0), alpha]))


def deep(picture):
    return np.array(picture).astype(np.uint16) * 257


VARIANTS = {
    "a.png": lambda p, path: p.save(path),
    "a.webp": lambda p, path: p.save(path, quality=90),
    "a.tiff": lambda p, path: p.save(path, compression="tiff_lzw"),
    "a.HEIC": lambda p, path: p.save(path, quality=80),
    "a.avif": lambda p, path: p.save(path),
    "Åsa 写真 (1).JPG": lambda p, path: p.save(path, quality=90, progressive=True),
    "really a png.jpg": lambda p, path: p.save(path, "PNG"),
    "tagged.jpg": lambda p, path: p.rotate(90, expand=True).save(path, quality=95, exif=exif_with(6)),
    "tagged.tif": lambda p, path: p.rotate(270, expand=True).save(path, exif=exif_with(8)),
    "tagged.heic": lambda p, path: p.rotate(90, expand=True).save(path, quality=90, exif=exif_with(6).tobytes()),
    "sideways.png": lambda p, path: p.rotate(90, expand=True).save(path),
    "other way.png": lambda p, path: p.rotate(270, expand=True).save(path),
    "upside down.png": lambda p, path: p.rotate(180).save(path),
    "grey.png": lambda p, path: p.convert("L").save(path),
    "palette.png": lambda p, path: p.quantize(256).save(path),
    "alpha.png": lambda p, path: cut_out(p).save(path),
    "cmyk.jpg": lambda p, path: p.convert("CMYK").save(path, quality=95),
    "deep.png": lambda p, path: cv2.imwrite(str(path), deep(p)[..., ::-1]),
    "deep.tif": lambda p, path: cv2.imwrite(str(path), deep(p)[..., ::-1]),
    "deep grey.png": lambda p, path: cv2.imwrite(str(path), deep(p.convert("L"))),
    "fills the frame.png": lambda p, path: p.crop((168, 58, 282, 186)).resize((912, 1024), Image.BICUBIC).save(path),
    "48 megapixels.jpg": lambda p, path: on_canvas(p, (8000, 6000), (5203, 1301)).save(path, quality=95),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_gives_the_same_head(name, portrait, head, face_gap, tmp_path):
    VARIANTS[name](portrait, tmp_path / name)
    result = lifemask.reconstruct(tmp_path / name)
    assert face_gap(result, head) < 1
    assert result.warnings == []


def test_a_colour_profile_is_applied(portrait, tmp_path):
    # With its red and blue primaries exchanged, sRGB's profile describes BGR pixels.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    Image.fromarray(np.array(portrait)[..., ::-1]).save(tmp_path / "a.png", icc_profile=swapped)
    assert np.abs(load_photo(tmp_path / "a.png").pixels - np.array(portrait, int)).max() <= 2


def test_a_small_photo_gives_the_same_face_and_still_shows_a_bystander(portrait):
    close_up = portrait.crop((105, 0, 345, 240))
    small, large = (lifemask.reconstruct(np.array(close_up.resize((side, side))), method="fast") for side in (240, 480))
    assert np.linalg.norm(small.views[0].landmarks - large.views[0].landmarks / 2, axis=1).mean() < 1.5
    pair = on_canvas(close_up.resize((200, 200)), (390, 390), (0, 0))
    pair.paste(close_up.resize((90, 90)), (280, 280))
    assert "2 faces" in lifemask.reconstruct(np.array(pair), method="fast").warnings[0]


def test_a_group_gives_the_largest_face_and_offers_the_others(portrait, head, face_gap):
    group = on_canvas(portrait, (1000, 512), (488, 0))
    group.paste(portrait.resize((380, 380)), (0, 60))
    largest, other = (lifemask.reconstruct(np.array(group), face=face) for face in (0, 1))
    assert face_gap(largest, head) < 1
    assert "2 faces" in largest.warnings[0]
    assert other.views[0].landmarks[:, 0].max() < 380 < largest.views[0].landmarks[:, 0].min()
    with pytest.raises(lifemask.NoFaceError, match="no face 2: 2 found"):
        lifemask.reconstruct(np.array(group), face=2)


def test_the_stated_lens_is_used_unless_the_picture_was_cropped(portrait, tmp_path):
    exif = exif_with(FocalLengthIn35mmFilm=50, ExifImageWidth=512, ExifImageHeight=512)
    portrait.save(tmp_path / "whole.jpg", exif=exif)
    portrait.crop((0, 0, 400, 300)).save(tmp_path / "cropped.jpg", exif=exif)
    camera = lifemask.reconstruct(tmp_path / "whole.jpg").views[0].camera
    assert camera.focal_length == pytest.approx(50 * 512 / np.hypot(36, 24) * np.sqrt(2), rel=0.03)
    assert load_photo(tmp_path / "cropped.jpg").lens is None


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "BMP"])
@pytest.mark.parametrize("share", [0.001, 0.6])
def test_a_cut_off_file_is_refused(kind, share, portrait, tmp_path):
    portrait.save(whole := io.BytesIO(), kind)
    (tmp_path / "cut").write_bytes(whole.getvalue()[: int(share * whole.tell())])
    with pytest.raises(lifemask.PhotoError, match="cut off"):
        lifemask.reconstruct(tmp_path / "cut")


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(side, tmp_path):
    Image.new("L", (1, 1)).save(small := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small.getvalue()[24:29]
    png = small.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + small.getvalue()[33:]
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(lifemask.PhotoError, match="limit of 160 megapixels"):
        lifemask.reconstruct(tmp_path / "huge.png")


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (300, 300), (900, 1200)])
def test_no_face_is_found_in_noise_or_a_blank(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for picture in (
        noise,
        np.zeros_like(noise),
        cv2.equalizeHist(cv2.blur(noise, (25, 25))[..., 0])[..., None].repeat(3, 2),
    ):
        with pytest.raises(lifemask.NoFaceError):
            lifemask.reconstruct(picture)


def test_no_face_is_found_in_the_rest_of_the_sample(portrait):
    with pytest.raises(lifemask.NoFaceError):
        lifemask.reconstruct(np.array(portrait)[230:])
