"""The ids of our buttons and forms. Messages that are already in Slack hold them, so their names never change."""

from enum import StrEnum, auto


class Do(StrEnum):
    MENU = auto()  # its options hold another of these and that one's value
    LONGER = auto()
    LINK = auto()

    DOWNLOAD = auto()
    CSV_TEXT = auto()
    FULL_SQL = auto()
    REFRESH = auto()
    REGENERATE = auto()
    DIG_DEEPER = auto()
    STOP = auto()
    SAMPLE = auto()
    CHOOSE = auto()
    OTHER_SPACES = auto()
    SCHEDULE = auto()
    UNSCHEDULE = auto()

    APPROVE = auto()
    FIX = auto()
    REQUEST_REVIEW = auto()
    MAKE_PRIVATE = auto()
    MAKE_REVIEWABLE = auto()
    DELETE = auto()

    CLAIM = auto()
    RELEASE = auto()
    CONFIRM = auto()
    CLOSE = auto()
    CORRECT = auto()
    COMMENT = auto()
    CONVERSATION = auto()

    ADD_EXAMPLE = auto()
    ADD_BENCHMARK = auto()
    ENTRIES = auto()
    EDIT_ENTRY = auto()
    REMOVE_ENTRY = auto()
    HISTORY = auto()
    REVERT = auto()
    ACCESS = auto()

    HOME = auto()
    HOME_FILTER = auto()
    USE = auto()

    GENERATE_SQL = auto()
    PREVIEW_SQL = auto()
    IMPORT_BENCHMARKS = auto()
    RUN_ALL = auto()
    RUN_SOME = auto()
    RUN_FAILED = auto()
    PAUSE = auto()
    RESUME = auto()
    CANCEL = auto()
    OLDER_RUNS = auto()
    OPEN_RUN = auto()
    OPEN_TRIAL = auto()
    REVIEW_GRADES = auto()
    MARK = auto()

    DEBUG = auto()
    LEARN = auto()
    ANALYSE_USAGE = auto()
    ANALYSE_RUN = auto()
    ACCEPT = auto()
    EDIT_PROPOSAL = auto()
    REJECT = auto()
