"""Askwell's own state. Times are seconds since the epoch, which every database keeps alike."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text

metadata = MetaData()

# SQLite numbers rows by itself only for a plain INTEGER key.
Serial = BigInteger().with_variant(Integer, "sqlite")

spaces = Table(
    "spaces",
    metadata,
    Column("name", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("synced_revision", Integer, nullable=False),  # the last one applied from a file or exported to one
)

revisions = Table(
    "revisions",
    metadata,
    Column("space", ForeignKey("spaces.name"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("spec", JSON, nullable=False),
    Column("accepted_columns", JSON, nullable=False),
    Column("author", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

profiles = Table(
    "profiles",
    metadata,
    Column("space", ForeignKey("spaces.name"), primary_key=True),
    Column("profile", Text, nullable=False),
)

# What people said, saved before it is acknowledged. A handled row keeps only its key, to recognise repeats.
inbox = Table(
    "inbox",
    metadata,
    Column("key", Text, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("thread", Text),
    Column("said", JSON(none_as_null=True)),
    Column("created_at", Double, nullable=False),
    Index("inbox_by_thread", "channel", "thread"),
)

choices = Table(
    "choices",
    metadata,
    Column("person", Text, primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("space", ForeignKey("spaces.name"), nullable=False),
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("space", ForeignKey("spaces.name"), nullable=False),
    Column("owner", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("crowded", Boolean, nullable=False, default=False),  # a colleague has spoken since the last answer
    Column("created_at", Double, nullable=False),
    Index("conversations_by_owner", "owner", "created_at"),
)

answers = Table(
    "answers",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("conversation", ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("space", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("regenerates", Serial),
    Column("status", Text, nullable=False),
    Column("revision", Integer),
    Column("finished", Boolean, nullable=False, default=False),
    Column("tokens", Integer, nullable=False, default=0),
    Column("seconds", Double),
    Column("created_at", Double, nullable=False),
    Column("ran_at", Double),
    Column("outcome", Text),
    sqlite_autoincrement=True,  # Buttons hold these ids, so one is never used again.
)

messages = Table(
    "messages",
    metadata,
    Column("key", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("subject", JSON, nullable=False),
    Column("conversation", Text, index=True),
    Column("channel", Text, nullable=False),
    Column("thread", Text),
    Column("only_for", Text),
    Column("ts", Text),
    Column("version", Integer, nullable=False),
    Column("sent_version", Integer, nullable=False, default=0),
    Column("files", JSON, nullable=False, default=dict),
    Column("created_at", Double, nullable=False),
    Index("messages_by_thread", "channel", "thread"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("key", Text, unique=True),
    Column("lane", Text),
    Column("priority", Integer, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("due_at", Double, nullable=False),  # while it runs, the end of its lease
    Index("jobs_by_lane", "lane", "id"),
    sqlite_autoincrement=True,
)
