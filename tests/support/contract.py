"""What the contract tests share."""

import pytest

from core.spaces.dataset import Dataset

TABLES = {"orders": {}, "customers": {"columns": {"card_number": {"hidden": True}}}, "numbers": {}, "paid": {}}


def only(*kinds):
    """Run a test on these kinds of server alone."""
    return pytest.mark.parametrize("server", kinds, indirect=True)


class Door(Dataset):
    """A dataset that checks and runs a query in one call."""

    async def rows(self, sql, **parameters):
        return list((await self.run(self.check(sql, parameters))).rows)
