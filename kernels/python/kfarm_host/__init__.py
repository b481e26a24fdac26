"""The process in which a user's Python runs. The runner embeds these files, and talks to them through pipes."""
