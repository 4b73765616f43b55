"""Events' formats, reviewers' tokens, shards, and a count of the workers that died on a job."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("events", sa.Column("format", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("tokens", sa.Column("reviewer", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("deaths", sa.Integer(), nullable=False, server_default="0"))
    op.drop_column("queues", "measured")
    op.create_table(
        "shards",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Text(), nullable=False),
        sa.Column("start", sa.Double(), nullable=False),
        sa.Column("end", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_shards_dataset_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_shards")),
    )
    # Workers compute all of this again.
    op.execute("UPDATE results SET published = 0")
    op.execute("DELETE FROM tasks")
    op.execute("DELETE FROM jobs WHERE kind = 'task' OR subject LIKE '% share %'")
    op.execute("UPDATE jobs SET wanted = wanted + 1 WHERE kind IN ('retrain', 'assess')")
