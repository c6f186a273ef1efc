"""Compares a run with an earlier one: which questions it fixed, which it broke, and what changed in the space."""

from collections.abc import Sequence

from core.benchmarks.run_records import RunRecords
from core.benchmarks.scores import SCHEDULER, Run, RunComparison, RunStatus, Trial, steadily_good
from core.spaces.changes import changes
from core.spaces.revisions import Spaces
from core.store.tables import runs, trials

MOST_CANDIDATES = 20
COMPARABLE_SHARE = 0.8  # An earlier run is comparable when it asked this share of a run's questions.


async def compare_with_earlier(
    run: Run, run_trials: Sequence[Trial], records: RunRecords, spaces: Spaces
) -> RunComparison | None:
    """Compare a run with the latest one that read the same rows and asked most of the same questions."""
    good_now = steadily_good(run_trials)
    for earlier in await _candidates(run, records):
        if earlier.visibility != run.visibility:
            continue
        good_then = steadily_good(await records.trials(trials.c.run == earlier.id))
        shared = [question for question in good_now if question in good_then]
        spec_then = (await spaces.at(run.space, earlier.revision)).spec
        # Questions added to the space since then do not make it any less comparable.
        wordings_then = {wording for benchmark in spec_then.benchmarks for wording in benchmark.wordings}
        could_have_asked = wordings_then & good_now.keys()
        if not shared or len(shared) < COMPARABLE_SHARE * len(could_have_asked):
            continue
        spec_now = (await spaces.at(run.space, run.revision)).spec
        return RunComparison(
            earlier=earlier,
            fixed=tuple(question for question in shared if good_now[question] and not good_then[question]),
            broke=tuple(question for question in shared if good_then[question] and not good_now[question]),
            shared=len(shared),
            changes=tuple(str(change) for change in changes(spec_then, spec_now)),
        )
    return None


async def _candidates(run: Run, records: RunRecords) -> list[Run]:
    """The earlier runs to compare with, the best first."""
    is_earlier = (runs.c.space == run.space) & (runs.c.id < run.id) & (runs.c.status == RunStatus.COMPLETED)
    last_scheduled = []
    if run.author == SCHEDULER:
        # Or an editor's own run could take the blame for a drop, and the next scheduled one raise no alert.
        last_scheduled = await records.runs(is_earlier, runs.c.author == SCHEDULER, limit=1)
    recent = await records.runs(is_earlier, limit=MOST_CANDIDATES)
    on_same_model = [earlier for earlier in recent if earlier.model == run.model]
    on_other_models = [earlier for earlier in recent if earlier.model != run.model]
    return last_scheduled + on_same_model + on_other_models
