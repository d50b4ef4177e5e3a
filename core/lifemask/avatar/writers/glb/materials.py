"""A material for each part, all on the same maps."""

from typing import Any

from lifemask.avatar.materials import ROUGHNESS
from lifemask.avatar.writers.container import Container
from lifemask.options import INVISIBLE

LINEAR, TRILINEAR, CLAMP = 9729, 9987, 33071


def add_materials(file: Container, parts: tuple[str, ...], jpegs: dict[str, bytes]) -> None:
    sampler = file.add("samplers", magFilter=LINEAR, minFilter=TRILINEAR, wrapS=CLAMP, wrapT=CLAMP)
    textures = {}
    for name, data in jpegs.items():
        image = file.add("images", name=name, mimeType="image/jpeg", bufferView=file.view(data))
        textures[name] = {"index": file.add("textures", source=image, sampler=sampler)}
    for part in parts:
        file.add("materials", name=part, **_material(part, textures))


def _material(part: str, textures: dict[str, dict[str, int]]) -> dict[str, Any]:
    if part == INVISIBLE:
        return {"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0], "metallicFactor": 0}, "alphaMode": "MASK"}
    shading: dict[str, Any] = {"baseColorTexture": textures["albedo"], "metallicFactor": 0}
    if "roughness" in textures:  # grey will do: green is roughness, and the factor cancels blue, which is metalness
        shading["metallicRoughnessTexture"] = textures["roughness"]
    else:
        shading["roughnessFactor"] = ROUGHNESS[part]
    relief = {"normalTexture": textures["normal"]} if "normal" in textures else {}
    return {"pbrMetallicRoughness": shading, "doubleSided": part == "lashes", **relief}
