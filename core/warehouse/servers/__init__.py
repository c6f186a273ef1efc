"""Database servers by URL: what each engine needs to be read-only, limited and cancelled."""
