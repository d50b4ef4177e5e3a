"""Renders a head in Cycles under Blender's bundled environment lights (CC0)."""

from pathlib import Path

import bpy
import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.blender.convert import UP_IS_Z, camera_matrix
from lifemask.fitting.camera import Camera


class Studio:
    def __init__(self, samples: int = 12) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        scene = self._scene = bpy.context.scene
        scene.render.engine = "CYCLES"
        scene.render.image_settings.file_format = "JPEG"
        scene.view_settings.view_transform = "Standard"
        scene.cycles.samples, scene.cycles.max_bounces = samples, 3
        scene.cycles.denoising_prefilter, scene.cycles.denoising_quality = "NONE", "FAST"
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        self._head = bpy.data.objects.new("Head", bpy.data.meshes.new("Head"))
        scene.collection.objects.link(self._head)

        self._material = bpy.data.materials.new("Skin")
        self._material.use_nodes = True
        nodes = self._material.node_tree.nodes
        self._shader = nodes["Principled BSDF"]
        paint = nodes.new("ShaderNodeVertexColor")
        paint.layer_name = "Paint"
        self._material.node_tree.links.new(paint.outputs[0], self._shader.inputs["Base Color"])

        scene.world = bpy.data.worlds.new("World")
        scene.world.use_nodes = True
        scene.world.cycles.sampling_method, scene.world.cycles.sample_map_resolution = "MANUAL", 256
        nodes, links = scene.world.node_tree.nodes, scene.world.node_tree.links
        self._sky, self._turn = nodes.new("ShaderNodeTexEnvironment"), nodes.new("ShaderNodeMapping")
        links.new(nodes.new("ShaderNodeTexCoord").outputs["Generated"], self._turn.inputs[0])
        links.new(self._turn.outputs[0], self._sky.inputs[0])
        links.new(self._sky.outputs[0], nodes["Background"].inputs[0])
        folder = Path(bpy.utils.system_resource("DATAFILES", path="studiolights/world"))
        self._skies = [bpy.data.images.load(str(path)) for path in sorted(folder.glob("*.exr"))]
        self._brightness = [np.array(sky.pixels).reshape(-1, 4)[:, :3].mean() for sky in self._skies]

    def show(self, vertices: FloatArray, triangles: IntArray, colours: FloatArray) -> None:
        """A head with linear (V, 3) vertex colours."""
        old, mesh = self._head.data, bpy.data.meshes.new("Head")
        mesh.from_pydata((vertices @ UP_IS_Z.T).tolist(), [], triangles.tolist(), shade_flat=False)
        mesh.materials.append(self._material)
        layer = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
        layer.data.foreach_set("color", np.pad(colours, ((0, 0), (0, 1)), constant_values=1).ravel())
        self._head.data = mesh
        bpy.data.meshes.remove(old)

    def light_at_random(self, rng: np.random.Generator) -> None:
        sky = rng.integers(len(self._skies))
        self._sky.image = self._skies[sky]
        self._turn.inputs["Rotation"].default_value[2] = rng.uniform(0, 2 * np.pi)
        self._scene.view_settings.exposure = rng.normal(-0.8, 0.4) - np.log2(self._brightness[sky])
        self._shader.inputs["Roughness"].default_value = rng.uniform(0.4, 0.7)

    def shoot(self, camera: Camera, path: Path) -> None:
        """`camera` must be square and centred."""
        scene = self._scene
        scene.camera.matrix_world = camera_matrix(camera).T.tolist()
        scene.camera.data.lens = camera.focal_length / camera.image_size[0] * scene.camera.data.sensor_width
        scene.camera.data.clip_start = 0.01
        scene.render.resolution_x, scene.render.resolution_y = camera.image_size
        scene.render.filepath = str(path)
        bpy.ops.render.render(write_still=True)
