"""Taking local paths and credentials out of text that will be shared."""

import re
from pathlib import PureWindowsPath

from irt.text.secrets import without_credentials

_SEGMENT = r"[\w.@+=-]+(?: [A-Z]\w+)*"
_WINDOWS_SEGMENT = r"[\w.@+=-]+(?: [\w.-]+){0,2}"  # often a full name
_FOLDERS = re.compile(
    r"(?P<address>\b(?:https?|hf)://\S+)"
    # Only after a drive or a server is a backslash a separator, and not an escape as in "1\n2".
    rf"|(?:\b[A-Za-z]:[\\/](?!n)|\\\\(?=\w\w))(?:{_WINDOWS_SEGMENT}[\\/]+)*"
    rf"|(?:file://|(?<![\w.<)\]]))(?:(?:~|\.\.?)/(?:{_SEGMENT}/)*|/(?=[A-Za-z.])(?:{_SEGMENT}/)+)"
)
# A path that ends at a home folder, so that its last part is someone's name.
_HOME = re.compile(
    rf"(?<![\w.])/(?:home|Users)/(?>{_SEGMENT})(?!/)"
    rf"|\b[A-Za-z]:[\\/]+Users[\\/]++(?!{_WINDOWS_SEGMENT}[\\/]){_SEGMENT}"
)
# lm-eval names a folder after a checkpoint's path, with __ for each slash.
_FLATTENED = re.compile(r"(?<!\w)__(?:home|Users|root|mnt|data|scratch|work)__(?:[\w.-]+?__)*")
_GENERIC = re.compile(r"(checkpoint|step|epoch|global_step)\W?_?\d+|final|best|last")


def has_path(text: str) -> bool:
    return any(not match["address"] for match in _FOLDERS.finditer(text))


def without_paths(text: str) -> str:
    """Each path cut to its last part, and each credential masked."""
    text = _FLATTENED.sub("…__", _HOME.sub("~", text))
    return without_credentials(_FOLDERS.sub(lambda match: match["address"] or "…/", text))


def public_name(model: str) -> str:
    """A model's name; of a local path, only as much of the end as names the model."""
    if not has_path(model) and not model.startswith("/"):
        return model
    *parents, name = PureWindowsPath(model).parts or (model,)
    return f"{parents[-1]}/{name}" if _GENERIC.fullmatch(name) and len(parents) > 1 else name


def plain_stem(path: str) -> str:
    """`results/gpt-4.1.csv.gz` gives `gpt-4.1`."""
    return re.sub(r"(\.[a-z][a-z0-9]{1,6}){1,2}$", "", re.split(r"[/\\]", path.rstrip("/\\"))[-1])
