"""What the window shows while a head is made, and once it is there."""

from collections.abc import Iterator

from bpy.types import Area, Context, Object
from mathutils import Euler, Vector

from lifemask.blender.job import Status

FRONT = Euler((1.5, 0, 0.35)).to_quaternion()  # a little from above and the side, which shows the depth
FRAMING = 2.0  # the view's distance, in heights of the head


def viewports(context: Context) -> Iterator[Area]:
    windows = context.window_manager.windows
    return (area for window in windows for area in window.screen.areas if area.type == "VIEW_3D")


def user_is_mid_action(context: Context) -> bool:
    busy = ("TRANSFORM_", "SCULPT_", "PAINT_", "MESH_", "GPENCIL_", "GREASE_PENCIL_")
    return any(operator.bl_idname.startswith(busy) for operator in context.window.modal_operators)


def show_progress(context: Context, status: Status | None) -> None:
    text = status and f"Lifemask: {status.step}... {status.share:.0%}    Esc cancels"
    if context.workspace:
        context.workspace.status_text_set(text)
    for area in viewports(context):
        area.tag_redraw()


def reveal(context: Context, head: Object) -> None:
    """Turns the viewport to the head, which is a speck at the usual zoom, and shows its texture."""
    area = context.area if context.area and context.area.type == "VIEW_3D" else next(viewports(context), None)
    if area is None:
        return
    space = area.spaces.active
    if space.shading.color_type == "MATERIAL":  # what has no texture looks the same either way
        space.shading.color_type = "TEXTURE"
    if space.local_view:
        for made in context.selected_objects:
            made.local_view_set(space, True)
    view = space.region_3d
    if view.view_perspective == "CAMERA":
        view.view_perspective = "PERSP"
    view.view_location = head.matrix_world @ (sum(map(Vector, head.bound_box), Vector()) / 8)
    view.view_rotation, view.view_distance = FRONT, FRAMING * head.dimensions.z
