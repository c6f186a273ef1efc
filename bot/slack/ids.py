"""The ids of our buttons. Messages that are already in Slack hold them, so their values never change."""

from enum import StrEnum


class Do(StrEnum):
    DOWNLOAD = "download"
    CSV_TEXT = "csv_text"
    FULL_SQL = "full_sql"
    REFRESH = "refresh"
    REGENERATE = "regenerate"
    SAMPLE = "sample"
    CHOOSE = "choose"
    USE = "use"
    HOME_PAGE = "home_page"
