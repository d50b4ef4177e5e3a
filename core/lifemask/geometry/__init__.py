"""Mesh mathematics that every stage shares."""
