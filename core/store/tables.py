"""Askwell's own state. Times are seconds since the epoch, which every database keeps alike."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    false,
    text,
    types,
)

from core.store.ids import never_reused


class Text(types.TypeDecorator[str]):
    """PostgreSQL's text cannot hold a NUL, which people, models and data can all produce."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "")


metadata = MetaData()

# SQLite numbers rows by itself only for a plain INTEGER key.
Serial = BigInteger().with_variant(Integer, "sqlite")

spaces = Table(
    "spaces",
    metadata,
    Column("name", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("synced_revision", Integer, nullable=False),  # the last one applied from a file or exported to one
    Column("applied_revision", Integer, nullable=False, server_default="1"),  # the last one applied from a file
    Column("suspended", JSON, nullable=False, default=list),  # verified queries that do not run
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

channel_names = Table(
    "channel_names",
    metadata,
    Column("space", ForeignKey("spaces.name"), primary_key=True),
    Column("name", Text, primary_key=True),  # with its #, in lower case
    Column("channel", Text, nullable=False),
    Column("revision", Integer, nullable=False),  # the latest that is known to have kept the name
)

profiles = Table(
    "profiles",
    metadata,
    Column("space", ForeignKey("spaces.name"), primary_key=True),
    Column("visibility", Text, primary_key=True),  # a digest of it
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
    Column("chooser", Text, index=True),  # the person whose choice of a space it waits for
    Column("moved_to", Text),  # the conversation in which it was answered, when that is by DM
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
    Column("private", Boolean, nullable=False),
    Column("crowded", Boolean, nullable=False, default=False),  # a colleague has spoken since the last answer
    Column("created_at", Double, nullable=False),
    Index("conversations_by_owner", "owner", "created_at"),
)

answers = Table(
    "answers",
    metadata,
    Column("id", Serial, primary_key=True, default=never_reused("answers", "id")),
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
    Column("visibility", JSON(none_as_null=True)),  # the rows and columns that it was worked out from
    Column("origin", Text, nullable=False, default="asked"),
    Column("author", Text),  # of a correction or an edit
    Column("note", Text, nullable=False, default=""),  # from that author
    Column("verdict", Text, nullable=False, default="none"),
    Column("reviewer", Text),
    Column("scheduled", Serial, index=True),  # the scheduled question that sent it
    Column("stop", Boolean, nullable=False, default=False),
    # Copied from the ratings, reviews and outcome, so that monitoring reads one index and no results.
    Column("ups", Integer, nullable=False, default=0),
    Column("downs", Integer, nullable=False, default=0),
    Column("rating", Text, nullable=False, default="none"),
    Column("flagged", Boolean, nullable=False, default=False),
    Column("text", Text, nullable=False, default=""),
    Column("sql", Text),
    Column("research", Text),
    Column("outcome", Text),
    Column("expired", Boolean, nullable=False, default=False),  # retention has taken its result
    Column("reads", Text),  # the tables and columns behind it, copied from the outcome
    Column("withheld", Boolean, nullable=False, server_default=false()),  # its message no longer shows it
    Index("answers_to_expire", "expired", "ran_at"),
    Index("answers_by_time", "space", "created_at"),
    *(Index(f"answers_by_{name}", "space", name, "created_at") for name in ("asker", "status", "rating", "flagged")),
    sqlite_autoincrement=True,
)

# One row for each table of a shared file.
uploads = Table(
    "uploads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("conversation", ForeignKey("conversations.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("answer", Serial, nullable=False),  # the one that says what was read
    Column("channel", Text, nullable=False),  # where that was said; empty for the command line
    Column("file", Text, nullable=False),
    Column("sheet", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("columns", Text, nullable=False),
    Column("problem", Text, nullable=False),  # why it has no rows
    Column("created_at", Double, nullable=False),
    Column("parquet", LargeBinary),  # last, or SQLite would read through it to reach the others
)

ratings = Table(
    "ratings",
    metadata,
    Column("answer", ForeignKey("answers.id", ondelete="CASCADE"), primary_key=True),
    Column("person", Text, primary_key=True),
    Column("space", Text, nullable=False),
    Column("up", Boolean, nullable=False),
    Column("complaint", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Index("ratings_by_time", "space", "created_at"),
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("answer", ForeignKey("answers.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("space", Text, nullable=False),
    Column("requester", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("manager", Text),  # who has claimed it, or who resolved it
    Column("reminded", Boolean, nullable=False, default=False),
    Column("created_at", Double, nullable=False),
    Index("reviews_by_state", "space", "state", "created_at"),
    Index("reviews_by_requester", "requester", "created_at"),
    sqlite_autoincrement=True,
)

comments = Table(
    "comments",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("answer", ForeignKey("answers.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("author", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

# It keeps its own copy of the query, so it outlives the conversation that it came from.
scheduled = Table(
    "scheduled",
    metadata,
    Column("id", Serial, primary_key=True, default=never_reused("scheduled", "id")),
    Column("space", ForeignKey("spaces.name"), nullable=False),
    Column("owner", Text, nullable=False, index=True),
    Column("dm", Text, nullable=False),  # the owner's
    Column("title", Text, nullable=False),
    Column("day", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("channel", Text),
    Column("only", Text, nullable=False),
    Column("answer", Serial, nullable=False),
    Column("conversation", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("query", Text, nullable=False),
    Column("sql", Text, nullable=False),  # as people read it
    Column("visibility", JSON(none_as_null=True)),
    Column("revision", Integer),  # at which its query was written
    Column("fingerprint", Text),  # of the last result
    Column("failing", Boolean, nullable=False, default=False),  # and the owner has been told
    Column("due_at", Double, nullable=False, index=True),
    sqlite_autoincrement=True,
)

runs = Table(
    "runs",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("space", ForeignKey("spaces.name"), nullable=False, index=True),
    Column("revision", Integer, nullable=False),
    Column("author", Text, nullable=False),
    Column("model", Text),
    Column("status", Text, nullable=False),
    Column("reason", Text, nullable=False, default=""),  # why it is paused or failed
    Column("visibility", JSON(none_as_null=True)),
    Column("is_subset", Boolean, nullable=False),
    Column("is_experiment", Boolean, nullable=False),  # on a model other than the usual one
    Column("started_at", Double, nullable=False),  # or last resumed
    # People type and read the id, so it stays short. Buttons hold this instead.
    Column("button_id", BigInteger, default=never_reused("runs", "button_id"), index=True, unique=True),
    Column("queued", Boolean, nullable=False),  # else a command-line process is working through it
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

trials = Table(
    "trials",
    metadata,
    Column("id", Serial, primary_key=True, default=never_reused("trials", "id")),
    Column("run", ForeignKey("runs.id"), nullable=False),
    Column("benchmark", Text, nullable=False),  # the question's main wording
    Column("question", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("is_example", Boolean, nullable=False, default=False),
    Column("grade", Text),
    Column("first_grade", Text),
    Column("graded_by", Text),
    Column("marked_at", Double),  # set by a person's own verdict, not by its reuse
    Column("fingerprint", Text, index=True),
    Column("seconds", Double),
    Column("tokens", Integer),
    Column("finished_at", Double),
    Column("reason", Text, nullable=False, default=""),
    Column("differences", JSON, nullable=False, default=list),
    Column("truth", Text, nullable=False),  # SQL, or an agent question's note
    Column("sql", Text),
    Index("trials_by_run", "run", "grade"),
    sqlite_autoincrement=True,
)

# All of a trial that holds data, kept apart because it expires.
evidence = Table(
    "evidence",
    metadata,
    Column("trial", ForeignKey("trials.id"), primary_key=True),
    Column("created_at", Double, nullable=False, index=True),
    Column("reason", Text, nullable=False),
    Column("shown", Text, nullable=False),
)

analyses = Table(
    "analyses",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("space", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("visibility", JSON(none_as_null=True)),
    Column("report", Text, nullable=False),
    Column("revision", Integer),  # at which its evidence was gathered
    sqlite_autoincrement=True,
)

citations = Table(
    "citations",
    metadata,
    Column("conversation", Text, primary_key=True),
    Column("analysis", ForeignKey("analyses.id", ondelete="CASCADE"), primary_key=True),
)

proposals = Table(
    "proposals",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("space", Text, nullable=False, index=True),
    Column("analysis", ForeignKey("analyses.id")),
    Column("author", Text, nullable=False),
    Column("visibility", JSON(none_as_null=True)),
    Column("state", Text, nullable=False),
    Column("revision", Integer),
    Column("body", Text, nullable=False),
    Column("evidence_revision", Integer),  # that of its analysis
    Column("button_id", BigInteger, default=never_reused("proposals", "button_id"), index=True, unique=True),
    sqlite_autoincrement=True,
)

audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("space", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("sql", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Index("audit_by_space", "space", "id"),
    sqlite_autoincrement=True,
)

# Recurring work that has been set going, by its period.
periods = Table("periods", metadata, Column("key", Text, primary_key=True))

# Questions by a person, or tokens by a space, in the period that ends at `until`.
usage = Table(
    "usage",
    metadata,
    Column("key", Text, primary_key=True),
    Column("until", Double, primary_key=True),
    Column("amount", BigInteger, nullable=False),
)

messages = Table(
    "messages",
    metadata,
    Column("key", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("subject", JSON, nullable=False),
    Column("conversation", Text, index=True),
    Column("space", Text),
    Column("confidential", Boolean, nullable=False, default=False),  # it holds what only managers may read
    Column("channel", Text, nullable=False),
    Column("thread", Text),
    Column("is_dm", Boolean, nullable=False, server_default=false()),
    Column("only_for", Text),
    Column("ts", Text),
    Column("lands_by", Double),  # a post whose fate is unknown is in Slack by then, or never
    Column("version", Integer, nullable=False),
    Column("sent_version", Integer, nullable=False, default=0),
    Column("files", JSON, nullable=False, default=dict),
    Column("created_at", Double, nullable=False),
    Index("messages_by_thread", "channel", "thread"),
    Index("messages_by_space", "space", "kind", "created_at"),
    Index("messages_in_confidence", "confidential", "space", "channel"),
)

_LEASED = text("lease IS NOT NULL")
jobs = Table(
    "jobs",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("key", Text, unique=True),
    Column("lane", Text),
    Column("position", Double, nullable=False, default=0),
    Column("priority", Integer, nullable=False),
    Column("lease", Text),  # names the attempt that holds it
    Column("attempts", Integer, nullable=False, default=0),
    Column("due_at", Double, nullable=False),  # while it runs, the end of its lease
    Index("jobs_by_lane", "lane", "position", "id"),
    # Two replicas can each see a different job at the head of a lane. Only one may commit its lease.
    Index("jobs_running", "lane", unique=True, postgresql_where=_LEASED, sqlite_where=_LEASED),
    sqlite_autoincrement=True,
)
