"""A viewport that looks through a photo's camera, and where that photo lies in it."""

from dataclasses import dataclass
from math import sqrt

from bpy.types import Context, Object
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from . import stored

TOOL = "lifemask.pins"
FACE_SHARE = 0.55  # of the viewport's shorter side


@dataclass(frozen=True)
class PinView:
    head: Object
    camera: Object
    corner: Vector  # the photo's top left, in the region's pixels
    zoom: float  # of those for each of the photo's

    @classmethod
    def of(cls, context: Context) -> "PinView | None":
        space, view = context.space_data, context.region_data
        if context.mode != "OBJECT" or not (view and space.type == "VIEW_3D" and view.view_perspective == "CAMERA"):
            return None
        camera = space.camera if space.use_local_camera else context.scene.camera
        if not (camera and camera.type == "CAMERA" and stored.is_head(camera.parent)):
            return None
        if camera.get(stored.VIEW) not in range(len(stored.views(camera.parent))):
            return None
        world = camera.matrix_world.normalized()
        corners = (world @ corner for corner in camera.data.view_frame(scene=context.scene))
        frame = [location_3d_to_region_2d(context.region, view, corner) for corner in corners]
        if None in frame:
            return None
        (width, height), extent = stored.view_of(camera)["camera"]["image_size"], frame[0] - frame[2]
        zoom = min(abs(extent.x) / width, abs(extent.y) / height)
        return cls(camera.parent, camera, (frame[0] + frame[2] + zoom * Vector((-width, height))) / 2, zoom)

    @property
    def index(self) -> int:
        return self.camera[stored.VIEW]

    def to_photo(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.corner.x) / self.zoom, (self.corner.y - y) / self.zoom

    def to_region(self, x: float, y: float) -> Vector:
        return self.corner + self.zoom * Vector((x, -y))


def is_pinning(context: Context) -> bool:
    tool = context.workspace and context.workspace.tools.from_space_view3d_mode("OBJECT")
    return bool(tool) and tool.idname == TOOL and context.mode == "OBJECT"


def frame_face(context: Context) -> None:
    """Zooms and pans the camera's frame, since a face may be a speck in its photo."""
    view, region = context.region_data, context.region
    view.view_camera_zoom, view.view_camera_offset = 0, (0, 0)  # the frame is now half as large as the region
    view.update()
    if shown := PinView.of(context):
        xs, ys = zip(*(shown.to_region(*mark) for mark in stored.view_of(shown.camera)["landmarks"]), strict=True)
        growth = FACE_SHARE * min(region.width, region.height) / max(max(xs) - min(xs), max(ys) - min(ys), 1)
        view.view_camera_zoom = 50 * sqrt(2) * (sqrt(growth) - 1)
        view.view_camera_offset = [
            (max(along) + min(along)) / 2 / extent - 0.5 for along, extent in ((xs, region.width), (ys, region.height))
        ]
