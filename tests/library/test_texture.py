from dataclasses import replace

import cv2
import numpy as np
import pytest

import lifemask
from lifemask.avatar.atlas import atlas
from lifemask.avatar.materials import ROUGHNESS
from lifemask.avatar.texture.bake import bake_maps
from lifemask.avatar.texture.colour import to_linear, to_pixels
from lifemask.avatar.texture.filters import resized
from lifemask.avatar.texture.projection import project_photo
from lifemask.avatar.texture.zones import zones
from lifemask.cli import main
from lifemask.evaluation import texture
from lifemask.evaluation.colour_difference import ciede2000, to_lab
from lifemask.evaluation.london import THREE_QUARTERS
from lifemask.fitting.landmark_term import seen_features
from lifemask.perception.landmark_sets import PUPILS, among_features
from lifemask.perception.photo import Photo

SIZE = 512
CHEEK, OTHER_CHEEK = (190, 270), (SIZE - 1 - 190, 270)  # column and row; the subject's right comes first


@pytest.fixture(scope="module")
def sighting(head):
    return texture.first_sighting(head)


@pytest.fixture(scope="module")
def maps(model, sighting):
    return bake_maps(model, [sighting], SIZE)


@pytest.fixture(scope="module")
def bake(model):
    return lambda *sightings: bake_maps(model, sightings, SIZE).albedo


@pytest.fixture(scope="module")
def pixel_of(model, sighting):
    """Where the photo shows a texel."""
    pixels = project_photo(model, sighting).pixels
    return lambda column, row: tuple(pixels[:, row, column].astype(int).tolist())


@pytest.fixture
def picture(sighting):
    return sighting.seen.photo.pixels.copy()


def retouched(sighting, pixels):
    """The networks' view stays that of the clean photo, so they give no help."""
    seen = replace(sighting.seen, photo=Photo("retouched", pixels))
    vars(seen).update(dense=sighting.seen.dense, landmarks=sighting.seen.landmarks)
    return replace(sighting, seen=seen)


def zone(name):
    return resized(getattr(zones(), name), SIZE) > 0.9


def gaps(one, other):
    return ciede2000(to_lab(one), to_lab(other))


def darkest_near(albedo, column, row):
    """Lightness below the surroundings'."""
    patch = to_lab(albedo[row - 8 : row + 9, column - 8 : column + 9])[..., 0]
    return np.median(patch) - patch.min()


@pytest.mark.parametrize(
    ("one", "other", "published"),
    [
        ((50, 2.6772, -79.7751), (50, 0, -82.7485), 2.0425),
        ((50, 2.5, 0), (73, 25, -18), 27.1492),
        ((50, 0, 0), (50, -1, 2), 2.3669),
        ((60.2574, -34.0099, 36.2677), (60.4626, -34.1751, 39.4387), 1.2644),
    ],
)
def test_ciede2000_gives_sharmas_figures(one, other, published):
    assert ciede2000(np.array(one), np.array(other)) == pytest.approx(published, abs=1e-4)


@pytest.mark.parametrize("size", [777, 4096])
def test_any_size_gives_the_same_skin_and_unit_normals(model, sighting, maps, size):
    baked = bake_maps(model, [sighting], size)
    assert baked.albedo.shape == baked.normal.shape == (size, size, 3)
    assert gaps(cv2.resize(baked.albedo, (SIZE, SIZE), interpolation=cv2.INTER_AREA), maps.albedo).mean() < 1
    normals = baked.normal[::3, ::3] / 127.5 - 1
    assert np.abs(np.linalg.norm(normals, axis=2) - 1).max() < 0.02
    assert np.abs(normals[..., :2].mean()) < 0.01 < normals[..., :2].std() * 2


def test_a_dark_spot_is_a_dent_in_gltfs_convention(model, sighting, maps, picture, pixel_of):
    cv2.circle(picture, pixel_of(*CHEEK), 2, (120, 80, 60), -1)
    change = bake_maps(model, [retouched(sighting, picture)], SIZE).normal - maps.normal.astype(int)
    around, steps = change[CHEEK[1] - 8 : CHEEK[1] + 9, CHEEK[0] - 8 : CHEEK[0] + 9], np.arange(-8, 9)
    assert around[..., 0].sum(axis=0) @ steps < -50  # its right wall faces left
    assert around[..., 1].sum(axis=1) @ steps > 50  # and its lower wall up


def test_each_part_has_its_roughness(model, maps):
    topology = model.topology
    columns, rows = (topology.uvs.mean(axis=1) * len(maps.roughness)).astype(int).T
    for index, part in enumerate(topology.part_names):
        values = maps.roughness[::-1][rows, columns][topology.quad_parts == index] / 255
        assert np.abs(values - ROUGHNESS[part]).max() < (0.25 if part == "skin" else 0.01)


@pytest.mark.parametrize("tone", ["very light", "dark"])
def test_side_light_is_divided_out_and_the_tone_is_kept(model, tone):
    picture, truth, moles = texture.portrait(model, tone, 1001)
    both, seen = texture.textures(model, texture.first_sighting(lifemask.reconstruct(picture)))
    scores = dict(zip(texture.COLUMNS, texture.errors(both, seen, truth, moles), strict=True))
    assert scores["ratio"] < 0.5
    assert abs(scores["baked L*"]) < 2.5
    assert scores["baked moles"] > 0.8 * scores["plain moles"]


