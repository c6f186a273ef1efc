"""What a Genie export may say. `serialized_space` and the newer `definition` are read into the same parts."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from core.importers.reading import ImportedModel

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
    """Join the parts of a text, with a line break where one seems to end a line.

    Genie joins parts with nothing between them, but people write one line a part and leave out the newline.
    """
    parts = _parts(value)
    # These match the last character of one part and the first of the next.
    between_lines = r"\S[\w*#-]" if _is_by_line(parts) else r"\S[A-Z*#-]|[.:!?]\w"
    text = ""
    for part in parts:
        if text and re.fullmatch(between_lines, text[-1] + part[0]):
            text += "\n"
        text += part
    return text


def _readings(value: object) -> list[str]:
    """Join the parts of some SQL in both ways: as Genie does, and with a line for each. The likelier comes first."""
    parts = _parts(value)
    glued = ""
    lined = ""
    for part in parts:
        glued += part
        lined += part
        unclosed = _CLOSED.sub("", glued)
        ends_in_comment = re.match(r"[^']*--", unclosed) is not None
        ends_in_string = "'" in unclosed
        if ends_in_comment:  # It must not swallow the next part.
            glued += "\n"
        if ends_in_comment or not ends_in_string:
            lined += "\n"
    if glued == lined:
        return [glued]
    return [lined, glued] if _is_by_line(parts) else [glued, lined]


def _is_by_line(parts: list[str]) -> bool:
    return not any("\n" in part for part in parts)


Text = Annotated[str, BeforeValidator(_prose)]
Sql = Annotated[tuple[str, ...], BeforeValidator(_readings)]


class GeniePart(ImportedModel):
    """Any object of an export. Unknown keys are kept, so that `unread_keys` can report them."""

    model_config = ConfigDict(extra="allow")


class GenieColumn(GeniePart):
    """What an export says of one column."""

    name: str = Field(validation_alias=AliasChoices("column_name", "column"))
    display_name: str = ""
    description: Text = ""
    synonyms: tuple[str, ...] = ()
    exclude: bool = Field(False, validation_alias=AliasChoices("exclude", "excluded"))


class GenieTable(GeniePart):
    """A table or a metric view."""

    identifier: str
    description: Text = ""
    column_configs: tuple[GenieColumn, ...] = ()


class GenieFunction(GeniePart):
    """A SQL function, of which an export holds only the name."""

    identifier: str
    description: Text = ""


class GenieVolume(GeniePart):
    """A folder of documents, which a space cannot read."""

    path: str
    description: Text = ""


class GenieConnection(GeniePart):
    """An MCP server, which a space cannot call."""

    mcp_connection: str


class GenieResources(GeniePart):
    """All that a Genie space may read or call."""

    tables: tuple[GenieTable, ...] = ()
    metric_views: tuple[GenieTable, ...] = ()
    sql_functions: tuple[GenieFunction, ...] = ()
    volumes: tuple[GenieVolume, ...] = ()
    mcp_connections: tuple[GenieConnection, ...] = ()


class GenieDefault(GeniePart):
    """A parameter's default: some values, or a range."""

    values: tuple[str, ...] = ()
    value_range: dict[str, str] = Field(default_factory=dict)


class GenieParameter(GeniePart):
    """A parameter of an example's SQL."""

    name: str
    type_hint: str = ""
    description: Text = ""
    default_value: GenieDefault = GenieDefault()


class GenieExample(GeniePart):
    """A question with its trusted SQL."""

    question: Text = ""
    sql: Sql = ("",)
    usage_guidance: Text = ""
    parameters: tuple[GenieParameter, ...] = ()


class GenieJoinSide(GeniePart):
    """One of a join's two tables."""

    identifier: str
    alias: str = ""


class GenieJoin(GeniePart):
    """Two tables, and any condition that joins them."""

    left: GenieJoinSide
    right: GenieJoinSide
    sql: Sql = ("",)
    relationship_type: str = ""
    comment: Text = ""
    instruction: Text = ""

    @property
    def conditions(self) -> list[str]:
        """Each reading of the condition, without the comment in which Genie keeps the relationship."""
        return [_RELATIONSHIP.sub("", sql) for sql in self.sql]

    @property
    def relationship(self) -> str:
        """The kind of join, such as `many to one`. It is empty when the export does not say."""
        stated = " ".join([self.relationship_type, *_RELATIONSHIP.findall(self.sql[0])])
        found = re.search("(?P<left>MANY|ONE)_TO_(?P<right>MANY|ONE)", stated)
        return f"{found['left']} to {found['right']}".lower() if found else ""


class GenieSnippet(GeniePart):
    """A named piece of SQL, which becomes a definition."""

    sql: Sql = ("",)
    alias: str = ""
    display_name: str = ""
    synonyms: tuple[str, ...] = ()
    instruction: Text = ""
    comment: Text = ""


class GenieSnippets(GeniePart):
    """The named pieces of SQL, by their use."""

    measures: tuple[GenieSnippet, ...] = ()
    expressions: tuple[GenieSnippet, ...] = ()
    filters: tuple[GenieSnippet, ...] = ()


class GenieInstruction(GeniePart):
    """Advice in prose."""

    content: Text = ""


class GenieInstructions(GeniePart):
    """All that Genie was taught."""

    text_instructions: tuple[GenieInstruction, ...] = ()
    text_instruction: GenieInstruction = GenieInstruction()
    example_question_sqls: tuple[GenieExample, ...] = ()
    sql_functions: tuple[GenieFunction, ...] = ()
    join_specs: tuple[GenieJoin, ...] = ()
    sql_snippets: GenieSnippets = GenieSnippets()


class GenieAnswer(GeniePart):
    """The expected answer to a benchmark question."""

    format: str = "SQL"
    content: Sql = ("",)


class GenieBenchmark(GeniePart):
    """A question that tests the space."""

    question: Text = ""
    answer: tuple[GenieAnswer, ...] = ()
    evaluation_note: Text = ""


class GenieBenchmarks(GeniePart):
    """The questions that test the space."""

    questions: tuple[GenieBenchmark, ...] = ()


class GenieSampleQuestion(GeniePart):
    """A question that is suggested to newcomers."""

    question: Text = ""


class GenieConfig(GeniePart):
    """The space's settings."""

    sample_questions: tuple[GenieSampleQuestion, ...] = ()


class GenieExport(GeniePart):
    """A whole export, taken out of the API's reply if it came in one."""

    version: Literal[1, 2, "1", "2"] = 2  # A later one might hide columns in a way that is not known here.
    title: str = Field("", validation_alias=AliasChoices("title", "display_name"))
    name: str = ""  # `agents/ID`
    description: Text = ""
    config: GenieConfig = GenieConfig()
    data_sources: GenieResources = GenieResources()
    resources: GenieResources = GenieResources()
    instructions: GenieInstructions = GenieInstructions()
    benchmarks: GenieBenchmarks = GenieBenchmarks()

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
    def held(self) -> tuple[GenieResources, GenieResources]:
        """Both places where an export may list its resources."""
        return self.data_sources, self.resources

    @property
    def sources(self) -> list[GenieTable]:
        """Every table and metric view."""
        return [source for held in self.held for source in (*held.tables, *held.metric_views)]

    @property
    def functions(self) -> list[GenieFunction]:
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
