"""Labels a photo's skin and hair from the fitted head, the person's outline and colour. Doubt is left open."""

import cv2
import numpy as np

from lifemask.arrays import BoolArray, ByteArray, FloatArray
from lifemask.geometry.raster import Raster
from lifemask.training.data.annotate import Staged
from lifemask.training.data.sample import ANY, FACIAL_HAIR, OTHER, SCALP_HAIR, SKIN
from lifemask.training.data.zones import zones

MIN_PIXELS = 40


def guess_materials(picture: ByteArray, person: FloatArray, head: Staged, raster: Raster) -> ByteArray:
    layers = zones(head.model) | {name: head.model.regions[name] for name in ("face", "scalp", "neck")}
    painted = raster.paint(np.column_stack([*layers.values(), head.facing + 2])).transpose(2, 0, 1)
    zone, covered, frontal = dict(zip(layers, painted > 0.5, strict=False)), painted[-1] > 0, painted[-1] > 2.55

    def grown(mask: BoolArray, metres: float) -> BoolArray:
        return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) <= metres * head.scale

    logs = np.log(cv2.GaussianBlur(picture, (0, 0), 1).astype(np.float32) + 14)
    tones = logs @ np.array([[0.3, 1, 0], [0.59, -1, 1], [0.11, 0, -1]], np.float32)  # brightness and two tints

    def typical(where: BoolArray) -> FloatArray:
        return np.median(tones[where], axis=0) if where.sum() > MIN_PIXELS else np.full(3, np.nan)

    def tint_from(tone: FloatArray) -> FloatArray:
        return np.hypot(tones[..., 1] - tone[1], tones[..., 2] - tone[2])

    rows = np.arange(len(picture))[:, None]
    brow, chin = head.camera.project(head.model.landmarks.on(head.vertices))[[19, 8], 1]
    skin, hair = typical(zone["cheeks"] & frontal), typical(grown(zone["scalp"], 0.01) & (person > 0.9) & (rows < brow))
    tint, darker = tint_from(skin), skin[0] - tones[..., 0]
    like_skin = (tint < 0.16) & (darker < 0.55) & (darker > -0.5)
    # Hair is never blue, green or bright red; such a colour is a hat or a scarf.
    natural = -0.1 < hair[1] < 0.55 and -0.15 < hair[2] < 0.45 and np.linalg.norm(hair - skin) > 0.3
    nearer_hair = np.linalg.norm(tones - hair, axis=2) < 0.7 * np.linalg.norm(tones - skin, axis=2)
    like_hair = natural & nearer_hair & (tint_from(hair) < 0.2) & (np.abs(tones[..., 0] - hair[0]) < 0.8) & ~like_skin
    inside, outside = ~grown(~covered, 0.003), ~grown(covered, 0.006)

    labels = np.full(picture.shape[:2], ANY, np.uint8)
    labels[outside & (rows < chin) & ~grown(zone["beard"], 0.02)] = SCALP_HAIR | OTHER
    labels[outside & ~like_skin & (rows > chin + 0.05 * head.scale)] = SCALP_HAIR | OTHER
    labels[inside & zone["neck"] & (tint > 0.3)] = ANY - SKIN
    labels[outside & (tint > 0.3) & (tint_from(hair) > 0.35)] = OTHER
    labels[like_hair & (person > 0.8) & (rows < chin) & (zone["upper"] | zone["scalp"] | outside)] = SCALP_HAIR
    labels[~grown(covered, 0.002) & (person < 0.15)] = OTHER
    labels[inside & zone["face"] & ~zone["upper"] & (tint < 0.22) & (darker < 1.1)] = SKIN
    labels[inside & like_skin & (person > 0.6) & ~zone["scalp"]] = SKIN
    clear = np.mean(like_skin[zone["cheeks"]].tolist() or [0]) > 0.8  # so no dark glasses, hand or hard shadow
    if clear:
        labels[inside & zone["features"] & ~(zone["brows"] & grown(labels == SCALP_HAIR, 0.008))] = SKIN
    stubble = inside & zone["beard"] & (darker > 0.3) & (tint < 0.3)
    labels[stubble] |= SKIN | FACIAL_HAIR
    if clear and skin[0] - typical(zone["beard"] & frontal & zone["face"])[0] > 0.5:
        labels[stubble & zone["face"] & (darker > 0.55)] = FACIAL_HAIR
    return labels
