"""Portraits under a hard lamp from one side. Shadows and shine are worked out at each pixel, from the true shape."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.avatar.texture.colour import decoded, to_pixels
from lifemask.fitting.camera import Camera
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import dot, triangulate, unit, vertex_normals
from lifemask.geometry.raster import rasterize
from lifemask.model.morphable import MorphableModel
from lifemask.perception.crop import sample

LAMP_SAMPLES, SKY_SAMPLES = 4, 24
LAMP_WIDTH, REFLECTANCE, BACKDROP, NOISE = 4, 0.028, 0.25, 1.5  # degrees, linear, linear, levels


def side_lit(
    model: MorphableModel, vertices: FloatArray, albedo: FloatArray, camera: Camera, rng: np.random.Generator
) -> ByteArray:
    """The lamp is warm and 45 to 75 degrees off the camera; a sky of another colour fills its shadows.

    Exposure and white balance are those of a dome meter that faces the camera, so they are alike for every skin.
    """
    topology, (originals, uvs, quads) = model.topology, model.topology.unwelded
    triangles = triangulate(quads[topology.quad_parts != topology.part_names.index("lashes")])
    raster = rasterize(
        camera.project(vertices)[originals], triangles, camera.image_size[::-1], camera.depths(vertices)[originals]
    )
    normals = vertex_normals(vertices, topology.triangles)

    def irradiance(points: FloatArray, facing: FloatArray, yaw: float, height: float, resolution: int) -> FloatArray:
        lamp, lifted = Camera.orbiting(model.face_centre, yaw, -height, 5, 1, 1), points + 0.4 / resolution * facing
        nearest = DepthMap.render(vertices, model.exterior, lamp, resolution).at(lamp.project(lifted))
        return np.maximum(facing @ lamp.rotation[2], 0) * (lamp.depths(lifted) < nearest + 0.4 / resolution)

    steps = np.arange(SKY_SAMPLES) + 0.5
    dome = zip(137.5 * steps, np.degrees(np.arcsin(2 * steps / SKY_SAMPLES - 1)), strict=True)
    sky = 4 * np.mean([irradiance(vertices, normals, yaw, up, 96) * (1 + up / 180) for yaw, up in dome], axis=0)
    values = np.column_stack([vertices, normals, sky, model.regions["exterior"], decoded(model.colours)])[originals]
    points, facing, sky, outer, inner = np.split(raster.points.on(values), [3, 6, 7, 8], axis=1)
    places = raster.paint(uvs * [1, -1] + [0, 1])
    colours = np.where(outer > 0.999, sample(cv2.merge(list(albedo)), places).reshape(-1, 3)[raster.pixels], inner)

    yaw = camera.angles(model.face_centre)[0] + rng.choice([-1, 1]) * rng.uniform(45, 75)
    height, facing = rng.uniform(10, 40), unit(facing)
    spots = rng.normal([yaw, height], LAMP_WIDTH, (LAMP_SAMPLES, 2))
    direct = np.mean([irradiance(points, facing, across, up, 320) for across, up in spots], axis=0)[:, None]
    towards, sights = (
        Camera.orbiting(model.face_centre, yaw, -height, 5, 1, 1).rotation[2],
        unit(camera.position - points),
    )
    halfway, power = unit(towards + sights), rng.uniform(15, 60)
    shine = (power + 8) / 8 * np.maximum(dot(facing, halfway), 0) ** power * _fresnel(halfway @ towards)
    sheen = _fresnel(0.4 + 0.6 * dot(facing, sights))

    lamp, fill = np.array([1.08, 1, 0.88]), rng.uniform(0.12, 0.35) * np.exp(rng.normal([-0.15, 0, 0.2], 0.12))
    metered = lamp * (1 + towards @ camera.rotation[2]) / 2 + fill
    lit = lamp * direct * (colours + shine[:, None]) + fill * sky * (colours + sheen[:, None])
    picture = np.full((3, np.prod(raster.shape)), BACKDROP, np.float32)
    picture[:, raster.pixels] = (lit / metered).T
    pixels = cv2.GaussianBlur(to_pixels(picture.reshape(3, *raster.shape)), (0, 0), 0.6)
    return (pixels + rng.normal(0, NOISE, pixels.shape)).round().clip(0, 255).astype(np.uint8)


def _fresnel(cosines: FloatArray) -> FloatArray:
    return REFLECTANCE + (1 - REFLECTANCE) * (1 - cosines.clip(0, 1)) ** 5
