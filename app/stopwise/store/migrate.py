"""Brings a database to the newest schema."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from stopwise.errors import Conflict
from stopwise.store.database import Database


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "stopwise_migrations:.")
    return config


def migrate(database: Database) -> None:
    """All or nothing, and safe to start from several processes at once."""
    config = alembic_config()
    with database.write() as connection:
        connection.exec_driver_sql(database.schema_lock)
        current = MigrationContext.configure(connection).get_current_revision()
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if current and current not in known:
            raise Conflict("newer_database", "A newer Stopwise wrote this database. Upgrade Stopwise.")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
