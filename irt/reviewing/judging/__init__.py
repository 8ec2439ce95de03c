"""A language model as the first reader of suspect items: a *judge*, whose findings are *opinions*.

`judge` has the public function. `calls` makes the calls, and `opinion_file` keeps the replies.
`prompts` has what is asked, `endpoint` talks to the provider, and `faults` reads its errors.
"""
