"""The schema. Times are seconds since the epoch.

SQL must not look inside JSON that holds users' text: PostgreSQL stores a NUL there, but cannot parse it.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("upload", Text, nullable=False),
    Column("filename", Text, nullable=False),
    Column("options", JSON, nullable=False),
    # The Dataset reply, and once it is ready what `store.manifest` needs to open it.
    Column("summary", JSON, nullable=False),
    Column("manifest", JSON(none_as_null=True)),
    Column("created_at", Double, nullable=False),
)

additions = Table(
    "additions",
    metadata,
    # Owns the file and, once that is added, the grown data set's blobs.
    Column("id", Text, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
    Column("digest", Text, nullable=False),
    Column("filename", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("added", BigInteger),
    Column("error", JSON(none_as_null=True)),
    Column("created_at", Double, nullable=False),
    UniqueConstraint("dataset_id", "digest"),
)

shards = Table(
    "shards",
    metadata,
    Column("id", Text, primary_key=True),
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
    Column("start", Double, nullable=False),
    Column("end", Double, nullable=False),
)

queues = Table(
    "queues",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("dataset_id", ForeignKey("datasets.id"), nullable=False),
    # As created. Later changes are in the log.
    Column("spec", JSON, nullable=False),
    Column("head", BigInteger, nullable=False, default=0),
    # Counts results, so that a reader can tell from this row alone whether anything is new.
    Column("published", BigInteger, nullable=False, default=0),
    Column("created_at", Double, nullable=False),
)


def _queue_id(*, primary_key: bool = True) -> Column[str]:
    return Column("queue_id", ForeignKey("queues.id", ondelete="CASCADE"), primary_key=primary_key)


events = Table(
    "events",
    metadata,
    _queue_id(),
    Column("seq", BigInteger, primary_key=True),
    Column("body", Text, nullable=False),
    Column("format", Integer, nullable=False, server_default="1"),
    # Set for answers and undos, so that the database itself refuses a doubled one.
    Column("item", BigInteger),
    Column("revision", Integer),
    Index(
        "uq_events_revision",
        "queue_id",
        "item",
        "revision",
        unique=True,
        sqlite_where=text("item IS NOT NULL"),
        postgresql_where=text("item IS NOT NULL"),
    ),
    sqlite_with_rowid=False,
)

results = Table(
    "results",
    metadata,
    _queue_id(),
    Column("kind", Text, primary_key=True),
    Column("published", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

assessments = Table(
    "assessments",
    metadata,
    _queue_id(),
    Column("at", Double, primary_key=True),
    Column("labels", Integer, nullable=False),
    Column("mean", Double, nullable=False),
    Column("low", Double, nullable=False),
    Column("high", Double, nullable=False),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Text, primary_key=True),
    _queue_id(primary_key=False),
    # A hash of the question and the state it was asked in, so that asking again costs nothing.
    Column("question", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("result", JSON(none_as_null=True)),
    Column("error", JSON(none_as_null=True)),
    Column("asked_at", Double, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    # A job is due while wanted is ahead of done.
    Column("wanted", BigInteger, nullable=False, default=1),
    Column("done", BigInteger, nullable=False, default=0),
    # The end of a claim or of the pause after a failure. Due jobs run in this order.
    Column("ready_at", Double, nullable=False),
    Column("token", BigInteger, nullable=False, default=0),
    Column("worker", Text),
    Column("attempts", Integer, nullable=False, default=0),
    # Workers that died on it since it last ran to an end.
    Column("deaths", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    CheckConstraint("done <= wanted", name="done"),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
    # By job kind: runs, failures and seconds since the worker started.
    Column("totals", JSON, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),
    _queue_id(primary_key=False),
    Column("reviewer", Boolean, nullable=False, server_default=false()),
    Column("created_at", Double, nullable=False),
    CheckConstraint("role IN ('admin', 'annotator', 'viewer')", name="role"),
)
