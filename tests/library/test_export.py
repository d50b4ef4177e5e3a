import json
import shutil
import struct
import subprocess
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from PIL.ExifTags import Base

import lifemask
from lifemask.avatar.export import WRITERS
from lifemask.avatar.head import Head
from lifemask.avatar.overlay import draw_overlay
from lifemask.avatar.rig.light import light_mesh
from lifemask.avatar.rig.mixes import VISEMES, VRM_PRESETS
from lifemask.avatar.texture.maps import Maps
from lifemask.avatar.writers.container import Container
from lifemask.avatar.writers.glb.skin import strongest_four
from lifemask.cli import main
from lifemask.geometry.mesh import area_normals, dot, unit, vertex_normals
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import OwnParameters, StandIn, Topology
from lifemask.options import HEAD_SUFFIXES, Finish

VALIDATOR = Path(__file__).parents[1] / "validator"
CASES = ["default", "light", "mixes", "loaded", "loaded light"]


class Glb:
    """A reader that shares nothing with the writer."""

    def __init__(self, data):
        length = struct.unpack_from("<I", data, 12)[0]
        self.document, self.binary = json.loads(data[20 : 20 + length]), data[28 + length :]

    def view(self, index):
        view = self.document["bufferViews"][index]
        return self.binary[view["byteOffset"] :][: view["byteLength"]]

    def numbers(self, fields, component=None):
        kinds = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
        return np.frombuffer(self.view(fields["bufferView"]), kinds[component or fields["componentType"]])

    def __getitem__(self, index):
        accessor = self.document["accessors"][index]
        if not (sparse := accessor.get("sparse")):
            return self.numbers(accessor).reshape(accessor["count"], -1)
        values = np.zeros((accessor["count"], 3))
        values[self.numbers(sparse["indices"])] = self.numbers(sparse["values"], 5126).reshape(-1, 3)
        return values

    def corners(self, name, target=None):
        """(T, 3, ...) an attribute at each triangle's corners, part by part."""
        return np.concatenate(
            [
                self[(part["attributes"] if target is None else part["targets"][target])[name]][self[part["indices"]]]
                for part in self.document["meshes"][0]["primitives"]
            ]
        ).reshape(-1, 3, 4 if name in ("TANGENT", "JOINTS_0", "WEIGHTS_0") else 2 if "TEXCOORD" in name else 3)


@cache
def glb_of(head):
    (data,) = WRITERS[".glb"](head, Path("me.glb")).values()
    return Glb(data)


def by_part(head):
    return np.concatenate([head.topology.triangles_of(name) for name in head.topology.part_names])


def awkward(model):
    """Another maker's model: triangles, an invisible part, UVs and a face without area, and two stray vertices."""
    ours, count = model.topology, len(model.mean)
    rows = np.r_[:count, 0, 1]
    halves = [0, 1, 2, 2, 0, 2, 3, 3]
    quads, uvs = ours.quads[:, halves].reshape(-1, 4), ours.uvs[:, halves].reshape(-1, 4, 2)
    parts = ours.quad_parts.repeat(2)
    uvs[parts == ours.part_names.index("tongue")] = 0.5
    topology = Topology(
        np.vstack([quads, [[count, count, 0, 0]]]),
        np.vstack([uvs, uvs[:1]]),
        np.r_[parts, 0],
        tuple(name.replace("lashes", "clear") for name in ours.part_names),
    )
    own_uvs = 3 * model.mean[rows, :2][topology.quads] + (np.arange(len(topology.quads)) % 7 == 0)[:, None, None]
    own = OwnParameters(
        "Terms", np.zeros(3), model.identity[rows, :, :2], ("exp_0", "exp_1"), (-3, 3), np.zeros(2), (), None, own_uvs
    )
    return replace(
        model,
        **{name: getattr(model, name)[rows] for name in ("mean", "identity", "expressions", "colours")},
        topology=topology,
        regions={name: members[rows] for name, members in model.regions.items()},
        own=own,
        stand_in=StandIn(model, SurfacePoints(rows[:, None], np.ones((len(rows), 1)))),
    )


