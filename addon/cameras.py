"""Cameras that match the photos."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Camera, Image, Object, Scene
from mathutils import Matrix

from . import stored
from .images import packed_image

if TYPE_CHECKING:
    from lifemask.blender.parcel import Shot

SENSOR_MM = 36


def build_camera(
    head: Object, index: int, shot: "Shot", photo: bytes | None, scene: Scene, units_per_metre: float
) -> Object:
    """A child of the head, so that the two still match after the head is moved."""
    name = f"{head.name} photo {index + 1}"
    lens = bpy.data.cameras.new(name)
    lens.sensor_fit = _touching_side(shot, scene.render)
    _frame(lens, shot)
    lens.clip_start, lens.clip_end = 0.01 * units_per_metre, 1000 * units_per_metre
    lens.display_size = 0.1 * units_per_metre
    if photo:
        background = lens.background_images.new()
        background.image, background.frame_method, background.alpha = packed_image(name, photo), "FIT", 1
        lens.show_background_images = True
    camera = bpy.data.objects.new(name, lens)
    camera.parent, camera.matrix_basis = head, Matrix(shot.matrix)
    camera.location *= units_per_metre
    stored.mark_camera(camera, index)
    return camera


def photo_of(camera: Object | None) -> Image | None:
    backgrounds = camera.data.background_images if camera else ()
    return next((background.image for background in backgrounds if background.image), None)


def update_cameras(scene: Scene, head: Object, views: list[int], shots: list["Shot"], added: list[bytes]) -> None:
    """After a refit to these of the head's `views`, and then the `added` photos. `shots` are in the mesh's units."""
    kept: list[Object] = [stored.camera_of(head, view) for view in views]
    for gone in [child for child in head.children if stored.VIEW in child and child not in kept]:
        lens, photo = gone.data, photo_of(gone)
        if photo is None:  # the user has made something else of it
            del gone[stored.VIEW]
            continue
        bpy.data.objects.remove(gone)
        for block in lens, photo:
            if not block.users:
                bpy.data.batch_remove([block])
    for shot, photo in zip(shots[len(kept) :], added, strict=True):
        kept.append(build_camera(head, len(kept), shot, photo, scene, Matrix(shot.matrix).median_scale))
        head.users_collection[0].objects.link(kept[-1])
    for index, (camera, shot) in enumerate(zip(kept, shots, strict=True)):
        location, rotation, _ = Matrix(shot.matrix).decompose()
        camera.matrix_parent_inverse, camera.matrix_basis = Matrix(), Matrix.LocRotScale(location, rotation, None)
        _frame(camera.data, shot)
        stored.mark_camera(camera, index)


def look_through(scene: Scene, camera: Object) -> None:
    """Makes a photo's camera the scene's, and gives the render that photo's size."""
    scene.camera = camera
    scene.render.resolution_x, scene.render.resolution_y = stored.view_of(camera)["camera"]["image_size"]


def _touching_side(shot: "Shot", render: bpy.types.RenderSettings) -> str:
    """Blender fits a background into the render's frame, so the sensor must be measured along the side that touches."""
    width, height = shot.size
    wider = width * render.resolution_y * render.pixel_aspect_y >= height * render.resolution_x * render.pixel_aspect_x
    return "HORIZONTAL" if wider else "VERTICAL"


def _frame(lens: Camera, shot: "Shot") -> None:
    (width, height), pixel, wider = shot.size, SENSOR_MM / max(shot.size), lens.sensor_fit != "VERTICAL"
    lens.sensor_width, lens.sensor_height, lens.lens = width * pixel, height * pixel, shot.focal_length * pixel
    lens.shift_x, lens.shift_y = (offset / (width if wider else height) for offset in shot.offset)
