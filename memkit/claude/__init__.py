"""Living with Claude Code: set-up, hooks and health."""
