"""What a space file may say. `SpaceSpec` is the whole file, and each other class is one part of it."""

import hashlib
import re
from collections import Counter
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from core.access import EVERYONE, Role
from core.sql.schema import ColumnRef, JoinKey

PLACEHOLDER = re.compile(r"\{(\w+)\}")  # as in "Revenue in {year}"
MAX_QUESTION_LENGTH = 4000
MAX_BENCHMARKS = 500
# The parts of a space that decide nothing about access. Nor do the descriptions and synonyms of its tables.
CONTEXT_PARTS = (
    "calendar",
    "description",
    "joins",
    "instructions",
    "definitions",
    "examples",
    "sample_questions",
    "benchmarks",
    "benchmark_accepts",
)


def _matching(pattern: str, advice: str) -> AfterValidator:
    """A validator that refuses text which does not match the pattern, and gives the advice."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"`{text}` will not do. {advice}")
        return text

    return AfterValidator(check)


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"`{name}` is not a time zone. Use a name such as Europe/Paris or UTC.") from None
    return name


def _as_list(value: object) -> object:
    """Let a file say `synonyms: sales` for `synonyms: [sales]`."""
    return [value] if isinstance(value, str) else value


def _as_one_text(value: object) -> object:
    """Let a file give a text as a list of its lines."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    return value


NonEmptyText = Annotated[str, Field(min_length=1)]
Question = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_LENGTH)]
OneOrMore = BeforeValidator(_as_list)
Name = Annotated[str, _matching(r"\w[\w-]{0,62}", "Use up to 63 letters, digits, _ and -, with no spaces.")]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
TimeOfDay = Annotated[str, _matching(r"([01]?\d|2[0-3]):[0-5]\d", "Write the time as 09:00.")]
ColumnPath = Annotated[str, _matching(r".+\..+", "Write it as table.column.")]
ChannelReference = Annotated[
    str, _matching(r"[CG][A-Z0-9]+|#[^\s#]+", 'Use a channel id such as C0123456789, or a name in quotes: "#sales".')
]
Format = Annotated[
    str, _matching(r"|[A-Z]{3}|percent|integer|id", "Use a currency code such as USD, or percent, integer or id.")
]
Principal = Annotated[
    str,
    _matching(
        rf"{EVERYONE}|[UWS][A-Z0-9]+|@[^\s@]+|[^\s@]+@[^\s@]+",
        'Use everyone, a member id such as U0123456789, an email, or a user group: "@analysts" or S0123456789.',
    ),
]


