"""What a batch remembers between runs: JSON values in SQLite, which survives a kill and locks out other runs."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from lifemask.errors import OutputError

LEDGER = "lifemask-batch.db"
SIGNATURE = int.from_bytes(b"LMb1")  # its last character is the format's version


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, kind: str, key: object) -> Any:
        query = "SELECT value FROM entries WHERE kind = ? AND key = ?"
        row = self._database.execute(query, (kind, json.dumps(key))).fetchone()
        return row and json.loads(row[0])

    def put(self, kind: str, key: object, value: object) -> None:
        self._database.execute("REPLACE INTO entries VALUES (?, ?, ?)", (kind, json.dumps(key), json.dumps(value)))

    def values(self, kind: str) -> Iterator[Any]:
        rows = self._database.execute("SELECT value FROM entries WHERE kind = ?", (kind,))
        return (json.loads(value) for (value,) in rows)

    def commit(self) -> None:
        self._database.commit()


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    path = folder / LEDGER
    foreign = OutputError(f"{path} is damaged, or is not this version's record of a batch. Choose another folder.")
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            (signature,) = database.execute("PRAGMA application_id").fetchone()
            if signature != SIGNATURE:
                if database.execute("SELECT * FROM sqlite_master").fetchone():
                    raise foreign
                database.execute(f"PRAGMA application_id = {SIGNATURE}")
                database.execute("CREATE TABLE entries (kind, key, value, PRIMARY KEY (kind, key))")
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            yield Ledger(database)
            database.commit()
    except sqlite3.OperationalError as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise OutputError(f"Cannot write to {folder}: {'another batch is using it' if busy else error}.") from error
    except sqlite3.DatabaseError as error:
        raise foreign from error
