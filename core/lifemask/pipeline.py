"""Where the stages meet: photos -> observations -> parameters -> head."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.head import Head
from lifemask.blas import one_blas_thread
from lifemask.errors import LifemaskError, NoFaceError
from lifemask.fitting.pins import Pin, check_pins
from lifemask.fitting.placing import ENOUGH_PINS, placed_by_pins
from lifemask.fitting.stages import Solution, fit, solve
from lifemask.fitting.strangers import stranger_warnings
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model
from lifemask.options import DEFAULT_METHOD, METHODS, TEXTURE_SIZES, TEXTURES, VARIANTS, Finish
from lifemask.perception.faces import face_in_box, find_faces
from lifemask.perception.networks import Networks
from lifemask.perception.observation import Landmarker, Observation
from lifemask.perception.photo import Photo, PhotoSource, load_photo
from lifemask.perception.regression import Regression

Box = Sequence[float] | FloatArray
MIN_BOX_SIDE = 8  # pixels


@one_blas_thread()
def reconstruct(
    photos: PhotoSource | Sequence[PhotoSource],
    *,
    method: str = DEFAULT_METHOD,
    model: MorphableModel | None = None,
    face: int = 0,
    box: Box | None = None,
    pins: Mapping[int, Sequence[Pin]] | None = None,
    likeness: float = 1.0,
    texture: str = Finish.texture,
    texture_size: int = Finish.texture_size,
    identity_keys: int = Finish.identity_keys,
    light: bool = Finish.light,
    mixes: bool = Finish.mixes,
    networks: Networks | None = None,
    landmarker: Landmarker | None = None,
    progress: Callable[[float, str], None] = lambda share, step: None,
) -> Head:
    """Fits a head to a photo, or to several of one person. A photo is a path or an RGB uint8 array.

    `face` chooses among several faces, largest first. `box` is a rough (left, top, right, bottom) around the face,
    and skips detection. `pins` holds a list for some photos, by their index; such a photo needs no detectable face.
    `likeness` runs from the average face, at 0, to the person's.
    `texture="model"` paints the model's own colours, and `identity_keys` makes so many identity modes shape keys.
    `light` gives a mesh of about 5,000 triangles, and `mixes` adds visemes and VRM's presets as keys.
    `networks` replace the embedded ones, and `landmarker` is a further source of 68 landmarks.
    `progress` is told the share done and the step that begins.
    """
    sources: list[Any] = list(photos) if isinstance(photos, list | tuple) else [photos]
    check_options(len(sources), method, model, networks, face, box)
    model, networks = model or embedded_model(), networks or Networks({})
    check_finish(finish := Finish(texture, texture_size, identity_keys, light, mixes), model)
    check_guidance(pins := {} if pins is None else pins, likeness, len(sources))
    observations, kept_pins, warnings, misses = [], [], [], []
    for index, source in enumerate(sources):
        progress(0.7 * index / len(sources), "Finding the face")
        photo = load_photo(source, f"Picture {index + 1}" if len(sources) > 1 else "The picture")
        check_pins(its_pins := pins.get(index, ()), photo.name, photo.size)
        try:
            seen, remarks = observe(photo, model, networks, landmarker, face, box, pins.get(index))
        except NoFaceError as error:
            misses.append(str(error))
            continue
        observations.append(seen)
        kept_pins.append(its_pins)
        warnings += remarks
    if not observations:
        raise NoFaceError(" ".join(misses))
    progress(0.7, "Fitting the head")
    warnings += [f"{miss} It was left out." for miss in misses]
    if method != "fast":
        warnings += stranger_warnings(observations)
    if not pins and likeness == 1:
        return Head(model, fit(model, observations, method), observations, warnings, finish, method == "fast")
    solution = solve(model, observations, method, kept_pins)
    return head_from(model, solution, solution.tempered(likeness), observations, warnings, finish)


def observe(
    photo: Photo,
    model: MorphableModel,
    networks: Networks,
    landmarker: Landmarker | None = None,
    face: int = 0,
    box: Box | None = None,
    pins: Sequence[Pin] | None = None,
) -> tuple[Observation, list[str]]:
    """The chosen face, and warnings. With `pins`, even none, a photo without a face is placed by those."""
    try:
        found, others = _choose_face(photo, networks, face, box)
    except NoFaceError as error:
        if pins is None:
            raise
        waits = [f"{error} Place the head on it with {ENOUGH_PINS} pins or more."] * (len(pins) < ENOUGH_PINS)
        return placed_by_pins(model.working, photo, networks, pins), waits
    crowded = (
        f"{photo.name} shows {others + 1} faces, and face {face} was used. "
        f"Choose another by its number, from 0 (the largest) to {others}."
    )
    return Observation(photo, found, networks, landmarker), [crowded] * bool(others)


def head_from(
    model: MorphableModel,
    faithful: Solution,
    tempered: Solution,
    observations: list[Observation],
    warnings: list[str],
    finish: Finish,
) -> Head:
    head = Head(model, faithful.views, observations, warnings, finish, pins=faithful.pins)
    if tempered is faithful:
        return head
    return Head(model, tempered.views, observations, warnings, finish, pins=faithful.pins, faithful=head)


def check_guidance(pins: object, likeness: object, count: int) -> None:
    if not (isinstance(pins, Mapping) and all(index in range(count) for index in pins)):
        raise LifemaskError(f"pins= takes a dictionary from a photo's index, 0 to {count - 1}, to a list of pins.")
    if not (isinstance(likeness, Real) and 0 <= float(likeness) <= 1):
        raise LifemaskError(f"The likeness must be from 0 to 1, not {likeness!r}.")


def check_options(count: int, method: str, model: object, networks: object, face: int, box: Box | None) -> None:
    if not count:
        raise LifemaskError("No photo was given.")
    if method not in (*METHODS, *VARIANTS):
        raise LifemaskError(f"Unknown method {method!r}. Choose one of {', '.join(METHODS)}.")
    check_choices(model, networks, face)
    if box is not None and count > 1:
        raise LifemaskError("A box belongs to one photo, so it cannot be used with several.")


def check_choices(model: object, networks: object, face: int) -> None:
    if not isinstance(model, MorphableModel | None):
        raise LifemaskError("model= takes what lifemask.load_model() returns.")
    if not isinstance(networks, Networks | None):
        raise LifemaskError("networks= takes what lifemask.load_networks() returns.")
    if not isinstance(face, Integral) or face < 0:
        raise LifemaskError(f"The face's number must be 0 (the largest) or more, not {face!r}.")


def check_finish(finish: Finish, model: MorphableModel) -> None:
    if finish.texture not in tuple(TEXTURES):
        raise LifemaskError(f"Unknown texture {finish.texture!r}. Choose one of {', '.join(TEXTURES)}.")
    if finish.texture == "model" and not (model.own and model.own.colour_basis is not None):
        raise LifemaskError(f"{model.name} has no colour basis, so its texture must come from the photos.")
    for what, value, allowed in (
        ("texture's size", finish.texture_size, TEXTURE_SIZES),
        ("number of identity keys", finish.identity_keys, range(model.identity.shape[2] + 1)),
    ):
        if not isinstance(value, Integral) or value not in allowed:
            raise LifemaskError(f"The {what} must be a whole number from {allowed[0]} to {allowed[-1]}, not {value!r}.")
    for name, switch in (("light", finish.light), ("mixes", finish.mixes)):
        if not isinstance(switch, Integral | np.bool_):
            raise LifemaskError(f"{name}= takes True or False, not {switch!r}.")


def _choose_face(photo: Photo, networks: Networks, face: int, box: Box | None) -> tuple[Regression, int]:
    """The chosen face, and how many others there are."""
    if box is not None:
        return face_in_box(photo, networks["regressor"], _checked_box(photo, box)), 0
    faces = find_faces(photo, networks, face + 1)
    if not faces:
        raise NoFaceError(f"No face was found in {photo.name}.")
    if face >= len(faces):
        raise NoFaceError(f"{photo.name} has no face {face}: {len(faces)} found, numbered from 0.")
    return faces[face], len(faces) - 1


def _checked_box(photo: Photo, box: Box) -> FloatArray:
    try:
        corners = np.array(box, float).reshape(2, 2)
    except (TypeError, ValueError):
        corners = np.zeros((2, 2))
    inside = np.diff(np.clip(corners, 0, photo.size), axis=0)
    if not (np.all(inside >= MIN_BOX_SIDE) and np.all(np.abs(corners) < 4 * max(photo.size))):
        raise LifemaskError(f"The box must be (left, top, right, bottom) in pixels and lie on the photo, not {box!r}.")
    return corners
