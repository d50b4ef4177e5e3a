from pathlib import Path

import numpy as np
import pytest

import lifemask


def test_the_fit_follows_a_landmarker(sample, head):
    view = head.views[0]
    crop, goal = view.observation.face.box.scaled(2), view.landmarks + np.array([0, 5])

    def landmarker(pixels, box):
        return len(pixels) * crop.from_photo(goal)

    found = lifemask.reconstruct(sample, method="landmarks", landmarker=landmarker).views[0].landmarks
    assert np.linalg.norm(found - goal, axis=1)[17:].mean() < 1  # the jaw's follow the outline
    with pytest.raises(lifemask.LifemaskError, match="must return"):
        lifemask.reconstruct(sample, landmarker=lambda pixels, box: None)


def test_face_alignment_runs_on_its_own_classes(sample, tmp_path, monkeypatch):
    """Its real weights need a download, so this checks the wiring with random ones."""
    package, torch = pytest.importorskip("face_alignment"), pytest.importorskip("torch")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    weights = tmp_path / "hub/checkpoints" / Path(package.api.models_urls["2DFAN-4"]).name
    weights.parent.mkdir(parents=True)
    torch.manual_seed(0)
    torch.save(package.models.FAN(4).state_dict(), weights)
    landmarker = lifemask.FaceAlignment(flip_input=False)
    seen = lifemask.reconstruct(sample, method="fast", landmarker=landmarker).views[0].observation
    assert seen.outside_landmarks.shape == (68, 2)
    assert len(np.unique(seen.outside_landmarks, axis=0)) > 10
    assert np.abs(seen.face.box.from_photo(seen.outside_landmarks) - 0.5).max() < 1.2
