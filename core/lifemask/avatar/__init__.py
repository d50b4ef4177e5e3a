"""Parameters -> head: shape keys, texture and file writers."""
