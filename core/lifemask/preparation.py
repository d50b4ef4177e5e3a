"""Loads what a process's first head needs, on two threads. Without this, each part is loaded when first used."""

import gc
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import lifemask


def prepare(fitted: bool, textured: bool) -> None:
    """`fitted` is for any method but `fast`. A part that fails here fails again, with its message, where it is used."""
    _ = lifemask.load_networks  # explains a library that will not load
    from lifemask.perception.networks import network

    with ThreadPoolExecutor(1) as helper:  # onnxruntime, OpenCV and NumPy let go of the interpreter; imports do not
        for name in ("far_faces", "regressor", *("dense",) * (fitted or textured), *("landmarks",) * fitted):
            helper.submit(network, name)
        _import_pipeline(*("avatar.texture.bake", "geometry.graph") * textured)
        from lifemask.avatar.rig.lifelike import lifelike_keys
        from lifemask.fitting.correction import pliable
        from lifemask.model.storage import embedded_model

        model = embedded_model()
        if textured:
            helper.submit(import_module("lifemask.avatar.texture.bake").make_tables)
        lifelike_keys(model)
        if fitted:
            pliable(model)


def _import_pipeline(*further: str) -> None:
    collecting = gc.isenabled()
    gc.disable()  # imports make many objects and no garbage
    try:
        _ = lifemask.reconstruct
        for module in further:
            import_module(f"lifemask.{module}")
    finally:
        if collecting:
            gc.enable()
