"""The errors that a user can cause. Each message names the cause and can be shown as it is."""


class LifemaskError(Exception):
    """Base of every error that a user can cause."""


class PhotoError(LifemaskError):
    """A photo cannot be read."""


class VideoError(LifemaskError):
    """A video cannot be read."""


class TakeError(LifemaskError):
    """A recorded take cannot be read."""


class NoFaceError(LifemaskError):
    """A photo or a video does not show the face that was asked for."""


class ModelError(LifemaskError):
    """A morphable model cannot be loaded."""


class OutputError(LifemaskError):
    """A result cannot be written."""
