"""Random companies and requests for measures, with each answer worked out in plain Python, row by row.

Nothing here imports the compiler, or shares its way of working.
"""

import calendar
import statistics
from collections import namedtuple
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from fractions import Fraction

DAY = timedelta(1)
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "fiscal_quarter": 3, "fiscal_year": 12}
GRAINS = ("day", "week", *MONTHS_IN)
TODAYS = (date(2024, 2, 29), date(2024, 3, 31), date(2025, 1, 1), date(2025, 2, 28), date(2025, 3, 30))

# A row is a dict by `table.column`, and holds its parents' columns too.
Test = namedtuple("Test", "sql table holds excludes", defaults=[False])
Total = namedtuple("Total", "function table column standing balance", defaults=[(), None])
Measure = namedtuple("Measure", "sql totals operator", defaults=[None])


def equals(column, *values, excludes=False):
    listed = ", ".join(f"'{value}'" for value in values)
    if len(values) == 1:
        sql = f"{column} {'<>' if excludes else '='} {listed}"
    else:
        sql = f"{column} {'NOT IN' if excludes else 'IN'} ({listed})"
    return Test(sql, column.split(".")[0], lambda row: row.get(column) in values, excludes)


PAID = equals("sales.status", "paid")
REAL = Test("accounts.is_test = 0", "accounts", lambda row: row.get("accounts.is_test") == 0)
REVENUE = Total("sum", "sales", "amount", (PAID, REAL))
DEALS = Total("count", "sales", "id", (PAID,))
SPEND = Total("sum", "costs", "amount")
LEVEL = Total("sum", "stock", "level", balance=max)
MEASURES = {
    "revenue": Measure("sum(sales.amount) FILTER (WHERE sales.status = 'paid' AND accounts.is_test = 0)", [REVENUE]),
    "deals": Measure("count(CASE WHEN status = 'paid' THEN sales.id END)", [DEALS]),
    "buyers": Measure("count(DISTINCT sales.account_id)", [Total("distinct", "sales", "account_id")]),
    "mean deal": Measure("avg(sales.amount)", [Total("avg", "sales", "amount")]),
    "best deal": Measure("max(sales.amount) FILTER (WHERE status = 'paid')", [Total("max", "sales", "amount", [PAID])]),
    "units": Measure("sum(lines.qty) FILTER (WHERE sales.status = 'paid')", [Total("sum", "lines", "qty", [PAID])]),
    "middle line": Measure("median(lines.qty)", [Total("median", "lines", "qty")]),
    "spend": Measure("sum(costs.amount)", [SPEND]),
    "closing": Measure("sum(stock.level)", [LEVEL]),
    "opening": Measure(
        "sum(stock.level) FILTER (WHERE stock.level > 4)",
        [Total("sum", "stock", "level", [Test("", "stock", lambda row: row["stock.level"] > 4)], min)],
    ),
    "profit": Measure("MEASURE(revenue) - MEASURE(spend)", [REVENUE, SPEND], "-"),
    "deal cost": Measure("MEASURE(spend) / MEASURE(deals)", [SPEND, DEALS], "/"),
    "deals / closing": Measure(None, [DEALS, LEVEL], "/"),
}
ADDING_UP = {"revenue", "deals", "units", "spend", "profit"}
ZERO_WITHOUT_ROWS = {*ADDING_UP, "buyers"}
BALANCES = {"closing": "last", "opening": "first"}
DIMENSIONS = ("areas", "areas.kind", "accounts", "accounts.tier", "sales.channel", "goods.family")
CONDITIONS = (
    (equals("areas.kind", "city"), equals("areas.kind", "town", excludes=True)),
    (equals("accounts.tier", "gold", "tin"), equals("accounts.tier", "gold", "iron", excludes=True)),
    (equals("sales.channel", "web"), equals("sales.channel", "web", excludes=True)),
    (equals("goods.family", "tea"), equals("goods.family", "tea", excludes=True)),
    (Test("lines.qty > 2", "lines", lambda row: row["lines.qty"] > 2),),
)
ROW_FILTERS = {
    "sales": ("channel <> 'app'", lambda row: row["channel"] in ("web", "shop")),
    "accounts": ("id <> 2", lambda row: row["id"] != 2),
}