@pytest.fixture(scope="module")
def heads(head):
    """The same fit, finished in each way. All but the default have small maps of three sizes."""
    albedo, normal = head.texture[::4, ::4], np.full((256, 256, 3), (128, 128, 255), np.uint8)
    normal[:, ::2, 0] = 160
    maps, loaded = Maps(albedo, normal, np.full((128, 128), 150, np.uint8)), awkward(head.model)

    def finished(model, maps, **finish):
        other = Head(model, [head.views[0].fit], [head.views[0].observation], [], Finish(**finish))
        other.maps = maps
        return other

    return {
        "default": head,
        "light": finished(head.model, maps, light=True),
        "mixes": finished(head.model, Maps(albedo), mixes=True),
        "loaded": finished(loaded, maps),
        "loaded light": finished(loaded, maps, light=True),
    }


def test_every_offered_format_has_a_writer():
    assert set(WRITERS) == set(HEAD_SUFFIXES)


@pytest.mark.parametrize("name", ["me.glb", "me.OBJ", "me.ply", "-o #1\nÅsa.obj"])
def test_another_reader_finds_the_same_coloured_head(head, name, tmp_path):
    head.save(tmp_path / name)
    parts = list(trimesh.load_scene(tmp_path / name, process=False).geometry.values())
    expected = trimesh.Trimesh(head.vertices, head.triangles, process=False)
    assert sum(len(part.faces) for part in parts) == len(head.triangles)
    assert sum(part.volume for part in parts) == pytest.approx(expected.volume, rel=0.01)
    skin = max(parts, key=lambda part: len(part.faces))
    assert skin.bounds == pytest.approx(expected.bounds, abs=1e-5)
    colours = skin.visual if name.endswith("ply") else skin.visual.to_color()
    red, green, blue, _ = colours.vertex_colors[skin.vertices[:, 2].argmax()].astype(int)
    assert red > green > blue > 90, "the nose's tip has the colour of skin"


def test_glb_has_named_morph_targets_at_rest(head, tmp_path):
    head.save(tmp_path / "me.glb")
    data = (tmp_path / "me.glb").read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    (mesh,) = document["meshes"]
    assert mesh["extras"]["targetNames"] == list(head.shape_keys)
    assert not any(mesh["weights"])
    jaw = mesh["primitives"][0]["targets"][list(head.shape_keys).index("jawOpen")]
    lowest = head.shape_keys["jawOpen"][head.parts["skin"]].min(axis=0)
    assert document["accessors"][jaw["POSITION"]]["min"] == pytest.approx(lowest)


@pytest.mark.skipif(
    not (shutil.which("node") and (VALIDATOR / "node_modules").is_dir()),
    reason="Khronos's validator needs Node.js and `npm install --prefix tests/validator`",
)
@pytest.mark.parametrize("case", CASES)
def test_glb_passes_khronos_validator(heads, case, tmp_path):
    heads[case].save(tmp_path / "me.glb")
    issues = json.loads(subprocess.check_output(["node", VALIDATOR / "validate.js", tmp_path / "me.glb"]))
    assert (issues["numErrors"], issues["numWarnings"]) == (0, 0), issues["messages"][:5]


@pytest.mark.parametrize("case", CASES)
def test_glb_keys_move_and_shade_as_on_the_welded_mesh(heads, case):
    head = heads[case]
    glb, corners = glb_of(head), by_part(head)
    corners_with_area = np.linalg.norm(vertex_normals(head.vertices, corners), axis=1)[corners] > 0.5
    positions, normals = glb.corners("POSITION"), glb.corners("NORMAL")
    assert np.abs(positions - head.vertices[corners]).max() < 1e-7
    assert glb.document["meshes"][0]["extras"]["targetNames"] == list(head.shape_keys)
    for index, key in list(enumerate(head.shape_keys.values()))[::-4]:
        assert np.abs(glb.corners("POSITION", index) - key[corners]).max() < 2e-6
        shaded = normals + glb.corners("NORMAL", index)
        misses = np.abs(shaded - vertex_normals(head.vertices + key, corners)[corners])[corners_with_area]
        assert np.quantile(misses, 0.9999) < 0.002
        welded = np.zeros_like(head.vertices)
        welded[corners] = shaded
        assert np.abs(welded[corners] - shaded).max() < 1e-7, "every copy of a vertex has the same normal"


