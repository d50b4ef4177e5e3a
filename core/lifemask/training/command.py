"""The arguments of `lifemask train`. Importing this loads nothing heavy."""

import argparse
from importlib import import_module
from pathlib import Path

from lifemask.errors import LifemaskError


def add_steps(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(title="steps", metavar="STEP", dest="step", required=True)
    parser.set_defaults(run=_run)

    def step(name: str, summary: str) -> argparse.ArgumentParser:
        added = steps.add_parser(
            name, help=summary, description=summary, formatter_class=argparse.ArgumentDefaultsHelpFormatter
        )
        added.add_argument("work", type=Path, metavar="WORK", help="the folder for samples, checkpoints and results")
        return added

    add = step("label", "label photos with our own fit").add_argument
    add("data", type=Path, metavar="DATA", help="the folder that holds fairface/ and london/")
    add("--networks", type=Path, metavar="FOLDER", help="label with these networks in place of the embedded ones")
    add("--face-alignment", action="store_true", help="also fit to that package's landmarks, as the paper does")

    add = step("synthesize", "turn the labelled photos in 3D, and render heads in their skins").add_argument
    add("--rounds", type=_positive, default=2, help="each makes about three samples for every photo")
    add("--facekit", type=Path, help="the ICT-FaceKit folder, whose heads are then rendered too")
    add("--seed", type=int, default=0)

    regressor, dense = step("regressor", "train the regressor"), step("dense", "train the dense network")
    add = regressor.add_argument
    add("--size", choices=["small", "large", "paper"], default="small", help="MobileNet-V3, or the paper's V1")
    add("--plain", action="store_true", help="leave out the attention masks and graph convolutions")
    add("--schedule", choices=["fwpdc", "L1", "L2", "L3"], default="L3", help="the paper's combinations of losses")
    add("--300w-lp", type=Path, dest="three_hundred", metavar="FOLDER", help="train on this in place of WORK's samples")
    for network, batch in ((regressor, 64), (dense, 32)):
        add = network.add_argument
        add("--name", default="run", help="results go to WORK/NAME/")
        add("--steps", type=_positive, default=12000)
        add("--minutes", type=float, help="end after this long if that comes first, with the rate decayed in time")
        add("--batch", type=_positive, default=batch, help="pictures in each process")
        add("--seed", type=int, default=0)
        add("--optimiser", choices=["muon", "adamw", "sgd"], default="muon", help="sgd is the paper's")
        add("--rate", type=float, default=1.0, help="times the optimiser's usual rate")
        add("--start", default="imagenet", help="imagenet, random, shipped, or the path of a trained .onnx")
        add("--economise", action="store_true", help="hold the pretrained layers fixed that cost a CPU most")
        add("--bfloat16", action="store_true", help="faster on GPUs and on CPUs that have it")
        add("--compile", action="store_true", help="use torch.compile")
        add("--workers", type=int, default=0, help="processes that prepare pictures; a GPU needs many")
        add("--echo", type=_positive, default=1, help="use each prepared picture this often, to keep a GPU busy")
        add("--validation-size", type=_positive, default=256)


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def _run(options: argparse.Namespace) -> None:
    try:
        steps = import_module("lifemask.training.steps")
        getattr(steps, options.step)(options)
    except ModuleNotFoundError as error:
        raise LifemaskError(f"Training needs {error.name}. Install Lifemask with its extra [train].") from error
    except OSError as error:
        raise LifemaskError(str(error)) from error