def months_before(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def ends_month(day):
    return (day + DAY).day == 1


class Company:
    """Random tables, with missing keys, orphans, namesakes and NULLs, and a space for them."""

    def __init__(self, random):
        pick = random.choice
        self.today = pick(TODAYS)
        self.fiscal_start, self.week_start = random.randint(1, 12), random.randrange(7)
        self.has_keys, self.time_type = pick([True, False]), pick(["DATE", "TIMESTAMP"])
        self.filtered = random.sample(sorted(ROW_FILTERS), pick([0, 0, 1, 2]))
        self.parents = {"areas": [], "goods": [], "accounts": ["areas"], "sales": ["accounts"]}
        self.parents |= {"lines": ["sales", "goods"], "costs": [pick(["areas", "accounts"])]}
        self.parents["stock"] = [pick(["areas", "accounts"])]
        sizes = {"areas": 4, "goods": 4, "accounts": 7, "sales": 110, "lines": 170, "costs": 50, "stock": 70}
        days = [self.today - DAY * int(random.triangular(-6, 800, 0)) for _ in range(45)]
        days += [date(2024, 2, 28), date(2024, 2, 29), date(2023, 2, 28), date(2023, 3, 1), self.today, None]
        days += [months_before(self.today, months) + DAY * late for months in (1, 12) for late in (-1, 0, 1)]

        def moment(is_snapshot=False):
            day = pick(days)
            if day is None or self.time_type == "DATE":
                return day
            times = [time(), time(12, 30), time(23, 59, 59)]
            # A day has one snapshot. Those that have several are among the measure cases.
            return datetime.combine(day, times[day.day % len(times)] if is_snapshot else pick(times))

        makers = {
            "areas": lambda: {"name": pick(["North", "South", "West"]), "kind": pick(["city", "town", None])},
            "goods": lambda: {"family": pick(["tea", "tea", "cups", None])},
            "accounts": lambda: {
                "name": pick("ABCDE"),
                "tier": pick(["gold", "tin", "iron", None]),
                "is_test": pick([0, 0, 0, 0, 1, None]),
            },
            "sales": lambda: {
                "happened": moment(),
                "status": pick(["paid", "paid", "paid", "open", None]),
                "channel": pick(["web", "app", "shop", None]),
                "amount": pick([-10, 0, 10, 10, 20, 35, None]),
            },
            "lines": lambda: {"qty": random.randint(1, 5)},
            "costs": lambda: {"happened": moment(), "amount": pick([5, 10, 40])},
            "stock": lambda: {"happened": moment(is_snapshot=True), "level": random.randint(1, 9)},
        }
        self.stored = {}
        for table, size in sizes.items():
            self.stored[table] = [{"id": id, **makers[table]()} for id in range(1, size + 1)]
            for row in self.stored[table]:
                for parent in self.parents[table]:
                    row[f"{parent[:-1]}_id"] = pick([None, 999, *range(1, sizes[parent]), *range(1, sizes[parent])])
        self.rows = {}
        for table in sizes:
            self.rows[table] = [self._with_parents(table, row) for row in self._visible(table)]

    def _visible(self, table):
        if table not in self.filtered:
            return self.stored[table]
        _, is_visible = ROW_FILTERS[table]
        return list(filter(is_visible, self.stored[table]))

    def _with_parents(self, table, stored):
        row = {}
        for parent in self.parents[table]:
            for candidate in self.rows[parent]:
                if candidate[f"{parent}.id"] == stored[f"{parent[:-1]}_id"]:
                    row |= candidate
        row |= {f"{table}.{column}": value for column, value in stored.items()}
        if happened := stored.get("happened"):
            row["day"] = date(happened.year, happened.month, happened.day)
        return row

    def reaches(self, table, goal):
        return table == goal or any(self.reaches(parent, goal) for parent in self.parents[table])

    def script(self, engine):
        """The SQL that makes its tables."""
        statements = []
        time_type = "DATETIME" if (engine, self.time_type) == ("mariadb", "TIMESTAMP") else self.time_type
        types = dict.fromkeys(["name", "kind", "family", "tier", "status", "channel"], "VARCHAR(10)")
        types |= {"happened": time_type, "id": "INTEGER PRIMARY KEY" if self.has_keys else "INTEGER"}
        if engine == "trino":
            del types["id"]

        def literal(value):
            if isinstance(value, date) and engine != "sqlite":
                return f"{self.time_type} '{value}'"
            if value is None:
                return "NULL"
            return str(value) if isinstance(value, int) else f"'{value}'"

        for table, rows in self.stored.items():
            columns = ", ".join(f"{name} {types.get(name, 'INTEGER')}" for name in rows[0])
            values = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
            statements += [f'CREATE TABLE "{table}" ({columns})', f'INSERT INTO "{table}" VALUES {values}']
        return ";".join(statements)

    def space(self):
        """The parts of its space file. Where it has keys, its joins are left to be guessed."""
        joins = [
            {"from": f"{table}.{parent[:-1]}_id", "to": f"{parent}.id"}
            for table, parents in self.parents.items()
            for parent in parents
        ]
        conditions = {table: sql for table, (sql, _) in ROW_FILTERS.items() if table in self.filtered}
        return {
            "tables": {table: {} for table in self.stored},
            "joins": [] if self.has_keys else joins,
            "calendar": {"fiscal_year_starts": self.fiscal_start, "week_starts": WEEKDAYS[self.week_start]},
            "row_access": [{"who": "everyone", "rows": conditions}] if conditions else [],
            "definitions": [
                {"name": name, "sql": measure.sql, "over_time": BALANCES.get(name)}
                for name, measure in MEASURES.items()
                if measure.sql
            ],
        }

    def begins(self, grain, day):
        """Whether such a period begins on this day."""
        if grain in ("day", "week"):
            return grain == "day" or day.weekday() == self.week_start
        first_month = self.fiscal_start if grain.startswith("fiscal") else 1
        return day.day == 1 and (day.month - first_month) % MONTHS_IN[grain] == 0

    def first_day(self, grain, day):
        while not self.begins(grain, day):
            day -= DAY
        return day

    def last_day(self, grain, day):
        while not self.begins(grain, day + DAY):
            day += DAY
        return day


@dataclass
class Request:
    """A request, with the first and last day of its period."""

    measures: list
    dimensions: list = field(default_factory=list)
    grain: str = ""
    tests: list = field(default_factory=list)
    period: str = ""
    first: date | None = None
    last: date | None = None
    months: int = 0  # How far back the previous period lies, if that is counted in months.
    compare: str = ""
    share: bool = False
    share_test: Test | None = None
    window: str = ""
    length: int = 0
    having: tuple = ()  # An operator and a number, for the first measure.
    rank: tuple = ()  # TOP or BOTTOM, how many, the figure, and whether within each of the first group.

    @property
    def by(self):
        return [*self.dimensions, self.grain] if self.grain else self.dimensions

    def __str__(self):
        lines = [f"MEASURE: {', '.join(self.measures)}", f"BY: {', '.join(self.by)}", f"PERIOD: {self.period}"]
        lines += [f"COMPARE: {self.compare}", *(f"WHERE: {test.sql}" for test in self.tests)]
        if self.share:
            lines.append("SHOW: share")
        if self.share_test:
            lines.append(f"SHARE WHERE: {self.share_test.sql}")
        if self.window:
            lines.append(f"SHOW: {self.window} {self.length or ''}")
        if self.having:
            lines.append("HAVING: {} {} {}".format(self.measures[0], *self.having))
        if self.rank:
            end, count, figure, is_within = self.rank
            by = " by change" if figure == "change" else ""
            lines.append(f"{end}: {count}{by} per {self.by[0]}" if is_within else f"{end}: {count}{by}")
        return "\n".join(lines)


def random_request(company, random):
    """A request that can be answered."""
    pick = random.choice

    def sometimes(chance):
        return random.random() < chance

    names = sorted(ADDING_UP if sometimes(0.4) else MEASURES)
    request = Request(random.sample(names, pick([1, 1, 2, 3])))
    facts = {total.table for name in request.measures for total in MEASURES[name].totals}
    shared = {table for table in company.stored if all(company.reaches(fact, table) for fact in facts)}
    dimensions = [name for name in DIMENSIONS if name.split(".")[0] in shared]
    request.dimensions = random.sample(dimensions, pick([0, 1, 1, 2]))
    request.grain = pick(GRAINS) if sometimes(0.6) else ""
    filterable = shared | {"lines", "goods"} if facts <= {"sales", "lines"} else shared
    tests = [pick(choices) for choices in CONDITIONS if choices[0].table in filterable]
    random.shuffle(tests)
    request.tests = tests[: pick([0, 0, 1, 2])]
    if request.grain == "day" or sometimes(0.85):
        _choose_period(request, company, random)
    if request.period and sometimes(0.4):
        request.compare = pick(["previous", "year"])

    adds_up = set(request.measures) <= ADDING_UP
    if adds_up and sometimes(0.3):
        request.share = bool(request.by)
    elif adds_up and tests[-1] not in request.tests and tests[-1].table in shared and sometimes(0.3):
        request.share_test = tests[-1]
    if request.grain and sometimes(0.4):
        request.window = pick(["running total", "moving total", "moving average"]) if adds_up else "moving average"
        request.length = 0 if request.window == "running total" else pick([2, 3])
        if request.length and not request.period:
            request.window, request.length = "", 0
    if sometimes(0.2):
        request.having = pick([("<", 15), (">=", 2), ("=", 0), (">", 20)])
    if request.by and sometimes(0.35):
        figure = "change" if request.compare and adds_up and sometimes(0.5) else "value"
        request.rank = pick(["TOP", "BOTTOM"]), pick([1, 2, 3]), figure, len(request.by) > 1 and sometimes(0.5)
    return request


def _choose_period(request, company, random):
    today = company.today
    kind = random.choice(["dates", "month"] if request.grain == "day" else ["dates", "month", "several", "this"])
    if kind == "dates":
        longest = 20 if request.grain == "day" else 300
        request.last = random.choice([today - DAY * random.randint(0, 200), today, date(2024, 2, 29)])
        request.first = request.last - DAY * random.choice([0, random.randint(1, longest), random.randint(1, longest)])
        request.period = f"{request.first} to {request.last}"
        if request.first.day == 1 and ends_month(request.last):
            request.months = ((request.last - request.first).days + 15) // 30
    elif kind == "month":
        request.period, request.first, request.last, request.months = "month to date", today.replace(day=1), today, 1
    elif kind == "several":
        request.months = random.randint(2, 14)
        request.period = f"last {request.months} months"
        request.first, request.last = months_before(today.replace(day=1), request.months), today.replace(day=1) - DAY
    else:
        unit = random.choice(sorted(MONTHS_IN))
        request.period, request.months = f"this {unit.replace('_', ' ')}", MONTHS_IN[unit]
        request.first, request.last = company.first_day(unit, today), company.last_day(unit, today)


def _quotient(numerator, denominator):
    return Fraction(numerator) / denominator if numerator is not None and denominator else None


def _sum(values):
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _mean(values):
    known = [value for value in values if value is not None]
    return _quotient(sum(known), len(known))


FUNCTIONS = {
    "sum": _sum,
    "count": len,
    "distinct": lambda values: len(set(values)),
    "avg": _mean,
    "max": lambda values: max(values, default=None),
    "median": lambda values: statistics.median(map(Fraction, values)) if values else None,
}
OPERATORS = {"<": Fraction.__lt__, ">=": Fraction.__ge__, "=": Fraction.__eq__, ">": Fraction.__gt__}
Group = namedtuple("Group", "values period")  # The period is its first day.


class NaiveAnswer:
    """The rows that a request should give."""

    def __init__(self, company, request):
        self.company, self.request = company, request
        self.first, self.last = request.first, request.last
        if self.last and (request.compare or request.length):
            self.last = min(self.last, company.today)
        if request.length:
            self.first = company.first_day(request.grain, self.first)
        self.first_shown = self.first
        for _ in range(request.length - 1):
            self.first = company.first_day(request.grain, self.first - DAY)
        self.totals = [total for name in request.measures for total in MEASURES[name].totals]

        is_bottom = request.rank[:1] == ("BOTTOM",) and "value" in request.rank
        zero_passes = request.having in [("<", 15), ("=", 0)]
        self.zeros_matter = request.measures[0] in ZERO_WITHOUT_ROWS and (is_bottom or zero_passes)
        self._kept = {}

    def rows(self):
        request = self.request
        groups = self._groups()
        figures = {group: [self._own_figures(name, group) for name in request.measures] for group in groups}
        shown = [group for group in groups if not request.length or group.period >= self.first_shown]
        for position, name in enumerate(request.measures):
            values = {group: figures[group][position]["value"] for group in groups}
            for group in shown:
                if request.share:
                    peers = [each for each in shown if not request.dimensions or each.period == group.period]
                    figures[group][position]["share"] = _quotient(values[group], _sum(map(values.get, peers)))
                if request.window:
                    figures[group][position]["window"] = self._window(name, group, values)

        rows = []
        for group in self._chosen(shown, {group: figures[group][0] for group in shown}):
            labels = [label for label, _key in group.values]
            if request.grain:
                labels.append(group.period and str(group.period))
            rows.append((*labels, *(figure for each in figures[group] for figure in each.values())))
        return rows

    def _chosen(self, groups, figures):
        """The groups that HAVING, TOP and BOTTOM leave."""
        request = self.request
        if request.having:
            operator, number = request.having
            known = [group for group in groups if figures[group]["value"] is not None]
            groups = [group for group in known if OPERATORS[operator](Fraction(figures[group]["value"]), number)]
        if not request.rank:
            return groups
        end, count, figure, is_within = request.rank
        sign = 1 if end == "TOP" else -1
        scores = {group: sign * figures[group][figure] for group in groups if figures[group][figure] is not None}

        def better_than(group):
            rivals = [each for each in scores if not is_within or each.values[0] == group.values[0]]
            return sum(scores[rival] > scores[group] for rival in rivals)

        return [group for group in scores if better_than(group) < count]

    # Which rows count

    def _meets(self, table, row, tests):
        on_lines = [test for test in tests if not self.company.reaches(table, test.table)]
        if any(test.holds(row) == test.excludes for test in tests if test not in on_lines):
            return False
        if not on_lines:
            return True
        lines = [line for line in self.company.rows["lines"] if line["lines.sale_id"] == row["sales.id"]]
        wanted = [test for test in on_lines if not test.excludes]
        if wanted and not any(all(test.holds(line) for test in wanted) for line in lines):
            return False
        return not any(test.holds(line) for test in on_lines if test.excludes for line in lines)

    def _counting(self, total, days):
        """The rows that a total takes between two days. None stands for all time, and "undated" for no day."""
        key = id(total), days
        if key not in self._kept:
            rows = self.company.rows[total.table]
            if days == "undated":
                rows = [row for row in rows if "day" not in row]
            elif days:
                first, last = days
                rows = [row for row in rows if "day" in row and first <= row["day"] <= last]
            if total.balance:
                chosen = total.balance((row["day"] for row in rows if "day" in row), default="none")
                rows = [row for row in rows if row.get("day") == chosen]
            tests = [*total.standing, *self.request.tests]
            self._kept[key] = [row for row in rows if self._meets(total.table, row, tests)]
        return self._kept[key]

    def _values_of(self, row):
        """For each dimension, what is shown of a row, and the key that tells namesakes apart."""
        return tuple(
            (row.get(name), None) if "." in name else (row.get(f"{name}.name"), row.get(f"{name}.id"))
            for name in self.request.dimensions
        )

    # Dates

    def _days(self, period):
        if not self.request.grain:
            return self.first and (self.first, self.last)
        if period is None:
            return "undated"
        last = self.company.last_day(self.request.grain, period)
        return max(period, self.first or period), min(last, self.last or last)

    def _earlier_days(self, period):
        grain, (first, last) = self.request.grain, self._days(period)
        if self.request.compare == "year":
            months, days = (0, 364) if grain == "week" else (12, 0)
        elif grain:
            months, days = MONTHS_IN.get(grain, 0), {"day": 1, "week": 7}.get(grain, 0)
        else:
            months, days = self.request.months, (last - first).days + 1
        if not months:
            return first - DAY * days, last - DAY * days
        if grain == "day" and (first.month, first.day) == (2, 29):
            return date.max, date.min
        is_whole = ends_month(last) and (grain in MONTHS_IN or (not grain and first.day == 1))
        earlier_last = months_before(last + DAY, months) - DAY if is_whole else months_before(last, months)
        return months_before(first, months), earlier_last

    def _periods(self):
        """The first day of every period that could have rows."""
        grain, today = self.request.grain, self.company.today
        first, last = self.first or today - DAY * 900, self.last or today + DAY * 10
        first = self.company.first_day(grain, first)
        days = (first + DAY * number for number in range((last - first).days + 1))
        return [day for day in days if self.company.begins(grain, day)]

    # Which groups are listed

    def _groups(self):
        request, today = self.request, self.company.today
        if not request.by:
            return [Group((), None)]
        periods = self._periods() if request.grain else []
        found = set()
        for period in periods if request.grain and request.period else [*periods, None]:
            spans = [self._days(period), self._earlier_days(period)] if request.compare else [self._days(period)]
            rows = [row for days in spans for total in self.totals for row in self._counting(total, days)]
            found |= {Group(self._values_of(row), period) for row in rows}
        members = self._members()
        if not request.grain:
            return list(found | {Group(values, None) for values in members})
        if request.dimensions and not (request.length or self.zeros_matter):
            return list(found)

        has_begun = self.first_shown is None or self.first_shown <= today
        periods = [period for period in periods if period <= today or not has_begun]
        if not request.period:
            with_rows = [group.period for group in found if group.period in periods]
            periods = [each for each in periods if with_rows and min(with_rows) <= each <= max(with_rows)]
        listed = {group.values for group in found} | members if request.dimensions else {()}
        return list(found | {Group(values, period) for values in listed for period in periods})

    def _members(self):
        """Where nothing could be the answer, every value of dimensions that have a table of their own."""
        company = self.company
        tables = {name.split(".")[0] for name in self.request.dimensions}
        finest = [table for table in tables if all(company.reaches(table, other) for other in tables)]
        totals = MEASURES[self.request.measures[0]].totals
        if not self.zeros_matter or not finest or finest[0] in {total.table for total in totals}:
            return set()
        standing = [test for test in totals[0].standing if all(test in total.standing for total in totals)]
        tests = [test for test in (*standing, *self.request.tests) if company.reaches(finest[0], test.table)]
        return {self._values_of(row) for row in company.rows[finest[0]] if self._meets(finest[0], row, tests)}

    # Figures

    def _value(self, name, group, days, test=None):
        measure = MEASURES[name]
        results = []
        for total in measure.totals:
            rows = [row for row in self._counting(total, days) if self._values_of(row) == group.values]
            if test:
                rows = [row for row in rows if self._meets(total.table, row, [test])]
            values = [row[f"{total.table}.{total.column}"] for row in rows]
            results.append(FUNCTIONS[total.function]([value for value in values if value is not None]))
        if measure.operator:
            left, right = results
            return (left or 0) - (right or 0) if measure.operator == "-" else _quotient(left or 0, right)
        (value,) = results
        return value or 0 if name in ADDING_UP and (test or self.zeros_matter) else value

    def _own_figures(self, name, group):
        value = self._value(name, group, self._days(group.period))
        figures = {"value": value}
        if self.request.compare:
            earlier = self._value(name, group, self._earlier_days(group.period))
            known = [each for each in (value, earlier) if each is not None]
            can_subtract = len(known) == 2 or (known and name in ADDING_UP)
            change = (value or 0) - (earlier or 0) if can_subtract else None
            figures |= {"earlier": earlier, "change": change, "growth": _quotient(change, abs(earlier or 0))}
        if self.request.share_test:
            part = self._value(name, group, self._days(group.period), self.request.share_test)
            figures |= {"part": part, "share": _quotient(part, value)}
        return figures

    def _window(self, name, group, values):
        request = self.request
        periods = {each.period or date.max: value for each, value in values.items() if each.values == group.values}
        so_far = [periods[period] for period in sorted(periods) if period <= (group.period or date.max)]
        taken = so_far[-request.length :] if request.length else so_far
        if request.window != "moving average":
            return _sum(taken)
        return Fraction(_sum(taken) or 0, request.length) if name in ZERO_WITHOUT_ROWS else _mean(taken)