class SpecPart(BaseModel):
    """The base of every part of a space file. It is immutable, and refuses keys that it does not know."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, validate_by_name=True, serialize_by_alias=True
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, given: Any) -> Any:
        """Drop each key that has no value, such as a bare `description:`, so that it gets its default."""
        if given is None:
            return {}
        if not isinstance(given, dict):
            return given
        # A blank true-or-false key is kept, and so refused, since its default might show data.
        # So is an unknown key, which is a mistake even when blank.
        may_be_blank = {name for name, field in cls.model_fields.items() if field.annotation is not bool}
        return {key: value for key, value in given.items() if value is not None or key not in may_be_blank}


class ColumnSpec(SpecPart):
    """What a space says about one column."""

    description: str = ""
    synonyms: Annotated[tuple[NonEmptyText, ...], OneOrMore] = ()
    hidden: bool = False
    format: Format = ""


class TableSpec(SpecPart):
    """What a space says about one of its tables. A column needs an entry only to be described or hidden."""

    description: str = ""
    synonyms: Annotated[tuple[NonEmptyText, ...], OneOrMore] = ()
    time: str = ""  # The date that its measures go by. A table with one date column needs none.
    columns: dict[str, ColumnSpec] = {}
    trusted: bool = False  # A manager's word that it may show whatever it reads of other tables.

    def with_context_of(self, earlier: "TableSpec") -> "TableSpec":
        """This table with its earlier descriptions and synonyms. What is hidden or trusted stays as it is now."""
        columns = {}
        for name, column in self.columns.items():
            earlier_column = earlier.columns.get(name, ColumnSpec())
            columns[name] = earlier_column.model_copy(update={"hidden": column.hidden})
        return earlier.model_copy(update={"columns": columns, "trusted": self.trusted})


class Join(SpecPart):
    """A many-to-one join, written as `{from: orders.customer_id, to: customers.id}`."""

    many: ColumnPath = Field(alias="from")
    one: ColumnPath = Field(alias="to")

    @property
    def key(self) -> JoinKey:
        """Both sides, each split into its table and its column."""
        return JoinKey(many=ColumnRef(*self.many.rsplit(".", 1)), one=ColumnRef(*self.one.rsplit(".", 1)))


class Definition(SpecPart):
    """A business term and its SQL expression, such as revenue and `sum(orders.amount)`.

    One that aggregates is a measure, a condition is a filter, and any other is a dimension.
    """

    name: NonEmptyText
    sql: NonEmptyText
    description: str = ""
    synonyms: Annotated[tuple[NonEmptyText, ...], OneOrMore] = ()
    format: Format = ""
    time: str = ""  # The date that a measure goes by, if not its table's.
    over_time: Literal["last", "first"] | None = None  # For a balance: which of a period's dates counts.
    via: Annotated[tuple[ColumnPath, ...], OneOrMore] = ()  # Where there are several ways to a table.


class CalendarSpec(SpecPart):
    """When weeks and fiscal years begin. A fiscal year is named for the year in which it ends."""

    fiscal_year_starts: int | None = Field(None, ge=1, le=12)  # Without it, fiscal periods are refused.
    week_starts: Weekday = "mon"


class Function(SpecPart):
    """A function of the warehouse's that queries may call. It may read any table, so only a manager lists one."""

    name: Annotated[str, _matching(r"(?a)([A-Za-z_]\w*\.){0,2}[A-Za-z_]\w*", "Write it as name or schema.name.")]
    description: str = ""
    arguments: dict[str, Literal["text", "integer", "number", "date", "boolean"]] = {}
    columns: Annotated[tuple[NonEmptyText, ...], OneOrMore] = ()  # of the table that it returns, if it does
    trusted: bool = False  # A manager's word that it may show whatever it reads.


class Example(SpecPart):
    """A saved question with its verified query. "Revenue in {year}" goes with SQL that uses `:year`."""

    question: Question
    sql: NonEmptyText
    parameters: dict[str, Literal["text", "integer", "number", "date"]] = {}

    @property
    def key(self) -> str:
        """A digest that identifies the example, and changes with any edit."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    @property
    def placeholders(self) -> list[str]:
        """The names in braces in the question, in order."""
        return PLACEHOLDER.findall(self.question)


class Benchmark(SpecPart):
    """A test question, with the SQL or the note that its answers are graded against."""

    question: Question
    phrasings: Annotated[tuple[Question, ...], OneOrMore] = ()
    sql: str = ""
    mode: Literal["chat", "agent"] = "chat"
    note: str = ""

    @property
    def wordings(self) -> tuple[str, ...]:
        """The question, then its other phrasings."""
        return self.question, *self.phrasings


class Access(SpecPart):
    """Who has each role. A role includes those below it."""

    ask: Annotated[tuple[Principal, ...], OneOrMore] = ()
    edit: Annotated[tuple[Principal, ...], OneOrMore] = ()
    manage: Annotated[tuple[Principal, ...], OneOrMore] = ()

    def holders(self, role: Role) -> tuple[str, ...]:
        """The users, emails and groups that are given this role or a higher one."""
        if role == Role.ASK:
            return self.ask + self.edit + self.manage
        if role == Role.EDIT:
            return self.edit + self.manage
        return self.manage


class RowRule(SpecPart):
    """The rows and the hidden columns that some people may see.

    For example: {who: "@emea", rows: {orders: "region = 'EMEA'"}, reveal: customers.email}
    """

    who: Annotated[tuple[Principal, ...], OneOrMore] = Field(min_length=1)
    rows: dict[str, NonEmptyText] = {}  # by table: a SQL condition, or `all`
    reveal: Annotated[tuple[ColumnPath, ...], OneOrMore] = ()  # hidden columns


class DigestTime(SpecPart):
    """When the weekly digest is sent, in the space's time zone."""

    day: Weekday = "mon"
    time: TimeOfDay = "09:00"


