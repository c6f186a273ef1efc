"""What the queue and the outbox store for each job and each message."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict


class Payload(BaseModel):
    """Typed data that is stored as JSON beside its kind.

    The kind and the names of the fields are in the database, so they never change. A new field needs a default.
    """

    model_config = ConfigDict(frozen=True)

    kind: ClassVar[str]

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class JobPayload(Payload):
    """What a job is to do. It holds ids, and never what someone said, so that a deletion leaves nothing behind."""


class MessageSubject(Payload):
    """What a message is about. Its loader turns this into what the message shows now."""