def test_a_mole_stays_but_is_not_copied_to_the_unseen_side(sighting, bake, picture, pixel_of):
    cv2.circle(picture, pixel_of(*CHEEK), 2, (90, 55, 40), -1)
    half = picture[:, : pixel_of(SIZE // 2 + 15, 270)[0]].copy()
    albedo = bake(retouched(sighting, half))
    assert darkest_near(albedo, *CHEEK) > 25
    assert darkest_near(albedo, *OTHER_CHEEK) < 10
    assert np.median(gaps(albedo, albedo[:, ::-1])[zone("face")]) < 1.5


def test_photos_of_different_exposure_and_sharpness_give_the_sharp_ones_skin(sighting, bake, maps, picture):
    poor = to_pixels(to_linear(cv2.GaussianBlur(picture, (0, 0), 2.5)) * np.array([0.5, 0.5, 0.6])[:, None, None])
    one, other = bake(retouched(sighting, poor), sighting), bake(sighting, retouched(sighting, poor))
    assert gaps(one, other).mean() < 0.5
    logs = [np.log(albedo + 10.0) for albedo in (one, maps.albedo)]
    both, sharp = ((log - cv2.blur(log, (9, 9)))[zone("face") & ~zone("fringe")] for log in logs)
    assert np.sum(both * sharp) / np.sum(sharp**2) > 0.85


@pytest.mark.parametrize("thing", ["glasses", "fingers", "microphone"])
def test_what_hides_the_face_stays_off_the_skin(sighting, bake, maps, picture, pixel_of, thing):
    def draw(colour, width, *texels):
        cv2.polylines(picture, [np.array([pixel_of(*texel) for texel in texels])], False, colour, width, cv2.LINE_AA)

    if thing == "glasses":
        rim = [(256, 215), (238, 215), (228, 252), (175, 252), (165, 212), (130, 222)]
        for texels in (rim, [(SIZE - 1 - column, row) for column, row in rim]):
            draw((30, 30, 35), 2, *texels)
    elif thing == "fingers":
        for step in (0, 16, 32):
            draw((130, 90, 70), 11, (165 + step, 340), (160 + step, 265))
            draw((225, 185, 155), 6, (165 + step, 340), (160 + step, 265))
    else:
        draw((20, 40, 120), 16, (170, 330), (190, 290))
    assert np.mean(gaps(bake(retouched(sighting, picture)), maps.albedo)[zone("face") & ~zone("fringe")] > 15) < 0.01


def test_a_black_and_white_photo_takes_no_colour_from_another(sighting, bake, maps, picture):
    albedo = bake(retouched(sighting, picture[..., [1, 1, 1]].copy()), sighting)
    assert gaps(albedo, maps.albedo)[zone("face")].mean() < 1.5


def test_a_smiles_teeth_stay_off_the_lips(maps):
    redness = to_lab(maps.albedo)[..., 1]
    assert np.percentile(redness[zone("lips")], 3) > np.median(redness[zone("face")])


def test_the_unseen_scalp_is_hair_and_the_nape_is_skin_with_a_grain(maps):
    lab, behind = to_lab(maps.albedo), resized(zones().z, SIZE) < -130
    scalp, nape, cheeks = (lab[where] for where in (zone("scalp") & behind, zone("neck") & behind, zone("folds")))
    assert ciede2000(np.median(scalp, axis=0), to_lab(np.array([130, 105, 55], np.uint8))) < 8
    assert ciede2000(np.median(nape, axis=0), np.median(cheeks, axis=0)) < 4
    assert np.abs(lab - cv2.blur(lab, (7, 7)))[zone("neck") & behind, 0].mean() > 0.3


@pytest.mark.parametrize("colour", [(70, 110, 160), (90, 50, 25)])
def test_the_eyes_take_the_iris_colour(model, sighting, bake, picture, colour):
    for pupil in seen_features(sighting.seen, sighting.camera, model.face_centre)[among_features(PUPILS)]:
        cv2.circle(picture, pupil.astype(int).tolist(), 9, colour, -1)
    iris = bake(retouched(sighting, picture))[atlas(model.topology, SIZE).paint(model.regions["iris"]) > 0.9]
    assert gaps(iris.mean(axis=0), np.array(colour)) < 8  # it is lighter, for the socket's shade


@pytest.mark.parametrize("kind", ["black", "white", "grey", "out of frame"])
def test_a_hopeless_photo_still_bakes(sighting, bake, picture, kind):
    pixels = {
        "black": 0 * picture,
        "white": picture | 255,
        "grey": picture[..., [1, 1, 1]],
        "out of frame": picture[:8],
    }
    with np.errstate(all="raise", under="ignore"):
        albedo = bake(retouched(sighting, np.ascontiguousarray(pixels[kind])))
    assert np.median(np.ptp(albedo[zone("face")], axis=1)) < (70 if kind == "out of frame" else 8)


def test_a_sitters_two_sides_agree(data, model):
    heads = [lifemask.reconstruct(next(data.glob(f"london/002/{name}.*"))) for name in THREE_QUARTERS]
    assert texture.disagreement(model, *map(texture.first_sighting, heads))[1] < 4


def test_the_benchmark_needs_no_data_but_refuses_a_wrong_folder(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(texture, "SKIN_TONES", ["medium"])
    assert main(["evaluate", "texture", "--limit", "1", "-o", str(tmp_path)]) == 0
    assert "1 of 1 renders" in capsys.readouterr().out
    assert (tmp_path / "texture-plain-baked-true.png").is_file()
    assert main(["evaluate", "texture", str(tmp_path), "-o", str(tmp_path)]) == 1
    assert "not a folder of London sitters" in capsys.readouterr().err
