"""The edit-interface harness: tasks, worktrees, tools, the agent and the hidden evaluator."""