@pytest.mark.parametrize("case", ["default", "light", "loaded"])
def test_glb_is_bound_to_the_skeleton_at_rest(heads, case):
    glb, skeleton = glb_of(heads[case]), heads[case].skeleton
    (skin,), nodes = glb.document["skins"], glb.document["nodes"]
    assert tuple(nodes[joint]["name"] for joint in skin["joints"]) == skeleton.names
    places = {joint: np.array(nodes[joint]["translation"]) for joint in skin["joints"]}
    for joint in skin["joints"]:
        for child in nodes[joint].get("children", []):
            assert skin["joints"][skeleton.parents[skin["joints"].index(child)]] == joint
            places[child] += places[joint]
    assert np.array(list(places.values())) == pytest.approx(skeleton.heads)
    assert glb[skin["inverseBindMatrices"]][:, 12:15] == pytest.approx(-skeleton.heads)
    weights = (np.eye(5)[glb.corners("JOINTS_0")] * glb.corners("WEIGHTS_0")[..., None]).sum(axis=2)
    assert np.abs(weights - skeleton.weights[by_part(heads[case])]).max() < 1e-5


def test_a_fifth_bone_gives_its_weight_to_the_others():
    joints, weights = strongest_four(np.array([[0.2, 0.3, 0.04, 0.36, 0.1], [0, 0, 1, -1e-9, 0]]))
    assert joints.tolist() == [[3, 1, 0, 4], [2, 0, 0, 0]]
    assert weights == pytest.approx(np.array([[0.36, 0.3, 0.2, 0.1], [0.96, 0, 0, 0]]) / 0.96)


def test_glb_tangents_point_right_and_up_in_the_picture(heads):
    glb = glb_of(heads["light"])
    positions, uvs, normals, tangents = map(glb.corners, ("POSITION", "TEXCOORD_0", "NORMAL", "TANGENT"))
    steps = np.linalg.pinv(uvs[:, 1:] - uvs[:, :1]) @ (positions[:, 1:] - positions[:, :1])
    right, down = unit(steps).swapaxes(0, 1)[:, :, None]
    up = np.cross(normals, tangents[..., :3]) * tangents[..., 3:]
    areas = np.linalg.norm(area_normals(heads["light"].vertices, by_part(heads["light"])), axis=1)
    assert np.average(dot(tangents[..., :3], right).mean(axis=1), weights=areas) > 0.9
    assert np.average((dot(up, down) < 0).mean(axis=1), weights=areas) > 0.98  # no closer, since the UVs shear
    assert np.abs(dot(normals, tangents[..., :3])).max() < 1e-3


def test_glb_has_the_maps_that_there_are(heads):
    glb = glb_of(heads["light"])
    skin, document = glb.document["materials"][0], glb.document
    shading = skin["pbrMetallicRoughness"]
    slots = shading["baseColorTexture"], skin["normalTexture"], shading["metallicRoughnessTexture"]
    for slot, pixels in zip(slots, vars(heads["light"].maps).values(), strict=True):
        image = document["images"][document["textures"][slot["index"]]["source"]]
        assert np.abs(np.array(Image.open(BytesIO(glb.view(image["bufferView"]))), int) - pixels).mean() < 2.5
    assert (shading["metallicFactor"], shading.get("roughnessFactor", 1)) == (0, 1)

    plain = glb_of(heads["mixes"]).document
    assert len(plain["images"]) == 1
    assert plain["materials"][0]["pbrMetallicRoughness"]["roughnessFactor"] == 0.6
    assert "TANGENT" not in plain["meshes"][0]["primitives"][0]["attributes"]


