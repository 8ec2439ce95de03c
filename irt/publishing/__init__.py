"""A matrix or a bank on its way out: exports for other tools, and datasets on the Hugging Face Hub.

`upload` is the way to the Hub. It has `dataset` write the files, `card` the README, `card_edits`
keep the user's words in that, and `changes` say what differs from the last version. `exports`
writes other tools' formats, through `formats` and `tasks`.
"""
