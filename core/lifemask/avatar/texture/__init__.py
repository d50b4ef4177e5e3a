"""Photos -> the maps of the head's material."""