def test_obj_names_the_maps_beside_it(heads, tmp_path):
    heads["light"].save(tmp_path / "me.obj")
    statements = dict(line.split(" ", 1) for line in (tmp_path / "me.mtl").read_text().splitlines())
    sizes = [Image.open(tmp_path / statements[name]).width for name in ("map_Kd", "norm", "map_Pr")]
    assert sizes == [len(heads["light"].texture), 256, 128]


def test_glb_keeps_what_a_loaded_model_brings(heads):
    head = heads["loaded"]
    glb, order = glb_of(head), head.topology.quad_parts.argsort(kind="stable")
    for name, uvs in (("TEXCOORD_0", head.uvs), ("TEXCOORD_1", head.model.own.uvs)):
        assert np.abs(glb.corners(name) * [1, -1] + [0, 1] - uvs[order, :3]).max() < 1e-6
    assert glb.document["asset"]["copyright"] == "Terms"
    assert glb.document["meshes"][0]["extras"]["targetRanges"] == {"exp_0": [-3, 3], "exp_1": [-3, 3]}


def test_the_clear_part_is_invisible_in_every_format(heads, tmp_path):
    head = heads["loaded"]
    clear = glb_of(head).document["materials"][head.topology.part_names.index("clear")]
    assert (clear["alphaMode"], clear["pbrMetallicRoughness"]["baseColorFactor"][3]) == ("MASK", 0)
    head.save(tmp_path / "me.obj")
    assert "\nd 0\n" in (tmp_path / "me.mtl").read_text().split("newmtl clear")[1].split("newmtl")[0]
    head.save(tmp_path / "me.ply")
    mesh = trimesh.load_mesh(tmp_path / "me.ply", process=False)
    assert len(mesh.vertices) == len(head.vertices)
    assert len(mesh.faces) == len(head.triangles) - len(head.topology.triangles_of("clear"))


@pytest.mark.parametrize(("count", "moved"), [(1000, 0), (1000, 10), (1000, 990), (1000, 1000), (70000, 10)])
def test_offsets_take_the_shorter_form(count, moved):
    values, file = np.zeros((count, 3), np.float32), Container()
    values[count - moved :] = 1, -1, 2
    index = file.offsets(count, np.arange(count - moved, count), values[count - moved :], bounded=True)
    glb = Glb(file.encode())
    assert np.array_equal(glb[index], values)
    assert len(glb.binary) <= min(12 * count, 16 * moved + 16)
    assert glb.document["accessors"][index]["min"] == values.min(axis=0).tolist()


def test_long_indices_are_not_cut_short():
    file = Container()
    short, long = (file.indices(np.array([0, 1, last])) for last in (65534, 65535))
    glb = Glb(file.encode())
    assert (glb[short].dtype, glb[long].dtype, glb[long][2]) == (np.uint16, np.uint32, 65535)


@pytest.mark.parametrize("case", ["light", "loaded light"])
def test_the_light_head_is_some_of_the_full_heads_vertices(heads, head, case):
    light, (topology, kept) = heads[case], light_mesh(head.model)
    assert 4500 < len(light.triangles) < 5500
    assert light.topology is topology
    assert light.model_uvs is None
    assert list(light.shape_keys) == list(light.key_ranges) == list(head.shape_keys)
    assert np.array_equal(np.unique(np.concatenate(list(light.parts.values()))), np.arange(len(light.vertices)))
    for read in (
        lambda one: one.vertices,
        lambda one: one.shape_keys["jawOpen"],
        lambda one: one.skeleton.weights,
        lambda one: one.regions["face"],
        lambda one: one.views[0].vertices,
        lambda one: one.views[0].surface,
    ):
        assert np.abs(read(light) - read(head)[kept]).max() < 1e-7
    assert np.array_equal(light.views[0].landmarks, head.views[0].landmarks)
    drawn = np.any(draw_overlay(light) != head.views[0].observation.photo.pixels, axis=2)
    assert drawn[80:170, 185:265].mean() > 0.3


