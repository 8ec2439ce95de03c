"""Runs programs against the hidden tests of APPS, a benchmark of programming problems.

`runs` grades models' programs, and `references` the benchmark's own solutions. A program then goes
through these modules, in order:

- `generations` reads a model's reply, and `replies` takes the program out of its `code_blocks`,
  with the help of `fences` and `python_text`.
- `cases` reads its tests, and `checkers` any program that the user gave to judge its output.
- `scheduling` hands it to a core or a cluster, unless the `journal` has its verdict already.
- `testing` puts it through its tests, each by way of a `runner`. That keeps it in a `sandbox`,
  inside which a script, the `supervisor`, runs it under limits on time and memory.
- `comparing` decides, outside the sandbox, whether an output is right, and `verdicts` sums up.

`settings` has the limits and rules that hold throughout. The folder `official` takes the place of
the last two steps, where the verdicts are to be those of APPS's own grading script.
"""
