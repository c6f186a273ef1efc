"""Writes a space file for its owner to edit and apply."""

from dataclasses import dataclass
from pathlib import Path

from core.spaces.datasets import Datasets


@dataclass
class SpaceFiles:
    """Each method returns the file's text, and what its reader must be told.

    The importers are imported only here, since a running bot never uses them.
    """

    datasets: Datasets

    async def from_data(self, data: str, name: str | None = None, dbt: Path | None = None) -> tuple[str, list[str]]:
        """A first file, from the data's tables, comments and keys, and from a dbt project if there is one."""
        from core.importers.starter import starter_file

        return await starter_file(self.datasets, data, name, dbt)

    async def from_genie(self, export: Path, data: str, name: str | None = None) -> tuple[str, list[str]]:
        """The file for an exported Genie space."""
        from core.importers.genie.space import imported_file

        return await imported_file(self.datasets, export, data, name)
