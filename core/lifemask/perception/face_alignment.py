"""Landmarks from the face-alignment package (Bulat and Tzimiropoulos 2017), with which Deng et al. labelled."""

from typing import Any

from lifemask.arrays import ByteArray, FloatArray
from lifemask.errors import LifemaskError


class FaceAlignment:
    """A `landmarker` for `reconstruct`. The package downloads its weights when first used; keywords go to it."""

    def __init__(self, **options: Any) -> None:
        try:
            import face_alignment
        except ImportError as error:
            raise LifemaskError("This needs Lifemask's extra [face-alignment].") from error
        # We bring the box, so the detector that loads nothing will do.
        options = {"device": "cpu", "face_detector": "folder", "compile": False} | options
        try:
            self._network = face_alignment.FaceAlignment(face_alignment.LandmarksType.TWO_D, **options)
        except OSError as error:
            raise LifemaskError(f"face-alignment could not fetch its weights ({error}).") from error

    def __call__(self, pixels: ByteArray, box: FloatArray) -> FloatArray:
        return self._network.get_landmarks_from_image(pixels, detected_faces=[box])[0]
