"""From Claude Code's transcripts to notes, with no model call."""
