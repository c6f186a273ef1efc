"""Jobs and messages that version 0.2.0 left in its queue and its outbox are read today with nothing lost."""

TASK = {
    "overheard": False,
    "interrupts": False,
    "offer_samples": True,
    "research": False,
    "again": 3,
    "complainer": "U1",
    "files": [],
    "after": None,
}
FILE = {"id": "F1", "name": "targets.csv", "size": 40, "url": "https://files.example/F1"}
WEEK = {"by_day": [1, 0, 2, 0, 0, 0, 0], "users": 2, "positive": 1, "negative": 0, "seconds": 1.5, "tokens": 900}
DIGEST = {
    "space": "sales",
    "first_day": "2026-01-05",
    "week": WEEK,
    "week_before": WEEK,
    "open_reviews": 1,
    "oldest_review_seconds": 60.0,
    "troubles": [{"answer": 4, "question": None, "failed": True}],
    "more_troubles": 0,
    "run": None,
}


def for_managers(kind, **subject):
    return subject | {"space": "sales", "key": f"{kind}:1", "kind": kind, "conversation": None}


JOBS = {
    "route": {"key": "C1:1.5"},
    "answer": {"answer": 4, "channel": "C1", "task": TASK},
    "research": {"answer": 4, "channel": None, "task": TASK | {"research": True}},
    "read_files": {"answer": 4, "channel": "C1", "task": TASK | {"files": [FILE]}},
    "refresh": {"answer": 4, "person": "U1", "channel": "C1"},
    "scheduled": {"id": 2},
    "export": {"answer": 4, "person": "U1"},
    "deliver": {"key": "answer:4"},
    "tell_managers": {"subject": for_managers("card", review=1), "channels": ["D1"]},
    "trial": {"trial": 7},
    "run_progress": {"run": 1},
    "run_drop": {"run": 1},
    "analyse": {"analysis": 1},
    "test_proposal": {"proposal": 1},
    "checkup": {"space": "sales"},
    "chores": {},
}
MESSAGES = [
    ("answer", {"answer": 4, "repeat_question": True}),
    ("welcome", {"space": "sales"}),
    ("choice", {"said": "C1:1.5", "spaces": ["sales", "people"]}),
    ("choice", {"said": "C1:1.5", "chosen": "sales"}),
    ("removed", {"by": "U1", "conversation": "c1"}),
    ("remark", {"event": "commented", "answer": 4, "author": "U2", "to": ["U1"], "text": "Good catch."}),
    ("notice", {"text": "Ask a manager.", "whom_to_ask": ["U2"]}),
    ("run", {"run": 1}),
    ("analysis", {"analysis": 1}),
    ("proposal", {"proposal": 1}),
    ("card", for_managers("card", review=1)),
    ("digest", for_managers("digest", digest=DIGEST)),
    ("drop", for_managers("drop", run=1)),
]


def holds(read, written):
    """Whether every value that was written has been read. Fields that were added since do not count."""
    if isinstance(written, dict):
        return all(key in read and holds(read[key], value) for key, value in written.items())
    return read == written


async def test_every_kind_of_job_and_message_is_still_read(engine):
    worker, outbox = engine.parts.worker, engine.parts.outbox
    for kind, written in JOBS.items():
        assert holds(worker.read_payload(kind, written).stored(), written), kind
    for kind, written in MESSAGES:
        assert holds({"kind": kind} | outbox.read_subject(kind, written).stored(), written), kind

    # These two were sent to managers inside an address, which their loaders do not need.
    assert outbox.read_subject("run", for_managers("run", run=1)).run == 1
    assert outbox.read_subject("notice", for_managers("notice", text="Mend it.", whom_to_ask=[])).text == "Mend it."
