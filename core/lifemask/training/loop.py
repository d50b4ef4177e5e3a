"""The training loop: seeded, resumable, on a GPU if there is one, and across processes under `torchrun`."""

import io
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from lifemask.errors import LifemaskError
from lifemask.files import write_files
from lifemask.resources import ASSETS
from lifemask.training.curves import History, plot_curves
from lifemask.training.echo import echoed
from lifemask.training.export import exported_weights
from lifemask.training.optimisers import make_optimisers, set_rate
from lifemask.training.task import Batch, Task

CHECKPOINT_VERSION = 1
CHECKPOINT_SECONDS = 120
VALIDATIONS = 20


@dataclass(frozen=True)
class Settings:
    steps: int
    batch: int  # in each process
    seed: int
    optimiser: str
    start: str  # "imagenet", "random", "shipped", or the path of an exported network
    economise: bool
    bfloat16: bool
    compile: bool
    workers: int
    echo: int
    validation_size: int
    rate: float = 1.0
    minutes: float | None = None

    def progress(self, steps: int, seconds: float) -> float:
        return min(max(steps / self.steps, seconds / (60 * (self.minutes or np.inf))), 1)


class Examples(Dataset[dict[str, Any]]):
    """Example i depends only on the seed and i, so a resumed run sees what an unbroken one would."""

    def __init__(self, task: Task, seed: int, validation: bool) -> None:
        self.example, self.seed, self.validation = task.example, seed, validation

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.example(np.random.default_rng([self.seed, index]), self.validation)


def train(task: Task, folder: Path, settings: Settings) -> bool:
    """Trains up to `settings.steps`, from the folder's checkpoint if it has one. True in the leading process."""
    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if settings.minutes and processes > 1:
        raise LifemaskError("--minutes works with one process only, since several would not end on the same step.")
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
    if on_gpu := device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    torch.set_flush_denormal(True)
    checkpoint = folder / "checkpoint.pt"
    first, seconds, history, optimisers = _start(task, checkpoint, settings, device)
    fresh = max(settings.batch // settings.echo, 1)
    progress = settings.progress(first, seconds)
    steps = range(first, settings.steps if progress < 1 else first)
    batches = [range(start := (step * processes + rank) * fresh, start + fresh) for step in steps]
    loading: dict[str, Any] = {"batch_sampler": batches, "num_workers": settings.workers, "pin_memory": on_gpu}
    loader: Iterable[Batch] = DataLoader(Examples(task, settings.seed, False), **loading)
    if settings.echo > 1:
        loader = echoed(loader, settings.batch, device)
    held_out = list(DataLoader(Examples(task, 0, True), settings.batch, sampler=range(settings.validation_size)))

    network: Any = task.network
    if processes > 1:
        distributed.init_process_group("nccl" if on_gpu else "gloo")
        network = DistributedDataParallel(network)
    if settings.compile:
        network = torch.compile(network)

    def measure(module: Any, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        batch = {name: values.to(device, non_blocking=True) for name, values in batch.items()}
        with torch.autocast(device.type, torch.bfloat16, settings.bfloat16):
            result = module(batch["picture"])
        return task.losses(result, batch, progress)

    recent, saved, clock = [], time.monotonic(), None
    bar = tqdm(loader, folder.name, settings.steps, initial=first, disable=rank > 0, mininterval=2, smoothing=0.05)
    for step, batch in enumerate(bar, first + 1):
        set_rate(optimisers, progress, settings.rate)
        figures = measure(network, batch, progress)
        figures["loss"].backward()
        torch.nn.utils.clip_grad_norm_(task.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.step()
        task.zero_grad()
        recent.append({name: value.detach() for name, value in figures.items()})
        now = time.monotonic()
        seconds, clock = seconds + now - (clock or now), now  # the first step, which may compile, does not count
        before, progress = progress, settings.progress(step, seconds)
        if due := int(VALIDATIONS * progress) > int(VALIDATIONS * before):
            with torch.no_grad():
                unseen = _means([measure(task.eval().network, batch, progress) for batch in held_out])
            task.train()
            history.append({"step": step, "training": _means(recent), "validation": unseen})
            recent.clear()
            bar.set_postfix({name: value for name, value in unseen.items() if name != "loss"})
        if rank == 0 and (due or time.monotonic() > saved + CHECKPOINT_SECONDS):
            state = {
                "lifemask_checkpoint": CHECKPOINT_VERSION,
                "step": step,
                "seconds": seconds,
                "history": history,
                "task": task.state_dict(),
            }
            torch.save(state | {"optimisers": [one.state_dict() for one in optimisers]}, buffer := io.BytesIO())
            write_files({checkpoint: buffer.getvalue()})
            saved = time.monotonic()
        if progress == 1:
            break
    if processes > 1:
        distributed.destroy_process_group()
    if rank == 0:
        write_files({folder / "curves.png": plot_curves(history)})
    return rank == 0


def load_exported(task: Task, path: Path) -> None:
    try:
        stored = exported_weights(path)
        task.load_state_dict(
            {name: stored[name] if own.is_floating_point() else own for name, own in task.state_dict().items()}
        )
    except Exception as error:  # protobuf's, torch's, and a missing name
        raise LifemaskError(f"{path} is not a network that was exported with these settings.") from error


def _resume(task: Task, checkpoint: Path) -> dict[str, Any]:
    """Returns the rest of the checkpoint."""
    try:
        state = torch.load(checkpoint, "cpu", weights_only=True)
        task.load_state_dict(state.pop("task"))
    except Exception as error:  # torch raises half a dozen kinds
        raise LifemaskError(f"{checkpoint} is not a checkpoint of a network with these settings.") from error
    return state


def _start(
    task: Task, checkpoint: Path, settings: Settings, device: torch.device
) -> tuple[int, float, History, list[torch.optim.Optimizer]]:
    state: dict[str, Any] = {"step": 0, "history": [], "optimisers": []}
    if checkpoint.exists():
        state = _resume(task, checkpoint)
    elif settings.start == "imagenet":
        task.backbone.load_pretrained()
    elif settings.start == "shipped":
        load_exported(task, ASSETS / f"{checkpoint.parent.name}.onnx")
    elif settings.start != "random":
        load_exported(task, Path(settings.start))
    if settings.economise:
        task.backbone.economise()
    task.to(device).network.to(memory_format=torch.channels_last)
    optimisers = make_optimisers(task, settings.optimiser)
    try:
        for optimiser, its_state in zip(optimisers, state["optimisers"], strict=bool(state["step"])):
            optimiser.load_state_dict(its_state)
    except ValueError as error:
        raise LifemaskError(f"{checkpoint} was made with another --optimiser or --economise.") from error
    return state["step"], state.get("seconds", 0.0), state["history"], optimisers


def _means(rows: list[dict[str, torch.Tensor]]) -> dict[str, float]:
    return {name: torch.stack([row[name] for row in rows]).mean().item() for name in rows[0]}