@pytest.mark.parametrize("name", ["me.glb", "me.obj", "me.ply"])
def test_every_format_holds_the_light_mesh(heads, name, tmp_path):
    heads["light"].save(tmp_path / name)
    scene = trimesh.load_scene(tmp_path / name, process=False)
    assert sum(len(part.faces) for part in scene.geometry.values()) == len(heads["light"].triangles)
    assert scene.extents == pytest.approx(np.ptp(heads["default"].vertices, axis=0), abs=0.002)


def test_mixes_follow_the_other_keys(heads, head):
    mixed, recipes = heads["mixes"], VISEMES | VRM_PRESETS
    assert len(head.shape_keys) == 52
    assert list(mixed.shape_keys) == list(mixed.key_ranges) == [*head.shape_keys, *recipes]
    assert set(mixed.key_ranges.values()) == {(0, 1)}
    assert not mixed.shape_keys["viseme_sil"].any()
    expected = sum(weight * head.shape_keys[name] for name, weight in recipes["viseme_O"].items())
    assert np.abs(mixed.shape_keys["viseme_O"] - expected).max() < 1e-7
    extras = glb_of(head).document["meshes"][0]["extras"]
    assert (extras["visemes"], extras["vrmPresets"]) == (VISEMES, VRM_PRESETS)


def test_the_command_takes_both_options(sample, tmp_path):
    options = ["--light", "--mixes", "--identity-keys", "1", "--method", "fast", "--texture-size", "512"]
    assert main(["reconstruct", str(sample), "-o", str(tmp_path / "me.glb"), *options]) == 0
    glb = Glb((tmp_path / "me.glb").read_bytes())
    assert len(glb.corners("POSITION")) < 5500
    assert glb.document["meshes"][0]["extras"]["targetNames"][52:] == ["id_000", *VISEMES, *VRM_PRESETS]


@pytest.mark.parametrize("option", ["light", "mixes"])
def test_a_switch_is_true_or_false(sample, option):
    with pytest.raises(lifemask.LifemaskError, match=f"{option}= takes True or False"):
        lifemask.reconstruct(sample, **{option: "no"})


def test_json_holds_the_fit_and_bakes_nothing(sample, tmp_path):
    head = lifemask.reconstruct(sample)
    head.save(tmp_path / "me.json")
    fit = json.loads((tmp_path / "me.json").read_text())
    assert fit["lifemask_fit"] == 1
    assert fit["identity"] == head.identity.tolist()
    assert fit["views"][0]["expression"] == head.views[0].expression
    assert "maps" not in vars(head)


def test_no_export_holds_the_photos_name_or_metadata(portrait, tmp_path):
    exif = Image.Exif()
    exif[Base.Artist] = "SECRET"
    portrait.save(tmp_path / "SECRET.jpg", exif=exif, comment="SECRET")
    head = lifemask.reconstruct(tmp_path / "SECRET.jpg")
    for suffix in HEAD_SUFFIXES:
        head.save(tmp_path / f"me{suffix}")
    for path in tmp_path.glob("me*"):
        assert b"SECRET" not in path.read_bytes()
        assert b"Exif\0\0" not in path.read_bytes()
        assert str(tmp_path).encode() not in path.read_bytes()


def test_a_failed_save_changes_nothing(head, tmp_path):
    (tmp_path / "me.obj").write_text("earlier work")
    (tmp_path / "me.mtl").mkdir()
    with pytest.raises(lifemask.OutputError, match=r"me\.mtl"):
        head.save(tmp_path / "me.obj")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["me.mtl", "me.obj"]
    assert (tmp_path / "me.obj").read_text() == "earlier work"
