"""Questions that are asked again on a schedule."""
