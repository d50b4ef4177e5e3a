"""Data echoing (Choi et al. 2019): examples are used several times, since a GPU outruns the cores that prepare them."""

from collections.abc import Iterable, Iterator

import torch

from lifemask.training.task import Batch

KEPT_BATCHES = 256


def echoed(fresh: Iterable[Batch], size: int, device: torch.device) -> Iterator[Batch]:
    """For each small batch of fresh examples, one of `size` drawn from the most recent."""
    kept: Batch = {}
    capacity, count = KEPT_BATCHES * size, 0
    for batch in fresh:
        added = len(batch["picture"])
        places = torch.arange(count, count := count + added, device=device) % capacity
        for name, values in batch.items():
            if name not in kept:
                kept[name] = torch.empty(capacity, *values.shape[1:], dtype=values.dtype, device=device)
            kept[name][places] = values.to(device, non_blocking=True)
        chosen = torch.randint(min(count, capacity), (size,), device=device)
        yield {name: values[chosen] for name, values in kept.items()}
