"""Reports and proposals keep the JSON keys that earlier releases stored."""

import json

from core.curator.effect import Effect, UnjudgedAnswer
from core.curator.evidence import AnalysisKind
from core.curator.proposal import ProposedChange
from core.curator.report import AnalysisReport


def test_the_kind_of_a_report_is_stored_under_its_old_key():
    report = AnalysisReport.load('{"way": "usage", "space": "sales", "items": []}')
    assert report.kind is AnalysisKind.USAGE
    assert json.loads(report.stored())["way"] == "usage"


def test_an_unjudged_answer_is_stored_as_a_pair():
    change = ProposedChange(None, None, effect=Effect(unjudged=(UnjudgedAnswer("Orders?", None),)))
    assert json.loads(change.stored())["effect"]["unjudged"] == [["Orders?", None]]
    assert ProposedChange.load(change.stored()).effect.unjudged[0].question == "Orders?"
