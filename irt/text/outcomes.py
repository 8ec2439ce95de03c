"""The words that people write for a pass and for a failure, in results and in labels alike."""

TICKS = ("✓", "✔", "✅", "☑", "√", "🗸")
_CROSSES = ("✗", "✘", "❌", "✕", "✖", "×", "☒")

_TRUE = ("true", "t", "yes", "y")
_FALSE = ("false", "f", "no", "n")
_PASSES = ("pass", "passed", "correct", "right", "success", "solved", "resolved")
_FAILURES = ("fail", "failed", "failure", "incorrect", "wrong", "unsolved", "unresolved")

# These are other ways to write 1 and 0, and do not say which of the two is better.
TRUTH_WORDS = frozenset((*_TRUE, *_FALSE))

# In lower case, each with its value: 1 for a pass and 0 for a failure.
OUTCOME_WORDS = {
    **dict.fromkeys((*_TRUE, *_PASSES, *TICKS), 1.0),
    **dict.fromkeys((*_FALSE, *_FAILURES, *_CROSSES), 0.0),
}
