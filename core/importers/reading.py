"""Reading another tool's JSON file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from core.errors import BadInput
from core.spaces.file import MOST_MISTAKES, Mistake

T = TypeVar("T")


class ImportedModel(BaseModel):
    """An object in another tool's file. A key that is null counts as absent."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


def read_json(path: Path, validate: Callable[[Any], T], what: str) -> T:
    """Read and validate a file. `what` names its kind in messages, as in "a dbt manifest"."""
    try:
        return validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno}, column {error.colno}: this is not JSON. {error.msg}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise BadInput(f"{path}: it is nested too deeply.") from None
    except ValidationError as error:
        faults = [
            Mistake(fault["loc"], "Input should be an object" if fault["type"] == "model_type" else fault["msg"])
            for fault in error.errors()[:MOST_MISTAKES]
        ]
        raise BadInput("\n".join([f"{path} cannot be read as {what}:", *(f"  {each}" for each in faults)])) from None
