"""The shop with measures, and a way to get an answer from them."""

REVENUE = {
    "name": "revenue",
    "sql": "sum(orders.amount) FILTER (WHERE orders.status = 'paid')",
    "description": "Paid orders only.",
    "format": "EUR",
}
DEFINITIONS = [
    REVENUE,
    {"name": "order count", "sql": "count(orders.id)"},
    {"name": "revenue per order", "sql": 'MEASURE(revenue) / MEASURE("order count")'},
    {"name": "large order", "sql": "orders.amount >= 200"},
]


async def ask_for_measures(bot, request, question="How did we do?", space=None, **options):
    """Ask a question that is saved with this request. `space` has other changes to the space."""
    changes = {"definitions": DEFINITIONS, "examples": [{"question": question, "sql": request}]}
    await bot.apply(**changes | (space or {}))
    return await bot.ask(question, **options)
