"""Takes local paths out of text that will be shared, since they tell of a user and a machine."""

import re
from pathlib import PureWindowsPath

from irt.text.secrets import without_credentials

# The start of an address that may be shared, or made a link. Any other could run a script.
WEB_ADDRESS = "(?i:https?)://"

# One folder's name. It goes on past a space only if a capital follows, as in "Application Support".
_FOLDER = r"[\w.@+=-]+(?:[ ][A-Z]\w+)*"
# On Windows it is often someone's full name, so it may be up to three words.
_WINDOWS_FOLDER = r"[\w.@+=-]+(?:[ ][\w.-]+){0,2}"

# The folders of a path, up to its last separator.
_LEADING_FOLDERS = re.compile(
    rf"""
    # A web address is matched only so that its slashes are not taken for a path.
    (?P<address> \b (?:https?|hf):// \S+ )
    |
    # Windows. Only after a drive or a server is a backslash a separator, and not an escape.
    (?: \b [A-Za-z]: [\\/] (?!n)            # a drive, unless it is a label before a line break
      | \\\\ (?=\w\w)                       # a server
    )
    (?: {_WINDOWS_FOLDER} [\\/]+ )*
    |
    # Unix. A slash after a word or a bracket is no path, as in and/or, </b> or (a+b)/c.
    (?: file:// | (?<! [\w.<)\]] ) )
    (?: (?: ~ | \.\.? ) / (?: {_FOLDER} / )*    # from ~/, ./ or ../
      | / (?=[A-Za-z.]) (?: {_FOLDER} / )+      # from the root, through at least one folder
    )
    """,
    re.VERBOSE,
)
# A path that ends at a home folder, so that its last part is someone's name.
_HOME_FOLDER = re.compile(
    rf"""
    (?<![\w.]) / (?:home|Users) / (?>{_FOLDER}) (?!/)
    |
    \b [A-Za-z]: [\\/]+ Users [\\/]++ (?! {_WINDOWS_FOLDER} [\\/] ) {_FOLDER}
    """,
    re.VERBOSE,
)
# lm-eval names a folder after a checkpoint's path, with __ for each slash: __home__al__my-model.
_FLATTENED_FOLDERS = re.compile(
    r"(?<!\w)__(?:home|Users|root|mnt|data|scratch|work)__(?:[\w.-]+?__)*"
)
# A name that any model's checkpoint could have, such as checkpoint-500 or final.
_CHECKPOINT_NAME = re.compile(r"(checkpoint|step|epoch|global_step)\W?_?\d+|final|best|last")
# One or two suffixes, such as .csv.gz. Each starts with a letter, so the .1 of gpt-4.1 is none.
_SUFFIXES = re.compile(r"(\.[a-z][a-z0-9]{1,6}){1,2}$")


def without_paths(text: str) -> str:
    """Cut each local path to its last part, and mask each credential. Web addresses stay.

    `/home/al/runs/a.py` becomes `…/a.py`, and `/home/al` becomes `~`. A path is known by how it
    starts: at the root, a drive, a server, `~/`, `./` or `../`. So `runs/a.py` stays.
    """
    text = _HOME_FOLDER.sub("~", text)
    text = _FLATTENED_FOLDERS.sub("…__", text)
    text = _LEADING_FOLDERS.sub(lambda match: match["address"] or "…/", text)
    return without_credentials(text)


def public_name(model: str) -> str:
    """Return a model's name as it is, or of a local path only as much as names the model.

    `/home/al/llama-ft` gives `llama-ft`, and `/home/al/llama-ft/final` gives `llama-ft/final`.
    """
    if not _has_path(model) and not model.startswith("/"):
        return model
    # A Windows path is split at both kinds of slash.
    parts = PureWindowsPath(model).parts or (model,)
    *parents, name = _without_login_name(parts)
    has_parent_folder = len(parents) > 1  # The first is the root, or the home folder.
    if _CHECKPOINT_NAME.fullmatch(name) and has_parent_folder:
        return f"{parents[-1]}/{name}"
    return name


def _without_login_name(parts: tuple[str, ...]) -> tuple[str, ...]:
    """Put `~` for the start of a path that is in a home folder, such as `/home/al`."""
    if len(parts) > 2 and parts[1] in ("home", "Users"):
        return ("~", *parts[3:])
    return parts


def plain_stem(path: str) -> str:
    """Return a path's last part without its suffixes: `results/gpt-4.1.csv.gz` gives `gpt-4.1`."""
    name = path.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return _SUFFIXES.sub("", name)


def _has_path(text: str) -> bool:
    return any(not match["address"] for match in _LEADING_FOLDERS.finditer(text))
