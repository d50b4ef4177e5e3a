"""Data echoing (Choi et al. 2019): examples are used several times, since a GPU outruns the cores that prepare them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import torch

from lifemask.training.task import Batch

KEPT_BATCHES = 256


def echoed(fresh: Iterable[Batch], size: int, most: int, device: torch.device) -> Iterator[Batch]:
    """Batches of `size` from the most recent of endless fresh examples, which are used `most` times each at most."""
    kept: Batch = {}
    capacity, stored, source = KEPT_BATCHES * size, 0, iter(fresh)
    with ThreadPoolExecutor(1) as fetcher:
        pending = fetcher.submit(next, source)
        for drawn in count(size, size):
            ready = pending.done()
            while ready or drawn > most * stored:
                batch, pending, ready = pending.result(), fetcher.submit(next, source), False
                places = torch.arange(stored, stored := stored + len(batch["picture"]), device=device) % capacity
                for name, values in batch.items():
                    if name not in kept:
                        kept[name] = torch.empty(capacity, *values.shape[1:], dtype=values.dtype, device=device)
                    kept[name][places] = values.to(device, non_blocking=True)
            chosen = torch.randint(min(stored, capacity), (size,), device=device)
            yield {name: values[chosen] for name, values in kept.items()}
