"""What a space file may say."""

import hashlib
import re
from collections import Counter
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from core.access import EVERYONE, Role
from core.sql.schema import ColumnRef, JoinKey

PLACEHOLDER = re.compile(r"\{(\w+)\}")
MAX_QUESTION_LENGTH = 4000
MAX_BENCHMARKS = 500


def _shaped(pattern: str, advice: str) -> AfterValidator:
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


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _joined(value: object) -> object:
    return "\n".join(value) if isinstance(value, list) and all(isinstance(line, str) for line in value) else value


Words = Annotated[str, Field(min_length=1)]
Question = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_LENGTH)]
OneOrMore = BeforeValidator(_listed)
Name = Annotated[str, _shaped(r"\w[\w-]{0,62}", "Use up to 63 letters, digits, _ and -, with no spaces.")]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
TimeOfDay = Annotated[str, _shaped(r"([01]?\d|2[0-3]):[0-5]\d", "Write the time as 09:00.")]
ColumnPath = Annotated[str, _shaped(r".+\..+", "Write it as table.column.")]
ChannelReference = Annotated[
    str, _shaped(r"[CG][A-Z0-9]+|#[^\s#]+", 'Use a channel id such as C0123456789, or a name in quotes: "#sales".')
]
Principal = Annotated[
    str,
    _shaped(
        rf"{EVERYONE}|[UWS][A-Z0-9]+|@[^\s@]+|[^\s@]+@[^\s@]+",
        'Use everyone, a member id such as U0123456789, an email, or a user group: "@analysts" or S0123456789.',
    ),
]


class Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, validate_by_name=True, serialize_by_alias=True
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        # A blank must never decide that data is shown, and a mistyped key is a mistake even when blank.
        optional = {name for name, field in cls.model_fields.items() if field.annotation is not bool}
        return {key: value for key, value in given.items() if value is not None or key not in optional}


class ColumnSpec(Part):
    description: str = ""
    synonyms: Annotated[tuple[Words, ...], OneOrMore] = ()
    hidden: bool = False


class TableSpec(Part):
    description: str = ""
    synonyms: Annotated[tuple[Words, ...], OneOrMore] = ()
    columns: dict[str, ColumnSpec] = {}
    trusted: bool = False  # A manager's word that it may show whatever it reads of other tables.


class Join(Part):
    many: ColumnPath = Field(alias="from")
    one: ColumnPath = Field(alias="to")

    @property
    def key(self) -> JoinKey:
        """Both sides, each split into its table and its column."""
        return JoinKey(many=ColumnRef(*self.many.rsplit(".", 1)), one=ColumnRef(*self.one.rsplit(".", 1)))


class Definition(Part):
    name: Words
    sql: Words
    description: str = ""
    synonyms: Annotated[tuple[Words, ...], OneOrMore] = ()


class Function(Part):
    """One of the warehouse's own. It may read any table, so listing it is a manager's decision."""

    name: Annotated[str, _shaped(r"(?a)([A-Za-z_]\w*\.){0,2}[A-Za-z_]\w*", "Write it as name or schema.name.")]
    description: str = ""
    arguments: dict[str, Literal["text", "integer", "number", "date", "boolean"]] = {}
    columns: Annotated[tuple[Words, ...], OneOrMore] = ()  # of the table that it returns, if it does
    trusted: bool = False  # A manager's word that it may show whatever it reads.


class Example(Part):
    question: Question
    sql: Words
    parameters: dict[str, Literal["text", "integer", "number", "date"]] = {}

    @property
    def key(self) -> str:
        """It changes with any edit."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    @property
    def placeholders(self) -> list[str]:
        return PLACEHOLDER.findall(self.question)


class Benchmark(Part):
    question: Question
    phrasings: Annotated[tuple[Question, ...], OneOrMore] = ()
    sql: str = ""
    mode: Literal["chat", "agent"] = "chat"
    note: str = ""

    @property
    def wordings(self) -> tuple[str, ...]:
        return self.question, *self.phrasings


class Access(Part):
    ask: Annotated[tuple[Principal, ...], OneOrMore] = ()
    edit: Annotated[tuple[Principal, ...], OneOrMore] = ()
    manage: Annotated[tuple[Principal, ...], OneOrMore] = ()

    def holders(self, role: Role) -> tuple[str, ...]:
        return sum((self.ask, self.edit, self.manage)[role - Role.ASK :], ())


class RowRule(Part):
    who: Annotated[tuple[Principal, ...], OneOrMore] = Field(min_length=1)
    rows: dict[str, Words] = {}
    reveal: Annotated[tuple[ColumnPath, ...], OneOrMore] = ()


class DigestTime(Part):
    day: Weekday = "mon"
    time: TimeOfDay = "09:00"


class RunTime(Part):
    day: Weekday | Literal["daily"]
    time: TimeOfDay = "06:00"


def _within_limit(benchmarks: tuple[Benchmark, ...]) -> tuple[Benchmark, ...]:
    wordings = Counter(wording.casefold() for benchmark in benchmarks for wording in benchmark.wordings)
    if wordings.total() > MAX_BENCHMARKS:
        raise ValueError(
            f"A space holds up to {MAX_BENCHMARKS} benchmark questions, counting phrasings. "
            f"This would make {wordings.total()}."
        )
    if repeated := [wording for wording, count in wordings.items() if count > 1]:
        raise ValueError(f"This benchmark question appears twice: {repeated[0]}")
    return benchmarks


class SpaceSpec(Part):
    name: Name
    description: str = ""
    data: Words
    timezone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    tables: dict[str, TableSpec] = Field(min_length=1)
    joins: tuple[Join, ...] = ()
    instructions: Annotated[str, BeforeValidator(_joined)] = ""
    definitions: tuple[Definition, ...] = ()
    functions: tuple[Function, ...] = ()
    examples: tuple[Example, ...] = ()
    sample_questions: Annotated[tuple[Question, ...], OneOrMore] = ()
    benchmarks: Annotated[tuple[Benchmark, ...], AfterValidator(_within_limit)] = ()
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
        return self.model_dump(mode="json", exclude_defaults=True)

    def changed(self, **parts: Any) -> Self:
        return self.model_validate(dict(self) | parts)

    def with_context_of(self, earlier: "SpaceSpec") -> Self:
        """Its descriptions, joins, instructions and queries, and nothing that decides who sees what."""
        tables = {}
        for key, table in self.tables.items():
            then = earlier.tables.get(key, table)
            columns = {
                name: then.columns.get(name, ColumnSpec()).model_copy(update={"hidden": column.hidden})
                for name, column in table.columns.items()
            }
            tables[key] = then.model_copy(update={"columns": columns, "trusted": table.trusted})
        parts = ("description", "joins", "instructions", "definitions", "examples", "sample_questions", "benchmarks")
        return self.changed(tables=tables, **{part: getattr(earlier, part) for part in parts})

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
        granted = set(self.tables), self.hidden_columns, self.trusted_tables, self.row_access, self.functions
        return self.data, granted, self.share_data_with_model

    @property
    def governance(self) -> tuple[object, ...]:
        """All that decides who sees which data. Only managers change it."""
        audience = self.channels, self.allow_shared_channels, self.review_channel, self.access
        return self.readable, audience, self.private_conversations, self.daily_tokens
