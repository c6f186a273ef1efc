"""What the model's work costs, by the counters that llama.cpp serves with `--metrics`."""

import asyncio
import re
from http.client import HTTPException
from urllib.request import urlopen

# A token that is written costs about four times one that is read. Those found in the cache are not counted.
WEIGHTS = {"llamacpp:prompt_tokens_total": 1, "llamacpp:tokens_predicted_total": 4}
TIMEOUT_SECONDS = 30


class CostMeter:
    """Reads an endpoint's counters. They take in all its callers, so nothing else should use it meanwhile."""

    def __init__(self, base_url):
        self.url = base_url and f"{base_url.rstrip('/').removesuffix('/v1')}/metrics"

    async def total(self):
        """The cost of all that the endpoint has done. None if it has no such counters, and then it is asked no more."""
        counters = await asyncio.to_thread(self._counters) if self.url else {}
        if not counters.keys() >= WEIGHTS.keys():
            self.url = None
            return None
        return sum(weight * float(counters[name]) for name, weight in WEIGHTS.items())

    def _counters(self):
        try:
            with urlopen(self.url, timeout=TIMEOUT_SECONDS) as response:
                return dict(re.findall(r"^(llamacpp:\w+) (\S+)$", response.read().decode(), re.MULTILINE))
        except (OSError, HTTPException):
            return {}
