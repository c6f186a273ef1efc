"""Work that outlives a request: the queue, its worker, the outbox and recurring chores."""
