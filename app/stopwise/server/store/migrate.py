"""Brings a database to the newest schema."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, inspect

from stopwise.errors import Conflict
from stopwise.server.store.database import Database, holds_any_text
from stopwise.server.store.tables import metadata


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "stopwise_migrations:.")
    return config


def revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()]


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def migrate(database: Database, *, may_upgrade: bool = True) -> None:
    """All or nothing, and safe to start from several processes at once.

    Without `may_upgrade` only an empty database is set up, since older processes may be using any other.
    """
    with database.write() as connection:
        connection.exec_driver_sql(database.schema_lock)
        current, known = check(connection), revisions()
        if current in known[1:] and not may_upgrade:
            raise Conflict("older_database", "The database has an older schema. Run `stopwise migrate`.")
        if current != known[0]:
            upgrade(connection)


def check(connection: Connection) -> str | None:
    """The database's revision, if it is one that this version can work from."""
    current = revision_of(connection)
    if current and current not in revisions():
        raise Conflict(
            "newer_database",
            "A newer Stopwise or another program wrote this database. Upgrade or use another.",
        )
    if not current and (taken := set(inspect(connection).get_table_names()) & set(metadata.tables)):
        raise Conflict("foreign_database", f"The database has another program's table {min(taken)!r}.")
    if not current and not holds_any_text(connection):
        raise Conflict("database_encoding", "The database cannot hold all text. Make one with ENCODING UTF8.")
    return current


def upgrade(connection: Connection, revision: str = "head") -> None:
    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)
