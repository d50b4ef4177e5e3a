"""The head as one photo shows it."""

from dataclasses import dataclass
from functools import cached_property

from lifemask.arrays import FloatArray
from lifemask.avatar.key_weights import key_weights
from lifemask.avatar.shape import Shape
from lifemask.fitting.camera import Camera
from lifemask.fitting.evidence import model_points
from lifemask.fitting.own_parameters import own_expression
from lifemask.fitting.pins import Pin, Pixel, pin_under
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import blend
from lifemask.perception.observation import Observation


@dataclass(frozen=True, eq=False, repr=False)
class View:
    observation: Observation
    fit: PosedHead
    _shape: Shape
    pins: tuple[Pin, ...]

    def pin(self, at: Pixel, to: Pixel) -> Pin:
        """A pin that says: the place on the head that lies `at` this pixel belongs at that one."""
        surface = self._shape.fitted.shape(self.fit.identity, self.fit.expression)
        return pin_under(self._shape.model.working, surface, self.camera, at, to)

    @cached_property
    def camera(self) -> Camera:
        return self.fit.pose.camera

    @cached_property
    def landmarks(self) -> FloatArray:
        """(68, 2) pixels, hidden ones too."""
        return self.camera.project(model_points(self._shape.fitted)["marks"].at(self.fit.identity, self.fit.expression))

    @cached_property
    def _weights(self) -> FloatArray:
        return key_weights(self._shape, self.fit.expression)

    @cached_property
    def expression(self) -> dict[str, float]:
        """The weight of each ARKit key, 0..1."""
        return dict(zip(self._shape.model.expression_names, self._weights.tolist(), strict=True))

    @cached_property
    def model_expression(self) -> dict[str, float]:
        """The same expression in a loaded model's own keys, in place of the ARKit ones."""
        model = self._shape.model
        return own_expression(model, self.surface - self._shape.neutral) if model.own else {}

    @cached_property
    def vertices(self) -> FloatArray:
        """(V, 3) with the keys at `expression`."""
        return self._shape.neutral + blend(self._shape.keys, self._weights)

    @cached_property
    def working_surface(self) -> FloatArray:
        return self._shape.working_neutral + blend(self._shape.fitted.expressions, self.fit.expression)

    @cached_property
    def surface(self) -> FloatArray:
        """(V, 3) as the solver found them, before the keys were adapted."""
        shape = self._shape
        return shape.neutral + shape.model.carry(self.working_surface - shape.working_neutral)
