"""The columns of a query, each with the stored columns that it is made from, and the ways to combine them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from core.sql.schema import ColumnRef

# Other names for the primary key, in SQLite and MySQL.
_ROW_IDS = ("rowid", "oid", "_rowid", "_rowid_")


Reads = frozenset[ColumnRef]


@dataclass(frozen=True)
class Output:
    """One column of a query or of an item in its FROM clause."""

    name: str
    reads: Reads = frozenset()
    is_name_sure: bool = True  # The engine makes up a name for an unnamed or a repeated column.


@dataclass(frozen=True)
class Relation:
    outputs: tuple[Output, ...]
    may_be_wider: bool = False  # An output such as COLUMNS(*) stands for several, so positions cannot be counted.

    @property
    def reads(self) -> Reads:
        return all_reads(output.reads for output in self.outputs)

    def named(self, name: str) -> list[Output]:
        return [output for output in self.outputs if output.name.lower() == name.lower()]

    def reads_at(self, position: int) -> Reads:
        if self.may_be_wider or not 0 <= position < len(self.outputs):
            return self.reads
        return self.outputs[position].reads


UNKNOWN_COLUMNS = Relation((Output("", is_name_sure=False),), may_be_wider=True)


def stored_relation(key: str, columns: Iterable[str]) -> Relation:
    return Relation(tuple(Output(name, frozenset([ColumnRef(key, name)])) for name in columns))


def reads_by_name(name: str, relation: Relation) -> Reads:
    """What is read by every output that the engine may know by this name."""
    named = relation.named(name)
    if not named and name.lower() in _ROW_IDS:
        return relation.reads
    unsure = [output for output in relation.outputs if not output.is_name_sure]
    return all_reads(output.reads for output in (*named, *unsure))


def side_by_side(*relations: Relation) -> Relation:
    outputs, taken = [], set()
    for relation in relations:
        for output in relation.outputs:
            outputs.append(replace(output, is_name_sure=False) if output.name.lower() in taken else output)
            taken.add(output.name.lower())
    return Relation(tuple(outputs), any(relation.may_be_wider for relation in relations))


def union_by_name(left: Relation, right: Relation) -> Relation:
    added = [output for output in right.outputs if not left.named(output.name)]
    outputs = [
        replace(output, reads=reads_by_name(output.name, left) | reads_by_name(output.name, right))
        for output in (*left.outputs, *added)
    ]
    merged = Relation(tuple(outputs))
    return merged if all(output.is_name_sure for output in (*left.outputs, *right.outputs)) else blurred(merged)


def with_names(relation: Relation, names: Sequence[str]) -> Relation:
    """The relation under an alias such as `t(a, b)`."""
    renamed = [Output(name, relation.reads_at(position)) for position, name in enumerate(names)]
    kept = relation.outputs if relation.may_be_wider else relation.outputs[len(names) :]
    outputs = (*renamed, *kept)
    return blurred(Relation(outputs)) if names and relation.may_be_wider else replace(relation, outputs=outputs)


def blurred(relation: Relation) -> Relation:
    """One output that stands for them all, for when their number or order is not known."""
    return Relation((Output("", relation.reads, is_name_sure=False),), may_be_wider=True)


def all_reads(each: Iterable[Reads]) -> Reads:
    return frozenset[ColumnRef]().union(*each)
