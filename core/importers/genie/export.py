"""What a Genie export may say. `serialized_space` and the newer `definition` are read into the same parts."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from core.importers.reading import Foreign

# These place the export in its workspace, and say nothing about the data.
BOOKKEEPING = frozenset(
    ("id", "space_id", "etag", "warehouse_id", "parent_path", "effective_parent_path", "create_time", "update_time")
)
_CLOSED = re.compile(r"--.*\n|'(?:[^'\\]|\\.)*'")  # comments and literals
_RELATIONSHIP = re.compile(r"--rt=(\w*)--")


def _parts(value: object) -> list[str]:
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str) for part in parts):
        raise ValueError("this should be text, or a list of texts")
    return [str(part) for part in parts if part]


def _prose(value: object) -> str:
    """Genie joins parts with nothing between them, but people write one line a part and leave out the newline."""
    parts = _parts(value)
    seam = r"\S[\w*#-]" if _is_by_line(parts) else r"\S[A-Z*#-]|[.:!?]\w"
    return "".join(
        part + "\n" * bool(re.fullmatch(seam, part[-1] + following[:1])) for part, following in pairwise([*parts, ""])
    )


def _readings(value: object) -> list[str]:
    """SQL as Genie joins it, and with a line for each part; the likelier first. A comment never swallows a part."""
    parts, glued, lined = _parts(value), "", ""
    for part in parts:
        unclosed = _CLOSED.sub("", glued + part)
        in_comment = bool(re.match(r"[^']*--", unclosed))
        glued += part + "\n" * in_comment
        lined += part + "\n" * (in_comment or "'" not in unclosed)
    return list(dict.fromkeys([lined, glued] if _is_by_line(parts) else [glued, lined]))


def _is_by_line(parts: list[str]) -> bool:
    return not any("\n" in part for part in parts)


Text = Annotated[str, BeforeValidator(_prose)]
Sql = Annotated[tuple[str, ...], BeforeValidator(_readings)]


class Part(Foreign):
    model_config = ConfigDict(extra="allow")


class Column(Part):
    name: str = Field(validation_alias=AliasChoices("column_name", "column"))
    display_name: str = ""
    description: Text = ""
    synonyms: tuple[str, ...] = ()
    exclude: bool = Field(False, validation_alias=AliasChoices("exclude", "excluded"))


class Source(Part):
    identifier: str
    description: Text = ""
    column_configs: tuple[Column, ...] = ()


class Function(Part):
    identifier: str
    description: Text = ""


class Volume(Part):
    path: str
    description: Text = ""


class Connection(Part):
    mcp_connection: str


class Resources(Part):
    tables: tuple[Source, ...] = ()
    metric_views: tuple[Source, ...] = ()
    sql_functions: tuple[Function, ...] = ()
    volumes: tuple[Volume, ...] = ()
    mcp_connections: tuple[Connection, ...] = ()


class Default(Part):
    values: tuple[str, ...] = ()
    value_range: dict[str, str] = Field(default_factory=dict)


class Parameter(Part):
    name: str
    type_hint: str = ""
    description: Text = ""
    default_value: Default = Default()


class Example(Part):
    question: Text = ""
    sql: Sql = ("",)
    usage_guidance: Text = ""
    parameters: tuple[Parameter, ...] = ()


class Side(Part):
    identifier: str
    alias: str = ""


class Join(Part):
    left: Side
    right: Side
    sql: Sql = ("",)
    relationship_type: str = ""
    comment: Text = ""
    instruction: Text = ""

    @property
    def conditions(self) -> list[str]:
        return [_RELATIONSHIP.sub("", sql) for sql in self.sql]

    @property
    def relationship(self) -> str:
        """Such as `many to one`, or nothing when the export does not say."""
        stated = " ".join([self.relationship_type, *_RELATIONSHIP.findall(self.sql[0])])
        found = re.search("(MANY|ONE)_TO_(MANY|ONE)", stated)
        return f"{found[1]} to {found[2]}".lower() if found else ""


class Snippet(Part):
    sql: Sql = ("",)
    alias: str = ""
    display_name: str = ""
    synonyms: tuple[str, ...] = ()
    instruction: Text = ""
    comment: Text = ""


class Snippets(Part):
    measures: tuple[Snippet, ...] = ()
    expressions: tuple[Snippet, ...] = ()
    filters: tuple[Snippet, ...] = ()


class Instruction(Part):
    content: Text = ""


class Instructions(Part):
    text_instructions: tuple[Instruction, ...] = ()
    text_instruction: Instruction = Instruction()
    example_question_sqls: tuple[Example, ...] = ()
    sql_functions: tuple[Function, ...] = ()
    join_specs: tuple[Join, ...] = ()
    sql_snippets: Snippets = Snippets()


class Answer(Part):
    format: str = "SQL"
    content: Sql = ("",)


class Benchmark(Part):
    question: Text = ""
    answer: tuple[Answer, ...] = ()
    evaluation_note: Text = ""


class Benchmarks(Part):
    questions: tuple[Benchmark, ...] = ()


class SampleQuestion(Part):
    question: Text = ""


class Config(Part):
    sample_questions: tuple[SampleQuestion, ...] = ()


class Export(Part):
    version: Literal[1, 2, "1", "2"] = 2  # A later one might hide columns in a way that is not known here.
    title: str = Field("", validation_alias=AliasChoices("title", "display_name"))
    name: str = ""  # `agents/ID`
    description: Text = ""
    config: Config = Config()
    data_sources: Resources = Resources()
    resources: Resources = Resources()
    instructions: Instructions = Instructions()
    benchmarks: Benchmarks = Benchmarks()

    @model_validator(mode="before")
    @classmethod
    def _out_of_its_envelope(cls, given: Any) -> Any:
        for key in ("serialized_space", "definition"):
            if isinstance(given, dict) and given.get(key):
                inner = json.loads(given[key]) if isinstance(given[key], str) else given[key]
                if not isinstance(inner, dict):
                    raise ValueError(f"{key} should be an object")
                return {name: value for name, value in given.items() if name != key} | inner
        return given

    @property
    def held(self) -> tuple[Resources, Resources]:
        return self.data_sources, self.resources

    @property
    def sources(self) -> list[Source]:
        return [source for held in self.held for source in (*held.tables, *held.metric_views)]

    @property
    def functions(self) -> list[Function]:
        return [*self.instructions.sql_functions, *(each for held in self.held for each in held.sql_functions)]


def unread_keys(part: object, prefix: str = "") -> Iterator[str]:
    """The path of each key that holds something and is not among the parts above."""
    if isinstance(part, tuple):
        for item in part:
            yield from unread_keys(item, prefix)
    elif isinstance(part, BaseModel):
        for key, value in part:
            if key in type(part).model_fields:
                yield from unread_keys(value, f"{prefix}{key}.")
            elif key not in BOOKKEEPING and value not in ("", [], {}):
                yield prefix + key