class RunTime(SpecPart):
    """When the benchmarks are run, in the space's time zone."""

    day: Weekday | Literal["daily"]
    time: TimeOfDay = "06:00"


def _few_and_distinct(benchmarks: tuple[Benchmark, ...]) -> tuple[Benchmark, ...]:
    wordings = Counter(wording.casefold() for benchmark in benchmarks for wording in benchmark.wordings)
    if wordings.total() > MAX_BENCHMARKS:
        raise ValueError(
            f"A space holds up to {MAX_BENCHMARKS} benchmark questions, counting phrasings. "
            f"This would make {wordings.total()}."
        )
    for wording, count in wordings.items():
        if count > 1:
            raise ValueError(f"This benchmark question appears twice: {wording}")
    return benchmarks


class SpaceSpec(SpecPart):
    """A whole space file: its data, what the model is told about that, and who may use it."""

    name: Name
    description: str = ""
    data: NonEmptyText
    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    calendar: CalendarSpec = CalendarSpec()
    tables: dict[str, TableSpec] = Field(min_length=1)
    joins: tuple[Join, ...] = ()
    instructions: Annotated[str, BeforeValidator(_as_one_text)] = ""
    definitions: tuple[Definition, ...] = ()
    functions: tuple[Function, ...] = ()
    examples: tuple[Example, ...] = ()
    sample_questions: Annotated[tuple[Question, ...], OneOrMore] = ()
    benchmarks: Annotated[tuple[Benchmark, ...], AfterValidator(_few_and_distinct)] = ()
    benchmark_accepts: Annotated[tuple[Literal["rounding", "extra_columns"], ...], OneOrMore] = ()
    benchmark_schedule: RunTime | None = None
    private_conversations: bool = False
    share_data_with_model: bool = True
    daily_tokens: int | None = Field(None, gt=0)
    channels: Annotated[tuple[ChannelReference, ...], OneOrMore] = ()
    allow_shared_channels: bool = False
    review_channel: ChannelReference | None = None
    access: Access = Access()
    row_access: tuple[RowRule, ...] = ()
    digest: DigestTime = DigestTime()

    def plain(self) -> dict[str, Any]:
        """The spec as JSON values, without defaults. This is what is stored and exported."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def changed(self, **parts: Any) -> Self:
        """A validated copy with some parts replaced, as in `spec.changed(timezone="UTC")`."""
        return self.model_validate(dict(self) | parts)

    def with_context_of(self, earlier: "SpaceSpec") -> Self:
        """A copy with an earlier spec's descriptions, joins, instructions and queries, and the same access."""
        tables = {key: table.with_context_of(earlier.tables.get(key, table)) for key, table in self.tables.items()}
        context = {part: getattr(earlier, part) for part in CONTEXT_PARTS}
        return self.changed(tables=tables, **context)

    @property
    def hidden_columns(self) -> set[ColumnRef]:
        return {
            ColumnRef(key, name)
            for key, table in self.tables.items()
            for name, column in table.columns.items()
            if column.hidden
        }

    @property
    def withholds(self) -> bool:
        """Whether it hides any column or filters any rows."""
        return bool(self.hidden_columns) or any(rule.rows for rule in self.row_access)

    @property
    def trusted_tables(self) -> set[str]:
        return {key for key, table in self.tables.items() if table.trusted}

    @property
    def readable(self) -> tuple[object, ...]:
        """All that decides which data can be read, as a value to compare between two specs."""
        granted = set(self.tables), self.hidden_columns, self.trusted_tables, self.row_access, self.functions
        return self.data, granted, self.share_data_with_model

    @property
    def governance(self) -> tuple[object, ...]:
        """All that decides who sees which data, as a value to compare between two specs. Only managers change it."""
        audience = self.channels, self.allow_shared_channels, self.review_channel, self.access
        return self.readable, audience, self.private_conversations, self.daily_tokens
