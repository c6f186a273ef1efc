"""The ids of our buttons, menus and forms."""

from enum import StrEnum, auto

STAMP_PREFIX = "stamp:"  # Begins the id of the block that holds an answer's stamp.


class ActionId(StrEnum):
    """Says which listener gets a click. A form has the id of the button that opens it.

    Each value is its name in lower case. Messages that are already in Slack hold them, so never rename one.
    """

    # Anywhere
    MENU = auto()  # An overflow menu. Each of its options holds another id, and that one's value.
    LONGER = auto()  # Adds a box to a form's text field.
    LINK = auto()  # Opens a URL, and has no listener.

    # Asking, and the buttons under an answer
    DOWNLOAD = auto()
    CSV_TEXT = auto()
    FULL_SQL = auto()
    REFRESH = auto()
    REGENERATE = auto()
    DIG_DEEPER = auto()
    STOP = auto()
    SAMPLE = auto()  # Asks a sample question.
    CHOOSE = auto()  # Says which space a question is about.
    OTHER_SPACES = auto()
    SCHEDULE = auto()
    UNSCHEDULE = auto()
    ADJUST = auto()  # A menu that changes an answer from measures.
    DEFINITIONS = auto()

    # An asker's feedback, and their conversation
    APPROVE = auto()
    FIX = auto()
    REQUEST_REVIEW = auto()
    MAKE_PRIVATE = auto()
    MAKE_REVIEWABLE = auto()
    DELETE = auto()

    # Reviewing an answer
    CLAIM = auto()
    RELEASE = auto()
    CONFIRM = auto()
    CLOSE = auto()
    CORRECT = auto()
    COMMENT = auto()
    CONVERSATION = auto()

    # Changing a space
    ADD_EXAMPLE = auto()
    ADD_BENCHMARK = auto()
    ENTRIES = auto()
    EDIT_ENTRY = auto()
    REMOVE_ENTRY = auto()
    PREVIEW_DEFINITION = auto()
    HISTORY = auto()
    REVERT = auto()
    ACCESS = auto()

    # The Home tab
    HOME = auto()  # Goes to another tab or page.
    HOME_FILTER = auto()
    USE = auto()  # Sets the space for direct messages.

    # Benchmarks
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
    MARK = auto()  # Overrides a grade.

    # The curator
    DEBUG = auto()
    LEARN = auto()
    ANALYSE_USAGE = auto()
    ANALYSE_RUN = auto()
    ACCEPT = auto()
    EDIT_PROPOSAL = auto()
    REJECT = auto()
