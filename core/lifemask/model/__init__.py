"""The morphable-model type, its file format, and correspondence between heads."""
