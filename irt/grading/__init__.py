"""Runs programs against the hidden tests of APPS, a benchmark of programming problems.

`runs` grades models' programs, and `references` the benchmark's own solutions. A program then goes
through these modules, in order:

- `generations` reads it, and `fences` takes it out of a model's reply. `cases` reads its tests,
  and `checkers` any program that the user gave to judge its output.
- `scheduling` hands it to a core or a cluster, unless the `journal` has its verdict already.
- `verdicts` puts it through its tests, each by way of a `runner`. That keeps it in a `sandbox`,
  inside which a script, the `supervisor`, runs it under limits on time and memory.
- `comparing` decides, outside the sandbox, whether an output is right.

`settings` has the limits and rules that hold throughout.
"""
