"""What this process counts, for Prometheus. Labels name spaces and kinds of work, never people or questions."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 180, 600)

ANSWERS = Counter("askwell_answers", "Answers, by how they ended", ["space", "status"])
ANSWER_SECONDS = Histogram("askwell_answer_seconds", "From a question to its result", ["space"], buckets=_SECONDS)
MODEL_SECONDS = Histogram("askwell_model_seconds", "Calls to the model, retries included", buckets=_SECONDS)
MODEL_FAILURES = Counter("askwell_model_failures", "Calls to the model that failed at every try")
TOKENS = Counter("askwell_tokens", "Tokens spent", ["space"])
REFUSALS = Counter("askwell_limit_refusals", "Work refused at a rate limit or a budget", ["limit"])
SLACK_CALLS = Counter("askwell_slack_calls", "Calls to Slack's Web API", ["method", "outcome"])
JOBS = Counter("askwell_job_attempts", "Attempts at jobs", ["kind", "outcome"])
QUEUED = Gauge("askwell_jobs_queued", "Unfinished jobs, of all replicas", ["kind"])
OVERDUE = Gauge("askwell_jobs_overdue_seconds", "The longest that a job has waited for its turn", ["kind"])
UP = Gauge("askwell_up", "Whether a part can be reached", ["part"])
