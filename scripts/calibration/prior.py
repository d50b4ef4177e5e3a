"""Measures a mean and a spread for each slider and field, against ICT-FaceKit's scanned adults."""

import numpy as np

from head.assembly import Assembly
from head.identity import POPULATION_SPREADS, collect_atoms, importance, without_pose
from head.skin import MIRROR, registration_landmarks
from lifemask.geometry.mesh import triangulate
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.registration import Template
from lifemask.training.data.facekit import FaceKit, register_facekit

NOISE = 0.3  # millimetres that the atoms need not explain
MEAN_NOISE = 0.5
ROUNDS = 25
# Share of its default spread that every atom keeps, since the scans hold no children and few extremes.
FLOOR = 0.25


def measure_prior(head: Assembly, kit: FaceKit) -> dict[str, list[float]]:
    atoms = collect_atoms(head)
    marks = registration_landmarks(head.skin)
    anchors = SurfacePoints(np.array(list(marks.values()))[:, None], np.ones((len(marks), 1)))
    basis = (atoms.offsets * atoms.spreads / 1000).astype(np.float32)
    outside = triangulate(head.skin.quads[head.skin.islands["exterior"]])
    pairing = register_facekit(Template(head.skin.vertices / 1000, outside, anchors, basis), list(marks), kit)
    back = pairing.registration.placement.rotation
    mean = 1000 * pairing.on_target.on(kit.mean) @ back
    modes = 1000 * back.T @ pairing.on_target.on(kit.identity.transpose(1, 2, 0))

    paired = (pairing.gaps < 0.0015) & (pairing.gaps[head.skin.twins] < 0.0015)
    fitted = 1000 * pairing.registration.vertices @ back
    offsets = np.dstack([np.where(paired[:, None], mean, fitted) - head.skin.vertices, modes])
    offsets = without_pose(head, offsets)
    offsets = (offsets + offsets[head.skin.twins] * MIRROR[:, None]) / 2
    weights = np.sqrt(np.maximum(importance(head), 0.3) * paired * head.regions["exterior"][: len(paired)])
    design, observed = ((weights[:, None, None] * one).reshape(-1, one.shape[2]) for one in (atoms.offsets, offsets))
    gram, projected = design.T @ design, design.T @ observed

    # Automatic relevance determination, with MacKay's update; the scanned modes stand in for a sample of people.
    adult = np.array([name not in ("baby", "child") for name in atoms.names])
    floor = (FLOOR * atoms.spreads) ** 2
    variances = atoms.spreads**2 * np.where(adult, 1, 1e-6)
    for _ in range(ROUNDS):
        posterior = np.linalg.inv(gram / NOISE**2 + np.diag(1 / variances))
        used = np.sum((posterior @ projected[:, 1:] / NOISE**2) ** 2, axis=1)
        determined = np.maximum(1 - np.diag(posterior) / variances, 1e-9)
        variances = np.where(adult, np.clip(used / determined, floor, (4 * atoms.spreads) ** 2), variances)
    means = np.linalg.solve(gram + np.diag(MEAN_NOISE**2 / variances), projected[:, 0])
    spreads = np.maximum(np.sqrt(variances), [POPULATION_SPREADS.get(name, 0) for name in atoms.names])
    return dict(zip(atoms.names, np.column_stack([means, spreads]).tolist(), strict=True))
