"""Named groups of MediaPipe's landmarks. Where there are two rows, the subject's right comes first."""

import numpy as np

MESH_POINTS = 468  # two irises of five points follow
PUPILS = np.array([468, 473])
OUTER_EYE_CORNERS = np.array([33, 263])
INNER_EYE_CORNERS = np.array([133, 362])
UPPER_LIDS = np.array([[246, 161, 160, 159, 158, 157, 173], [466, 388, 387, 386, 385, 384, 398]])
LOWER_LIDS = np.array([[7, 163, 144, 145, 153, 154, 155], [249, 390, 373, 374, 380, 381, 382]])
BROWS = np.array([[70, 63, 105, 66, 107, 46, 53, 52, 65, 55], [300, 293, 334, 296, 336, 276, 283, 282, 295, 285]])
NOSE_RIDGE = np.array([168, 6, 197, 195, 5, 4, 1, 19, 94, 2])
NOSE_WINGS = np.array([[98, 97, 64, 48, 129, 115, 102], [327, 326, 294, 278, 358, 344, 331]])
OUTER_LIPS = np.array([61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146])
INNER_LIPS = np.array([78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95])
JAW = np.array(
    [127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454, 356]
)
FOREHEAD = np.array([162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389])

LIDS_AND_LIPS = np.concatenate([OUTER_EYE_CORNERS, INNER_EYE_CORNERS, UPPER_LIDS, LOWER_LIDS, INNER_LIPS], axis=None)
# The points that mark something visible. The lattice between them is only interpolated, and adds no accuracy.
FEATURES = np.concatenate([LIDS_AND_LIPS, PUPILS, BROWS, NOSE_RIDGE, NOSE_WINGS, OUTER_LIPS, JAW, FOREHEAD], axis=None)
INNER_FEATURES = np.setdiff1d(FEATURES, np.r_[JAW, FOREHEAD])

# The points nearest to the classic 68: jaw, brows, nose, eyes, outer and inner lips.
CLASSIC_68 = np.r_[
    [127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356],
    [70, 63, 105, 66, 107, 336, 296, 334, 293, 300],
    [168, 197, 5, 4, 98, 97, 2, 326, 327],
    [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380],
    [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181],
    [78, 82, 13, 312, 308, 317, 14, 87],
]


def among_features(landmarks: np.ndarray) -> np.ndarray:
    """Where these landmarks stand in FEATURES, with which the dense points begin."""
    return np.argmax(landmarks[..., None] == FEATURES, axis=-1)
