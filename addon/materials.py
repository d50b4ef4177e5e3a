"""A part's material, wired in the one way that Blender's exporters all recognise."""

import bpy
from bpy.types import Image, Material, Node, Object

from lifemask.options import INVISIBLE

SOCKETS = {"albedo": "Base Color", "roughness": "Roughness", "normal": "Normal"}
COLUMN, ROW = 260, 290  # between nodes


def build_material(part: str, maps: dict[str, Image], roughness: float) -> Material:
    material = bpy.data.materials.new(part)
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    nodes, links, shader = material.node_tree.nodes, material.node_tree.links, shader_of(material)
    assert shader
    shader.inputs["Roughness"].default_value = material.roughness = roughness
    if part == INVISIBLE:
        shader.inputs["Alpha"].default_value = material.diffuse_color[3] = 0
        return material
    for row, name in enumerate(name for name in SOCKETS if name in maps):
        picture = nodes.new("ShaderNodeTexImage")
        picture.image, picture.location = maps[name], (shader.location.x - 2 * COLUMN, shader.location.y - row * ROW)
        output = picture.outputs["Color"]
        if name == "albedo":
            nodes.active = picture  # the one that Solid shading shows
        elif name == "normal":
            decoder = nodes.new("ShaderNodeNormalMap")
            decoder.location = picture.location.x + 1.2 * COLUMN, picture.location.y
            links.new(output, decoder.inputs["Color"])
            output = decoder.outputs["Normal"]
        links.new(output, shader.inputs[SOCKETS[name]])
    return material


def shader_of(material: Material | None) -> Node | None:
    """Found by its type, since its name follows the user's language."""
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)


def image_nodes(head: Object) -> list[Node]:
    trees = {slot.material.node_tree for slot in head.material_slots if slot.material} - {None}
    return [node for tree in trees for node in tree.nodes if node.type == "TEX_IMAGE" and node.image]


def map_of(material: Material | None, name: str) -> Image | None:
    """The nearest image that feeds the shader's input for that map."""
    shader = shader_of(material)
    sockets = [shader.inputs[SOCKETS[name]]] if shader else []
    for socket in sockets:  # grows as it goes
        for node in (link.from_node for link in socket.links if link.is_valid):
            if node.type == "TEX_IMAGE" and node.image:
                return node.image
            sockets += [further for further in node.inputs if further not in sockets]
    return None
