"""Reading and writing space files, with the place of every mistake."""

import codecs
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from core.errors import BadInput
from core.spaces.spec import SpaceSpec, SpecPart
from core.words import did_you_mean

Location = tuple[str | int, ...]
MOST_MISTAKES = 20


@dataclass(frozen=True)
class Mistake:
    """What is wrong with a space, and where: ("joins", 0, "to") is shown as `joins[1].to`."""

    location: Location
    cause: str

    def __str__(self) -> str:
        where = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in self.location)
        return f"{where.removeprefix('.')}: {self.cause}" if where else self.cause


class InvalidSpace(BadInput):
    """A space has mistakes, so it was not saved."""

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = list(mistakes)
        super().__init__("\n".join(map(str, self.mistakes)))


class SpaceFile:
    """A space read from YAML. It remembers each key's line, for error messages."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Location, int] = {(): 1}
        try:
            text = _as_typed(_decoded(path.read_bytes()))
            # The base loader leaves every scalar as text, so a column called `no` or `2024` keeps its name.
            root = yaml.compose(text, yaml.CBaseLoader)
            spec = SpaceSpec.model_validate(self._plain(root, ()))
            self.spec = _anchored(spec, path.absolute().parent)
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}.") from None
        except yaml.MarkedYAMLError as error:
            raise BadInput(_describe_syntax(path, error)) from None
        except (yaml.YAMLError, UnicodeDecodeError):
            raise BadInput(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
        except RecursionError:
            raise BadInput(f"{path}: it is nested too deeply, or refers to itself.") from None
        except ValidationError as error:
            raise self.error(mistakes_in(error)) from None

    def error(self, mistakes: Iterable[Mistake]) -> BadInput:
        """The error to raise for these mistakes, each with its line."""
        located = sorted((self._line_of(mistake.location), str(mistake)) for mistake in mistakes)
        lines = [f"{self.path}, line {line}: {mistake}" for line, mistake in located[:MOST_MISTAKES]]
        if len(located) > MOST_MISTAKES:
            lines.append(f"And {len(located) - MOST_MISTAKES} more.")
        return BadInput("\n".join([*lines, "Nothing was changed."]))

    def _line_of(self, location: Location) -> int:
        """The line of a key or, if it is missing, of the nearest one that holds it."""
        return self._lines.get(location) or self._line_of(location[:-1])

    def _plain(self, node: yaml.Node | None, location: Location) -> Any:
        """Turn a YAML node into dicts, lists and texts, and note the line of each."""
        if isinstance(node, yaml.MappingNode):
            return self._plain_mapping(node, location)
        if isinstance(node, yaml.SequenceNode):
            return self._plain_list(node, location)
        if isinstance(node, yaml.ScalarNode):
            is_null = not node.style and node.value in ("", "~", "null")  # In quotes, these are text.
            return None if is_null else node.value
        return None

    def _plain_mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        mapping = {}
        for key, value in node.value:
            name = str(key.value)
            here = (*location, name)
            self._lines[here] = key.start_mark.line + 1
            if name in mapping:
                raise self.error([Mistake(here, "this key appears twice. Merge the two.")])
            mapping[name] = self._plain(value, here)
        return mapping

    def _plain_list(self, node: yaml.SequenceNode, location: Location) -> list[Any]:
        items = []
        for index, item in enumerate(node.value):
            here = (*location, index)
            self._lines[here] = item.start_mark.line + 1
            items.append(self._plain(item, here))
        return items


def mistakes_in(error: ValidationError) -> list[Mistake]:
    """Pydantic's complaints, in our words."""
    return [Mistake(fault["loc"], _cause(fault)) for fault in error.errors()]


def dump(document: dict[str, Any], *, one_line: bool = False) -> str:
    """Write a space, or a part of one, as YAML."""
    layout: dict[str, Any] = {"default_flow_style": one_line, "width": 10_000 if one_line else 120}
    return str(yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, **layout))


class _Dumper(yaml.SafeDumper):
    """Writes YAML as a person would: lists indented, no anchors, and long texts as blocks."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if value != _as_typed(value):
            style = '"'  # Only this style has escapes.
        elif "\n" in value:
            style = "|"
        return super().represent_scalar(tag, value, style)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        """Write with escapes any text that reading would otherwise change, so that it still matches the data."""
        usual = self.allow_unicode
        self.allow_unicode = text == _as_typed(text)
        super().write_double_quoted(text, split)
        self.allow_unicode = usual


def _decoded(content: bytes) -> str:
    is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_utf_16 else "utf-8-sig")


def _as_typed(text: str) -> str:
    """Compose accents and make spaces plain. Otherwise a pasted 'São Paulo' looks right, and matches no row."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def is_path(data: str) -> bool:
    """Whether a space's `data` is a file or a folder, rather than a URL or a variable."""
    return not data.startswith("${") and "://" not in data


def _anchored(spec: SpaceSpec, folder: Path) -> SpaceSpec:
    """Make a relative `data` path absolute, starting from the file's folder."""
    return spec.changed(data=str(folder / Path(spec.data).expanduser())) if is_path(spec.data) else spec


def _cause(fault: ErrorDetails) -> str:
    """Say what is wrong, and how to mend it."""
    match fault["type"]:
        case "missing":
            return "this is required."
        case "extra_forbidden" if fault["input"] is None:
            return "unknown key. Inside { } or [ ], text with a comma needs quotes."
        case "extra_forbidden":
            return _why_unknown(str(fault["loc"][-1]))
        case "value_error":
            return str(fault["ctx"]["error"])
        case "string_type" if fault["input"] is None:
            return "this is empty. A # starts a comment, so text that begins with one needs quotes."
        case "string_type":
            return "this should be text. Put quotes around text that has `: ` in it or starts with { or [."
        case "model_type" | "dict_type":
            return "this should be a set of `key: value` lines."
        case "tuple_type":
            return "this should be a list, with each item on a line that starts with `- `."
        case "bool_type" | "bool_parsing":
            return "this should be true or false."
        case "too_short" | "string_too_short":
            return "this cannot be empty."
    return f"{fault['msg']}."


def _why_unknown(key: str) -> str:
    """Tell a key that belongs elsewhere in a space from one that is misspelt."""
    known = set()
    for part in SpecPart.__subclasses__():
        known |= {field.alias or name for name, field in part.model_fields.items()}
    if key in known:
        return "this key does not belong here. Check its indentation."
    return f"unknown key.{did_you_mean(key, known)}"


def _describe_syntax(path: Path, error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark
    where = f"{path}, line {mark.line + 1}, column {mark.column + 1}" if mark else path
    began = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    return (
        f"{where}: this is not valid YAML: {error.problem}{began}.\n"
        "Use spaces, not tabs, and put quotes around text that has `: `, #, @, { or [ in it."
    )
