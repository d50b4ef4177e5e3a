"""Reads other makers' morphable models. SciPy and h5py are imported only when a file that needs them is read."""

from lifemask.model.readers.choice import model_files, read_model

__all__ = ["model_files", "read_model"]
