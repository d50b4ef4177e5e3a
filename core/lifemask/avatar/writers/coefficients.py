"""The fit as JSON: coefficients and cameras."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from lifemask.avatar.head import Head
from lifemask.options import FIT_FORMAT_VERSION


def describe_fit(head: Head) -> dict[str, Any]:
    own = head.model.own
    views = [
        {
            "expression": view.expression,
            **({"model_expression": view.model_expression} if own else {}),
            "camera": _plain(view.camera),
            "landmarks": view.landmarks.round(2).tolist(),
        }
        for view in head.views
    ]
    return {
        "lifemask_fit": FIT_FORMAT_VERSION,
        "model": head.model.name,
        **({"terms": own.terms, "origin": own.origin.tolist(), "rest": own.rest.tolist()} if own else {}),
        "identity": head.identity.tolist(),
        "correction": head.correction and _plain(head.correction),
        **({} if head.colour is None else {"colour": head.colour.tolist()}),
        "views": views,
    }


def _plain(record: Any) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in asdict(record).items()}


def encode(head: Head, path: Path) -> dict[Path, bytes]:
    return {path: (json.dumps(describe_fit(head), indent=1) + "\n").encode()}
