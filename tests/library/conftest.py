import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import lifemask
from lifemask.model.storage import embedded_model

settings.register_profile("quick", max_examples=20, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def model():
    return embedded_model()


@pytest.fixture(scope="session")
def head(sample):
    return lifemask.reconstruct(sample)


@pytest.fixture
def portrait(sample):
    return Image.fromarray(np.array(Image.open(sample)))


@pytest.fixture(scope="session")
def face_gap(model):
    """Mean millimetres between two heads, over the face."""
    face = model.regions["face"] > 0.5
    return lambda one, other: 1000 * np.linalg.norm(one.vertices - other.vertices, axis=1)[face].mean()
