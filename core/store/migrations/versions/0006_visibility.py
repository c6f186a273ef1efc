"""The rows and columns that a person may see are called their visibility."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for table in ("answers", "scheduled", "runs", "analyses", "proposals", "profiles"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN lens TO visibility")
    # They are a cache, under keys that have changed. The next question samples the values again.
    op.execute("DELETE FROM profiles")
