"""`lifemask track`. Importing this loads nothing heavy."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

import lifemask
from lifemask.errors import OutputError
from lifemask.files import check_output
from lifemask.options import TAKE_SUFFIXES


def add_tracking(parser: argparse.ArgumentParser, announce: Callable[[float, str], None]) -> None:
    parser.description = "Record ARKit weights, head pose and gaze for each frame of a video."
    parser.set_defaults(run=_track, announce=announce)
    add = parser.add_argument
    add("video", metavar="VIDEO", help="a local video file")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="a .csv in Live Link Face's format")
    add("--head", type=Path, metavar="FIT", help="this person's saved .json (default: fit a head to the clip)")
    add("--face", type=int, default=0, metavar="N", help="which of several faces, from 0 (the largest, and default)")
    add("--mirror", action="store_true", help="exchange left and right, for a mirrored selfie")
    add("--model", type=Path, metavar="PATH", help="the model that the head was fitted with")
    add("--networks", type=Path, metavar="FOLDER", help="networks that `lifemask train` wrote")


def _track(options: argparse.Namespace) -> None:
    check_output(options.output, TAKE_SUFFIXES)
    if all(map(os.path.exists, (options.output, options.video))) and options.output.samefile(options.video):
        raise OutputError(f"Cannot write {options.output}: that would replace the video itself.")
    take = lifemask.track(
        options.video,
        options.head,
        face=options.face,
        mirror=options.mirror,
        model=options.model and lifemask.load_model(options.model, options.announce),
        networks=options.networks and lifemask.load_networks(options.networks),
        progress=options.announce,
    )
    take.save(options.output)
    for warning in take.warnings:
        print(f"lifemask: warning: {warning}", file=sys.stderr)
