"""The sample company behind `askwell demo`: a wholesaler of coffee and café equipment."""

from datetime import date
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb


def build_company(path: Path, today: date) -> None:
    """Write the company's last three years, up to and including `today`, to a DuckDB file."""
    script = files("bot.demo").joinpath("company.sql").read_text(encoding="utf-8")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Built beside its destination and renamed, so that nobody ever opens half a company.
    with TemporaryDirectory(dir=path.parent, prefix=".building-") as folder:
        draft = Path(folder) / path.name
        with duckdb.connect(draft) as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.execute("SET VARIABLE today = ?", [today])
            connection.execute(script)
        draft.replace(path)
