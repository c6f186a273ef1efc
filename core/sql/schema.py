"""How the granted tables hang together: their keys, the joins that follow from them, and the ways between tables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from core.sql.grant import Grant
from core.sql.results import Kind

Place = tuple[str, str]  # a table's key and one of its columns
Link = tuple[str, str, str, str]  # a place on each side of a join
Keys = Mapping[str, Collection[tuple[str, ...]]]  # each table's unique sets of columns
LONGEST_WAY = 3


@dataclass(frozen=True)
class Schema:
    grant: Grant
    kinds: Mapping[Place, Kind]
    unique: Keys
    declared: Collection[Link]  # each is many to one
    guessed: Collection[Link]

    @cached_property
    def links(self) -> tuple[Link, ...]:
        return (*self.declared, *self.guessed)

    @cached_property
    def links_from(self) -> Mapping[str, list[Link]]:
        """Each link from both of its ends, with the near end first."""
        found: dict[str, list[Link]] = {table: [] for table in self.grant.tables}
        for link in self.links:
            if link[0] != link[2]:
                found[link[0]].append(link)
                found[link[2]].append((*link[2:], *link[:2]))
        return found

    def identifies(self, place: Place) -> Place | None:
        """The key whose values a column holds, when it is part of a join. Only columns that agree on it can match."""
        seen = set()
        while place in self._targets and place not in seen:
            seen.add(place)
            place = self._targets[place]
        return place if seen or place in self._keys else None

    def cannot_match(self, left: Place, right: Place) -> bool:
        """Whether declared keys show that two columns of different tables hold different things."""
        keys = self.identifies(left), self.identifies(right)
        if left[0] == right[0] or keys[0] == keys[1]:
            return False
        if left[1].lower() == right[1].lower():
            # Namesakes may be shared by a table and its extension, unless the two are known to join in another way.
            return keys == (left, right) and any(link[2] == right[0] for link in self.links_from[left[0]])
        references = self._references.get(left), self._references.get(right)
        misses_its_key = any(key and key[0] == other[0] for key, other in zip(references, (right, left), strict=True))
        return misses_its_key or {left, right} <= self._sure

    def may_match(self, left: Place, right: Place) -> bool:
        """Whether two columns share a key, a name or at least a time line."""
        key, times = self.identifies(left), self.kinds[left].is_time and self.kinds[right].is_time
        alike = times or left[1].lower() == right[1].lower() or (key is not None and key == self.identifies(right))
        return alike and not self.cannot_match(left, right)

    def near(self, tables: Iterable[str]) -> list[str]:
        """These tables, and those within two joins of them."""
        found = list(tables)
        for _ in range(2):
            found = list(dict.fromkeys([*found, *(link[2] for table in found for link in self.links_from[table])]))
        return found

    def way(self, starts: Iterable[str], goals: Collection[str]) -> list[Link] | None:
        """The shortest chain of joins from any start to any goal, unless another is as good."""
        ways: dict[str, list[list[Link]]] = {table: [[]] for table in starts}
        seen = set(ways)
        for _ in range(LONGEST_WAY):
            longer: defaultdict[str, list[list[Link]]] = defaultdict(list)
            for table, known in ways.items():
                for link in self.links_from[table]:
                    if link[2] not in seen:
                        longer[link[2]] += [[*way, link] for way in known[:2]]
            if arrived := [way for goal in goals for way in longer.get(goal, ())]:
                return arrived[0] if len(arrived) == 1 else None
            ways = longer
            seen |= longer.keys()
        return None

    @cached_property
    def _targets(self) -> dict[Place, Place]:
        return {link[:2]: link[2:] for link in self.links}

    @cached_property
    def _references(self) -> dict[Place, Place]:
        return {link[:2]: link[2:] for link in self.declared}

    @cached_property
    def _sure(self) -> set[Place]:
        primary = {(table, key[0]) for table, keys in self.unique.items() for key in list(keys)[:1] if len(key) == 1}
        return primary | self._references.keys() | set(self._references.values())

    @cached_property
    def _keys(self) -> set[Place]:
        return self._sure | set(self._targets.values())
