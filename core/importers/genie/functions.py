"""An export only names its SQL functions, so what the target's take and return is found by trying them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import product

from core.errors import BadInput, QueryError
from core.importers.genie.export import GenieFunction
from core.importers.matching import bare_name, table_path
from core.spaces.dataset import Dataset
from core.spaces.spec import Function
from core.spaces.validation import STAND_INS, check_function
from core.sql.dialects import DIALECTS

KINDS = ("text", "integer", "date")
# Every mix of up to three arguments. Text is tried as NULL, which most arguments take, so longer ones are found too.
SIGNATURES = [
    *(kinds for count in range(4) for kinds in product(KINDS, repeat=count)),
    *((kind,) * count for count in range(4, 9) for kind in KINDS),
]


async def as_function(source: GenieFunction, dataset: Dataset, excluded: Collection[str]) -> Function:
    """Find the target's function of this name, with its arguments. Refuses one that returns an excluded column."""
    for kinds, name in product(SIGNATURES, _possible_names(source, dataset)):
        if (columns := await _returns(name, kinds, dataset)) is None:
            continue
        if shown := [column for column in columns if bare_name(column) in map(bare_name, excluded)]:
            raise BadInput(f"It returns {', '.join(shown)}, which the export excludes.")
        arguments = {f"argument_{at + 1}": await _kind(name, kinds, at, dataset) for at in range(len(kinds))}
        function = Function(name=name, description=source.description, arguments=arguments, columns=columns)
        listing_it = dataset.with_spec(dataset.spec.changed(functions=(function,)))
        await check_function(function, await listing_it.traced())
        return function
    raise BadInput("The data has no such function of its own.")


def _possible_names(source: GenieFunction, dataset: Dataset) -> list[str]:
    """What the target may call the function: `schema.name`, or its bare name."""
    *qualifiers, name = table_path(source.identifier)
    features = DIALECTS[dataset.grant.dialect]
    names = []
    if qualifiers and qualifiers[-1].isidentifier():
        names.append(f"{qualifiers[-1]}.{name}")
    # A built-in function of the same name is not the export's.
    if name not in features.functions | features.table_functions:
        names.append(name)
    return names


async def _returns(name: str, kinds: Sequence[str], dataset: Dataset) -> tuple[str, ...] | None:
    """The columns of the call's table, none for a single value, or None if it cannot be called so."""
    call = f"{name}({', '.join(STAND_INS[kind] for kind in kinds)})"
    as_value, as_table = Function(name=name), Function(name=name, columns=("unknown",))
    with suppress(QueryError):
        result = await _allowing(as_table, dataset).try_out(f"SELECT * FROM {call}")
        columns = tuple(column.name for column in result.columns)
        # PostgreSQL takes any function for a table, whose one column has the function's name.
        _, _, unqualified = name.rpartition(".")
        if columns != (unqualified,):
            return columns
    with suppress(QueryError):
        await _allowing(as_value, dataset).try_out(f"SELECT {call}")
        return ()
    return None


async def _kind(name: str, kinds: Sequence[str], at: int, dataset: Dataset) -> str:
    """The kind of one argument: integer or date if it takes only that, or else the kind that worked."""

    async def takes(kind: str) -> bool:
        return await _returns(name, [*kinds[:at], kind, *kinds[at + 1 :]], dataset) is not None

    takes_number = await takes("integer")
    takes_date = await takes("date")
    if takes_number == takes_date:
        return kinds[at]
    return "integer" if takes_number else "date"


def _allowing(function: Function, dataset: Dataset) -> Dataset:
    """A dataset that trusts the function, for a trial that reads no rows. It is checked once it is found."""
    return dataset.with_spec(dataset.spec.changed(functions=(function.model_copy(update={"trusted": True}),)))
