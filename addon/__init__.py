"""Lifemask in Blender. Enabling it loads nothing heavy: the libraries live in a child process."""

import bpy

from . import command, menus, models, panels, reconstruct, views, worker

CLASSES = [*models.CLASSES, *reconstruct.CLASSES, *views.CLASSES, *panels.CLASSES, *menus.CLASSES]
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(CLASSES)
_commands: list[object] = []


def register() -> None:
    _register_classes()
    bpy.types.VIEW3D_MT_add.append(menus.draw_add_menu)
    _commands.append(bpy.utils.register_cli_command("lifemask", command.run))


def unregister() -> None:
    worker.stop()
    bpy.utils.unregister_cli_command(_commands.pop())
    bpy.types.VIEW3D_MT_add.remove(menus.draw_add_menu)
    _unregister_classes()
