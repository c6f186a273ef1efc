"""Says what a space holds, with no model."""

from core.spaces.dataset import Dataset

LONGEST_DESCRIPTION = 120
LISTED_TABLES = 15
LISTED_COLUMNS = 10
LISTED_DEFINITIONS = 20


def contents(dataset: Dataset) -> str:
    """The answer to "What data do you have?": the space's description, tables and definitions."""
    spec = dataset.spec
    lines = [spec.description] if spec.description else []
    lines.append(f"{spec.name} has these tables:")
    lines += [_table_line(dataset, key) for key in list(dataset.tables)[:LISTED_TABLES]]
    if len(dataset.tables) > LISTED_TABLES:
        lines.append(f"…and {len(dataset.tables) - LISTED_TABLES:,} more.")
    if spec.definitions:
        names = [definition.name for definition in spec.definitions[:LISTED_DEFINITIONS]]
        lines.append(f"It defines: {', '.join(names)}.")
    return "\n".join(lines)


def _table_line(dataset: Dataset, key: str) -> str:
    columns = dataset.tables[key].columns
    names = ", ".join(column.name for column in columns[:LISTED_COLUMNS])
    if len(columns) > LISTED_COLUMNS:
        names += ", …"
    description = dataset.description(key)[:LONGEST_DESCRIPTION]
    return f"• {key}: {description} ({names})" if description else f"• {key} ({names})"
