"""The labels that mark a row as a summary of other rows. The patterns suit both Python and DuckDB."""

import re
from enum import Enum, auto


class LabelKind(Enum):
    """The kind of summary that a row's label suggests."""

    TOTAL = auto()  # "Total", "Subtotal"
    MENTIONS_TOTAL = auto()  # "Total H1" and "North Total", but also "Total Wine"
    EVERYTHING = auto()  # "All stations", but also "All Saints"
    AVERAGE = auto()
    MEDIAN = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    COUNT = auto()
    SPREAD = auto()  # "Std dev"
    PROFIT = auto()  # "Gross Profit", which a statement works out from the totals above it
    NONE = auto()  # a row of figures with no label at all


_ONLY_TOTALS = (
    "grand totals?|sub[- ]?totals?|sous-total|total général|zwischensumme|gesamtergebnis|gesamtsumme|"
    "小計|小计|総計|总计"
)
_EVERYTHING = "all|overall|combined|together|everything|alle|insgesamt|zusammen|ensemble|tous|todos"
_TOTALS = f"totals?|sum|summe|gesamt|totaal|totale|totalt|summa|razem|合計|合计|합계|итого|всего|{_ONLY_TOTALS}"
_AVERAGES = r"average|avg\.?|mean|durchschnitt|mittelwert|moyenne|promedio|gemiddelde|平均|平均值"
_PROFITS = "(gross|net|operating) (profit|loss)|net( operating| other)? (income|earnings)|net assets|ebit(da)?"
_PATTERNS = {
    LabelKind.TOTAL: f"({_TOTALS}) ?:?",
    LabelKind.MENTIONS_TOTAL: f"({_TOTALS})[ :(].*|.* ({_TOTALS}|ergebnis):?",
    LabelKind.EVERYTHING: f"({_EVERYTHING})( .*|:)?",
    LabelKind.AVERAGE: f"({_AVERAGES})([ :(].*)?|.* ({_AVERAGES}):?",
    LabelKind.MEDIAN: "median:?",
    LabelKind.MINIMUM: r"(min\.?|minimum|lowest):?",
    LabelKind.MAXIMUM: r"(max\.?|maximum|highest):?",
    LabelKind.COUNT: "(count|anzahl):?",
    LabelKind.SPREAD: r"(st(d|andard)?\.? ?dev(iation|\.)?|std|variance):?",
    LabelKind.PROFIT: f"({_PROFITS})( ?[/(].*)?:?",
}
_PERIOD = r"[qh][1-4]|ytd|(fy ?)?(19|20)\d\d"
_TOTAL_OF_PERIOD = f"total( ({_PERIOD}))+|(({_PERIOD}) )+total"
_TOTAL_OF_GROUP = "totals?(:| for) .+"  # "Total: Search" in Google Ads, "Total for Income" in QuickBooks
_ONLY_SUMMARIES = re.compile(
    rf"({_ONLY_TOTALS}|{_TOTAL_OF_PERIOD}|{_TOTAL_OF_GROUP}|avg\.?|weighted average) ?:?", re.IGNORECASE
)
ANY_LABEL = f"(?i){'|'.join(_PATTERNS.values())}"


def label_kind(label: str) -> LabelKind:
    for kind, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, label, re.IGNORECASE):
            return kind
    return LabelKind.NONE


def names_only_summaries(label: str) -> bool:
    """Whether nothing but a summary is called this. A company may be called Total, but none is called Total Q1."""
    return _ONLY_SUMMARIES.fullmatch(label) is not None
