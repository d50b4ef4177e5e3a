"""Builds the embedded head from MakeHuman's CC0 data and the calibration figures in head/figures/."""

from head.assembly import assemble
from head.model import build_model
from lifemask.model.storage import save_model
from sources import ASSETS

if __name__ == "__main__":
    save_model(build_model(assemble()), ASSETS / "head.npz")
