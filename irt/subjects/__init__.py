"""Which model is better: means, ranks, pairs, gates, power, trends and corrected graders."""
