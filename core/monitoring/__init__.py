"""Shows how a space is used: its activity, its conversations and its weekly digest."""
