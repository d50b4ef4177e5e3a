"""Draws where two regressors look, on the sample photo: one trained with --plain, and one with attention."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from matplotlib.figure import Figure

from lifemask.model.storage import embedded_model
from lifemask.perception.framing import FACE_MARGIN, face_box
from lifemask.perception.photo import Photo
from lifemask.training.data.label import label_people
from lifemask.training.data.skin import Skin
from lifemask.training.data.turn import turn_photo
from lifemask.training.export import exported_weights
from lifemask.training.networks.regressor import SIZES, Regressor
from lifemask.training.space import SHAPE
from sources import ROOT

SIZE = "small"
NODES = {
    "shape masks": slice(SHAPE),
    "jaw's mask": slice(SHAPE, SHAPE + 1),
    "blinks' masks": slice(SHAPE + 2, SHAPE + 4),
}


def load(path: Path, graph: bool) -> Regressor:
    weights, network = exported_weights(path), Regressor(SIZE, graph)
    network.load_state_dict({name: weights.get(f"network.{name}", own) for name, own in network.state_dict().items()})
    return network.eval().requires_grad_(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("plain", "attentive"):
        parser.add_argument(name, type=Path, help="its regressor.onnx")
    options = parser.parse_args()
    plain, attentive = load(options.plain, graph=False), load(options.attentive, graph=True)
    assert attentive.graph
    (photo,) = label_people([[ROOT / "samples/portrait.jpg"]])
    samples = [photo, turn_photo(Skin(photo, embedded_model()), np.random.default_rng(0))]
    side = SIZES[SIZE].resolution
    crops = np.array([face_box(one.marks).scaled(FACE_MARGIN).cut(Photo("", one.picture), side) for one in samples])
    masks = attentive.graph.masks(attentive.backbone(torch.from_numpy(crops))[-1]).sigmoid()
    maps = {"plain features": plain.backbone(torch.from_numpy(crops))[-1].norm(dim=1)}
    maps |= {name: masks[:, nodes].mean(1) for name, nodes in NODES.items()}

    figure = Figure((1.8 * len(maps), 1.9 * len(crops)), layout="constrained")
    for column, (name, values) in zip(figure.subplots(len(crops), len(maps)).T, maps.items(), strict=True):
        column[0].set_title(name, fontsize=10)
        for axes, crop, cells in zip(column, crops, values.numpy(), strict=True):
            axes.imshow(crop)
            axes.imshow(cv2.resize(cells, (side, side), interpolation=cv2.INTER_CUBIC), cmap="turbo", alpha=0.45)
            axes.set_axis_off()
    figure.savefig(ROOT / "docs/attention.jpg")


if __name__ == "__main__":
    main()
