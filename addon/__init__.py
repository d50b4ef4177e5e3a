"""Lifemask in Blender. Enabling it loads nothing heavy: the libraries live in a child process."""

import sys

import bpy

# An update in a running Blender replaces the library's files, but not what has been imported from them.
for _name in [name for name in sys.modules if name.partition(".")[0] == "lifemask"]:
    del sys.modules[_name]

from . import (  # noqa: E402
    animate,
    attach,
    command,
    export,
    expression,
    likeness,
    menus,
    models,
    panels,
    pin_overlay,
    pins,
    reconstruct,
    refit,
    views,
    worker,
)

MODULES = models, reconstruct, refit, pins, views, expression, attach, export, panels, animate, menus
CLASSES = [each for module in MODULES for each in module.CLASSES]
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(CLASSES)
_commands: list[object] = []


def register() -> None:
    _register_classes()
    likeness.register()
    pin_overlay.register()
    bpy.utils.register_tool(pins.PinsTool, separator=True)
    bpy.types.VIEW3D_MT_add.append(menus.draw_add_menu)
    bpy.types.TOPBAR_MT_file_import.append(menus.draw_import_menu)
    bpy.types.TOPBAR_MT_file_export.append(menus.draw_export_menu)
    _commands.append(bpy.utils.register_cli_command("lifemask", command.run))


def unregister() -> None:
    worker.stop()
    bpy.utils.unregister_cli_command(_commands.pop())
    bpy.types.TOPBAR_MT_file_export.remove(menus.draw_export_menu)
    bpy.types.TOPBAR_MT_file_import.remove(menus.draw_import_menu)
    bpy.types.VIEW3D_MT_add.remove(menus.draw_add_menu)
    bpy.utils.unregister_tool(pins.PinsTool)
    pin_overlay.unregister()
    likeness.unregister()
    _unregister_classes()
