"""Sends a response matrix or an item bank out: to other tools, or to the Hugging Face Hub.

`upload` publishes a dataset on the Hub. For it, `dataset` writes the files and `card` the README,
`card_edits` keeps what the user added to that, and `changes` says what differs from the last
version. `exports` writes other tools' formats, through `formats` and `tasks`.
"""
