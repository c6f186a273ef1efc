"""What each stored result read, ids for buttons, and the revision that a file was last applied at."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

BACKGROUND_PRIORITY = 2


def upgrade() -> None:
    op.add_column("spaces", sa.Column("applied_revision", sa.Integer(), nullable=False, server_default="1"))
    op.execute("UPDATE spaces SET applied_revision = synced_revision")

    op.add_column("answers", sa.Column("reads", sa.Text(), nullable=True))
    op.add_column("answers", sa.Column("withheld", sa.Boolean(), nullable=False, server_default=sa.false()))

    for table, column in (("scheduled", "revision"), ("analyses", "revision"), ("proposals", "evidence_revision")):
        op.add_column(table, sa.Column(column, sa.Integer(), nullable=True))
        op.execute(f"UPDATE {table} SET {column} = (SELECT spaces.revision FROM spaces WHERE name = {table}.space)")

    # The buttons that are already in Slack hold the plain id.
    for table in ("runs", "proposals"):
        op.add_column(table, sa.Column("button_id", sa.BigInteger(), nullable=True))
        op.execute(f"UPDATE {table} SET button_id = id")
        op.create_index(f"ix_{table}_button_id", table, ["button_id"], unique=True)

    for table, kind in (("analyses", "analysis"), ("proposals", "proposal")):
        owner = f"SELECT space FROM {table} WHERE '{kind}:' || CAST({table}.id AS TEXT) = messages.key"
        op.execute(f"UPDATE messages SET space = ({owner}) WHERE kind = '{kind}'")

    _withhold_what_is_already_hidden()


def _withhold_what_is_already_hidden() -> None:
    """Queue a job for each space, to take from Slack the results that its present rules no longer allow."""
    jobs = sa.Table("jobs", sa.MetaData(), autoload_with=op.get_bind())
    for name in op.get_bind().scalars(sa.text("SELECT name FROM spaces")).all():
        job = {"kind": "withhold", "payload": {"space": name, "before": None}, "priority": BACKGROUND_PRIORITY}
        op.execute(jobs.insert().values(**job, position=0, attempts=0, due_at=0))
