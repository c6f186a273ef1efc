"""What SQLite files and database servers share, since SQLAlchemy reaches both."""
