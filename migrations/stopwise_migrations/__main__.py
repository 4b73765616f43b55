"""Draft a migration from the changes in `stopwise.store.tables`: `python -m stopwise_migrations MESSAGE`."""

import sys
from tempfile import TemporaryDirectory

from alembic import command
from alembic.script import ScriptDirectory

from stopwise.server.store.database import Database
from stopwise.server.store.migrate import alembic_config, migrate

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        database, config = Database(f"sqlite:///{folder}/draft.db"), alembic_config()
        migrate(database)
        number = len(list(ScriptDirectory.from_config(config).walk_revisions())) + 1
        with database.write() as config.attributes["connection"]:
            command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
