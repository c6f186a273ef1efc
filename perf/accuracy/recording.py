"""A model whose replies are kept on disk, so that only a changed prompt costs time."""

import hashlib
import json
from time import perf_counter

from core.llm import Model, Reply


class RecordedModel(Model):
    def __init__(self, settings, folder):
        super().__init__(settings)
        self.folder, self.name = folder, settings.askwell_model
        self.seconds_saved = 0  # what the replayed replies took when they were new
        folder.mkdir(parents=True, exist_ok=True)

    async def complete(self, session, turns, max_tokens, grammar=None):
        budget = session.budget
        path = self.folder / hashlib.sha256(json.dumps([self.name, turns, max_tokens]).encode()).hexdigest()
        if path.exists():
            kept = json.loads(path.read_text())
            self.seconds_saved += kept["seconds"]
            budget.calls += 1
            budget.tokens += kept["tokens"]
            return Reply(kept["text"], kept["cut_off"])
        began, spent = perf_counter(), budget.tokens
        reply = await super().complete(session, turns, max_tokens, grammar)
        path.write_text(json.dumps(vars(reply) | {"seconds": perf_counter() - began, "tokens": budget.tokens - spent}))
        return reply
