"""Messages in and answers out: conversations, their buttons and files, and who may read them."""
