"""Everything that Askwell reads from the environment."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from core.errors import BadInput


class Settings(BaseSettings):
    """Each field is the environment variable of the same name, in capitals."""

    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True, str_strip_whitespace=True)

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"
    port: int = Field(3000, ge=1, le=65535)

    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None
    askwell_model: str | None = None
    askwell_model_concurrency: PositiveInt = 16
    askwell_model_timeout: PositiveFloat = 120
    askwell_prompt_tokens: int = Field(6000, ge=1000)
    askwell_question_tokens: PositiveInt = 50_000
    askwell_judge_model: str | None = None
    askwell_review_model: str | None = None
    askwell_research_steps: int = Field(6, ge=1, le=10)
    askwell_research_timeout: PositiveFloat = 600
    askwell_research_tokens: PositiveInt = 150_000

    askwell_query_timeout: PositiveFloat = 60
    askwell_query_memory_mb: int = Field(1024, ge=64)
    askwell_export_timeout: PositiveFloat = 600
    askwell_export_mb: int = Field(1000, ge=1, le=1000)
    askwell_upload_mb: int = Field(50, ge=1, le=100)

    askwell_questions_per_hour: PositiveInt = 1000
    askwell_daily_tokens: PositiveInt = 100_000_000
    askwell_conversation_days: PositiveFloat | None = None
    askwell_result_days: PositiveFloat | None = None

    askwell_log_format: Literal["text", "json"] = "text"
    askwell_metrics_port: int | None = Field(None, ge=1, le=65535)
    askwell_metrics_host: str = "127.0.0.1"

    askwell_spaces: Path | None = None
    askwell_home: Path = Path("~/.askwell")
    database_url: SecretStr | None = None

    @property
    def home(self) -> Path:
        return self.askwell_home.expanduser().absolute()

    def space_files(self) -> list[Path]:
        if self.askwell_spaces is None:
            return []
        folder = self.askwell_spaces.expanduser()
        if not folder.is_dir():
            raise BadInput(f"ASKWELL_SPACES ({folder}) is not a folder.")
        return sorted(path for path in folder.iterdir() if path.suffix in (".yaml", ".yml"))


def load_settings() -> Settings:
    """Read the settings. Raises BadInput, naming each variable that is wrong."""
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise BadInput("\n".join(faults)) from None
