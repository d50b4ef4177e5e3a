"""What the add-on needs from the library: a head in Blender's terms, and the worker. Never imports bpy."""
