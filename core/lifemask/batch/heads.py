"""Decides which heads are still to be made and under which names, and keeps those that come back."""

import os
from base64 import b64decode, b64encode
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from lifemask.batch.job import Job, Outcome
from lifemask.batch.ledger import Ledger
from lifemask.batch.outputs import Outputs
from lifemask.batch.recipe import Recipe
from lifemask.batch.subjects import Subject
from lifemask.errors import PhotoError


@dataclass(frozen=True)
class Result:
    name: str = ""  # of the head's file, within the output folder
    message: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)  # the recipe's fingerprint, and each photo's digest
    files: dict[str, str] = field(default_factory=dict)  # each one's digest
    picture: str = ""  # Base64

    @property
    def thumbnail(self) -> bytes:
        return b64decode(self.picture)


class Heads:
    def __init__(self, folder: Path, outputs: Outputs, ledger: Ledger, recipe: Recipe, fingerprint: str) -> None:
        self._folder, self._outputs, self._ledger = folder.resolve(), outputs, ledger
        self._recipe, self._fingerprint = recipe, fingerprint
        self._planned: dict[Subject, tuple[str, str, list[str]]] = {}  # the owner, the name and the inputs
        self._refused: dict[str, list[str]] = defaultdict(list)  # an owner's names whose companions' are taken

    def result(self, subject: Subject) -> Result:
        return self._last(self._ledger.get("source", self._source(subject)))

    def plan(self, subject: Subject, remote: bool) -> Job | None:
        """None if its head is there already, as these photos and this recipe make it."""
        if subject.error:
            raise PhotoError(subject.error)
        photos = [self._folder / photo for photo in subject.photos]
        try:
            inputs = [self._fingerprint, *map(self._outputs.digest, photos)]
            last = self._last(owner := self._owner(subject, inputs[1:]))
            if last.inputs == inputs and all(self._outputs.holds(name, [one]) for name, one in last.files.items()):
                return None
            contents = [photo.read_bytes() for photo in photos if remote]
        except OSError as error:
            raise PhotoError(f"Cannot read {error.filename or subject.name}: {error.strerror}.") from error
        suffix, whole = self._recipe.suffix, subject.name.removesuffix("/")
        short = whole if whole != subject.name else whole.rpartition(".")[0]
        stems = [stem for stem in (last.name.removesuffix(suffix), short, whole) if stem]
        name = self._outputs.reserve(stems, suffix, owner, self._refused.get(owner, ()))
        self._planned[subject] = owner, name, inputs
        named = [photo.name if remote else str(photo) for photo in photos]
        return Job(self._recipe, PurePosixPath(name).name, named, contents)

    def keep(self, subject: Subject, outcome: Outcome) -> bool:
        """Writes its files. False if one of their names is taken, and the head must be made again under another."""
        owner, name, inputs = self._planned.pop(subject)
        if not outcome.files:
            raise PhotoError(outcome.message)
        files = {str(PurePosixPath(name).with_name(file)): data for file, data in outcome.files.items()}
        if not all(self._outputs.may_write(file, owner) for file in files):
            self._refused[owner].append(name)
            return False
        digests, picture = self._outputs.write(files, owner), b64encode(outcome.thumbnail).decode()
        result = Result(name, outcome.message, outcome.figures, inputs, digests, picture)
        self._ledger.put("result", [owner, self._recipe.suffix], vars(result))
        self._ledger.commit()
        return True

    def _last(self, owner: str) -> Result:
        return Result(**self._ledger.get("result", [owner, self._recipe.suffix]) or {})

    def _source(self, subject: Subject) -> str:
        """Seen from the output folder, so that the two can move together."""
        with suppress(ValueError):  # on another drive
            return os.path.relpath(self._folder / subject.name, self._outputs.folder)
        return str(self._folder / subject.name)

    def _owner(self, subject: Subject, digests: list[str]) -> str:
        """Where it was first seen. A photo is known by its place or, in a folder that has moved, by its contents."""
        keys = {"source": (source := self._source(subject)), "contents": [subject.name, *digests]}
        known = [self._ledger.get(kind, key) for kind, key in keys.items()]
        owner = known[0] or known[1] or source
        for (kind, key), before in zip(keys.items(), known, strict=True):
            if before != owner:
                self._ledger.put(kind, key, owner)
        return owner
