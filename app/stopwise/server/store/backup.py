"""A whole installation as one zip, which either database and either blob store can read back.

It holds `backup.json`, a `tables/NAME.jsonl` for each table, and `blobs/KEY` for the stored files.
"""

import base64
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import msgspec
from sqlalchemy import JSON, Connection, LargeBinary, MetaData, Table, select, update

from stopwise.errors import Conflict, InvalidInput, NotFound
from stopwise.server.store import migrate, tables
from stopwise.server.store.blobs import KEY, allow_many_files, owner_of
from stopwise.server.store.context import AppContext

FORMAT = 1
_PASSING = {"tasks", "shards", "workers", "alembic_version"}
_BLOB_OWNERS = ("datasets", "additions", "queues")
_ROWS_AT_ONCE = 2_000


class Contents(msgspec.Struct):
    revision: str
    rows: dict[str, int]
    """By table."""
    blobs: list[str]
    format: int = FORMAT
    """Of the zip. `revision` is that of the rows in it."""


def write(app: AppContext, path: Path) -> Contents:
    """Of one moment, while the service runs. The file is private, and appears whole or not at all."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            contents = _write_moment(app, archive)
            archive.writestr("backup.json", msgspec.json.encode(contents))
        draft.flush()
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)
    return contents


def restore(app: AppContext, path: Path) -> Contents:
    """Into an empty database, all or nothing."""
    try:
        with ZipFile(path) as archive:
            contents = msgspec.json.decode(archive.read("backup.json"), type=Contents)
            if contents.format > FORMAT or contents.revision not in migrate.revisions():
                raise Conflict("newer_backup", "A newer Stopwise wrote this backup. Upgrade Stopwise.")
            with app.database.read() as connection:
                _require_empty(connection)
            for key in contents.blobs:
                with archive.open(f"blobs/{key}") as file:
                    if not KEY.fullmatch(key) or app.blobs.put_file(owner_of(key), file) != key:
                        raise BadZipFile(f"{key} has changed")
            with app.database.write() as connection:
                connection.exec_driver_sql(app.database.schema_lock)
                _restore_tables(connection, archive, contents)
    except (BadZipFile, KeyError, zlib.error, msgspec.DecodeError) as error:
        raise InvalidInput("bad_backup", f"{path} is damaged or is no Stopwise backup: {error}.") from None
    return contents


def _write_moment(app: AppContext, archive: ZipFile) -> Contents:
    """An addition or a deletion may remove any file meanwhile, but one that is open stays readable."""
    allow_many_files()
    missed: set[str] = set()
    while True:
        with ExitStack() as stack:
            with app.database.snapshot() as connection:
                revision, files = _revision(connection), {}
                try:
                    for key in _needed_blobs(connection):
                        files[key] = stack.enter_context(app.blobs.path(key).open("rb"))
                except FileNotFoundError:
                    # A file goes only after its row, so one that a later moment still names is lost.
                    if key in missed:
                        raise _lost(key) from None
                    missed.add(key)
                    continue
                rows, owners = _write_tables(connection, archive)
            keys = [_write_blob(archive, key, file) for key, file in files.items()]
        # Their other files, such as the marks that protect them from tidying.
        for key in sorted(app.blobs.listing().keys() - files.keys()):
            if owner_of(key) in owners:
                with suppress(FileNotFoundError), app.blobs.path(key).open("rb") as file:
                    keys.append(_write_blob(archive, key, file))
        return Contents(revision, rows, keys)


def _revision(connection: Connection) -> str:
    if revision := migrate.check(connection):
        return revision
    raise NotFound("no_database", "There is nothing to back up. Check STOPWISE_DATABASE_URL or --data-dir.")


def _needed_blobs(connection: Connection) -> Iterator[str]:
    """Those that go soonest come first. It asks only for columns that every revision has."""
    datasets, additions, events = tables.datasets.c, tables.additions.c, tables.events.c
    found = connection.execute(select(datasets.upload, datasets.manifest)).all()
    added = connection.execute(select(additions.id, additions.digest, additions.added, additions.error)).all()
    yield from (f"{row.id}/{row.digest}" for row in added if row.added is None and not row.error)
    owners = {owner_of(row.upload) for row in found} | {row.id for row in added}
    yield from _keys_in(msgspec.json.encode([tuple(row) for row in found]).decode(), owners)
    with_model = select(events.queue_id, events.body).where(events.body.contains('"model":"'))
    for queue_id, body in connection.execute(with_model).all():
        yield from _keys_in(body, {queue_id})


def _keys_in(text: str, owners: set[str]) -> set[str]:
    return {key[0] for key in KEY.finditer(text) if key[1] in owners}


def _lost(key: str) -> Conflict:
    return Conflict(
        "blob_missing", f"The file {key} is missing. Check STOPWISE_DATA_DIR and STOPWISE_BLOB_URL."
    )


def _write_tables(connection: Connection, archive: ZipFile) -> tuple[dict[str, int], set[str]]:
    """Gives the number of rows by table, and the owners of blobs."""
    counts, owners, encoder = {}, set(), msgspec.json.Encoder()
    for table in _schema(connection).sorted_tables:
        if table.name in _PASSING:
            continue
        counts[table.name] = 0
        found = connection.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        columns = [str(name) for name in table.c.keys()]  # noqa: SIM118
        with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as file:
            for rows in found.partitions():
                file.write(encoder.encode_lines([dict(zip(columns, row, strict=True)) for row in rows]))
                counts[table.name] += len(rows)
                if table.name in _BLOB_OWNERS:
                    owners |= {row.id for row in rows}
    return counts, owners


def _write_blob(archive: ZipFile, key: str, source: IO[bytes]) -> str:
    # Not compressed: arrays of floats and pictures would barely shrink.
    with archive.open(ZipInfo(f"blobs/{key}"), "w", force_zip64=True) as file:
        shutil.copyfileobj(source, file, 2**20)
    return key


def _restore_tables(connection: Connection, archive: ZipFile, contents: Contents) -> None:
    """Rows go into the schema that they came from, which is then upgraded."""
    _require_empty(connection)
    _schema(connection).drop_all(connection)
    migrate.upgrade(connection, contents.revision)
    for table in _schema(connection).sorted_tables:
        if table.name in contents.rows:
            with archive.open(f"tables/{table.name}.jsonl") as file:
                _insert(connection, table, file)
    migrate.upgrade(connection)
    connection.execute(update(tables.jobs).values(worker=None, ready_at=0))


def _insert(connection: Connection, table: Table, file: IO[bytes]) -> None:
    binary = [column.name for column in table.c if isinstance(column.type, LargeBinary)]
    while rows := [msgspec.json.decode(line) for line in islice(file, _ROWS_AT_ONCE)]:
        for row in rows:
            row |= {name: base64.b64decode(row[name]) for name in binary if row[name] is not None}
        connection.execute(table.insert(), rows)


def _require_empty(connection: Connection) -> None:
    migrate.check(connection)
    for table in _schema(connection).sorted_tables:
        if table.name not in _PASSING and connection.execute(select(table).limit(1)).first():
            raise Conflict("not_empty", f"The database already has {table.name}. Restore into an empty one.")


def _schema(connection: Connection) -> MetaData:
    """Stopwise's tables as this database has them, whatever its revision."""
    schema = MetaData()
    schema.reflect(connection, only=lambda name, _: name in {*tables.metadata.tables, *_PASSING})
    columns: list[Any] = [column for table in schema.tables.values() for column in table.c]
    for column in columns:
        if isinstance(column.type, JSON):
            column.type = JSON(none_as_null=True)
    return schema
