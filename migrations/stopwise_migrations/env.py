"""Run by Alembic, on the connection that `stopwise.store.migrate` hands over."""

from alembic import context

from stopwise.server.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
