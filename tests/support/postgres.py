"""Whether the tests have a PostgreSQL server for Askwell's state."""

import os

import pytest

POSTGRES = os.environ.get("ASKWELL_TEST_POSTGRES")
needs_postgres = pytest.mark.skipif(not POSTGRES, reason="It needs PostgreSQL: use scripts/with-postgres.")
