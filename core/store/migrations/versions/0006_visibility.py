"""The rows and columns that a person may see are called their visibility, and a message knows if it is a DM."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for table in ("answers", "scheduled", "runs", "analyses", "proposals", "profiles"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN lens TO visibility")
    # They are a cache, under keys that have changed. The next question samples the values again.
    op.execute("DELETE FROM profiles")
    op.add_column("messages", sa.Column("is_dm", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE messages SET is_dm = true WHERE channel LIKE 'D%'")
