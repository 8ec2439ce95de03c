"""Carries what the user wrote in a dataset's card over to its next version.

A card ends in a comment with a digest of each paragraph and each field that irt wrote. Whatever
else it holds is the user's. That makes an update a three-way merge, between the card as irt wrote
it (`written`, known only by that record), as the user left it (`theirs`), and as irt would write it
now (`ours`). Throughout, `words` are paragraphs that the user wrote.
"""

import hashlib
import json
import re
from difflib import SequenceMatcher, get_close_matches
from itertools import pairwise
from typing import Any, NamedTuple

import yaml

from irt.io.outputs import in_the_way
from irt.text.phrases import one_line, quoted, shortened

_FRONT_MATTER = re.compile(r"\A\ufeff?\s*---\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_RECORD = re.compile(r"\n*<!-- irt-card[^\n]*\n(\{[^\n]*\})\n-->")
_EXPLANATION = "lets irt tell your words from its own, and keep yours. Leave it in place."


class _Card(NamedTuple):
    """The fields of a card's YAML header, and the paragraphs of Markdown below it."""

    fields: dict[str, Any]
    paragraphs: list[str]


class _Record(NamedTuple):
    """What irt wrote in a card: the names of its configs, and digests of all the rest."""

    paragraphs: list[str]
    fields: dict[str, str]
    tags: list[str]
    configs: list[str]


_NOTHING = _Record([], {}, [], [])


def with_users_words(new: str, old: str, place: str, *, was_ours: bool, force: bool) -> str:
    """Return the `new` card with its record, and with all that the user added to the `old` one.

    `place` names the old card in errors. `was_ours` says that irt wrote it, and so that it should
    have a record. Where the user's words would be lost, this raises an error; with `force` they are
    dropped. That is so of a card that has lost its record, of a header that is not valid YAML, and
    of an edit to a paragraph that irt must rewrite.
    """
    old = old.replace("\r\n", "\n")
    ours = _parsed(new)
    theirs = _users_card(old, place, force)
    written = _record_in(old)
    if written is None and was_ours and old.strip():
        if not force:
            raise in_the_way(
                f"{place} does not record which of its words are yours", "Keep a copy of those"
            )
        theirs = _Card({}, [])
    written = written or _NOTHING

    fields = _merged_fields(written, theirs.fields, ours.fields)
    paragraphs = _merged_paragraphs(written.paragraphs, theirs, ours, place, force)

    header = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)
    header += "".join(f"{comment}\n" for comment in _comments_in_metadata(old))
    record = json.dumps(_record_of(ours)._asdict(), separators=(",", ":"))
    return "\n\n".join(
        [f"---\n{header}---", *paragraphs, f"<!-- irt-card {_EXPLANATION}\n{record}\n-->\n"]
    )


def _users_card(text: str, place: str, force: bool) -> _Card:
    """Parse the card as the user left it. With `force`, a header that is not YAML is dropped."""
    text = _RECORD.sub("", text)
    try:
        return _parsed(text)
    except ValueError:
        if not force:
            raise in_the_way(f"{place} has metadata that is not valid YAML", "Mend it") from None
        return _parsed(_FRONT_MATTER.sub("", text))


def _merged_paragraphs(
    written: list[str], theirs: _Card, ours: _Card, place: str, force: bool
) -> list[str]:
    """Put each of the user's edits at its place among our new paragraphs.

    `written` has the digests of the paragraphs that we wrote last time. One that the user reworded
    stays so for as long as ours is the same. Once ours changes too, theirs may give old figures,
    and only they can say which is right. That is an error unless `force`, which takes ours and
    keeps only the user's added paragraphs. One that the user deleted comes back once ours changes.
    """
    new_digests = _digests(ours.paragraphs)
    position = _positions(written, new_digests)
    merged = list(ours.paragraphs)
    # From the end, so that one edit does not move the places of those still to come.
    for start, end, words in reversed(_edits(written, theirs.paragraphs)):
        first = position[start]
        last = first + end - start
        is_ours_unchanged = new_digests[first:last] == written[start:end]
        if is_ours_unchanged:
            merged[first:last] = words
        elif words and not force:
            raise in_the_way(
                f"{place} has your edit of a paragraph that irt must rewrite, near "
                f"{quoted(shortened(one_line(words[0]), 60))}",
                "Undo the edit and give your words a paragraph of their own",
            )
        else:
            merged[first:first] = _without_rewordings(words, ours.paragraphs[first:last])
    return merged


def _without_rewordings(words: list[str], our_paragraphs: list[str]) -> list[str]:
    """Return the paragraphs that the user added, without those that only reword ours.

    For each of ours, the user's most similar paragraph is taken to be its rewording.
    """
    kept = list(words)
    for paragraph in our_paragraphs:
        for reworded in get_close_matches(paragraph, kept, n=1, cutoff=0):
            kept.remove(reworded)
    return kept


class _Edit(NamedTuple):
    """The user replaced our paragraphs `[start:end]` by `words`. Either side may be empty."""

    start: int
    end: int
    words: list[str]


def _edits(written: list[str], paragraphs: list[str]) -> list[_Edit]:
    """Find how the user's paragraphs differ from those whose digests are `written`."""
    matcher = SequenceMatcher(None, written, _digests(paragraphs), autojunk=False)
    edits = []
    for action, start, end, their_start, their_end in matcher.get_opcodes():
        if action == "equal":
            continue
        words = paragraphs[their_start:their_end]
        if len(words) == end - start:  # Each was reworded, so each can be merged by itself.
            edits += [_Edit(k, k + 1, [text]) for k, text in enumerate(words, start)]
        else:
            edits.append(_Edit(start, end, words))
    return edits


def _positions(before: list[str], after: list[str]) -> list[int]:
    """Return the index in `after` of each paragraph of `before`, and one more for its end.

    A paragraph that changed gets the index of its replacement, and one that is gone that of
    whatever follows.
    """
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    positions = [
        min(new_start + offset, new_end)
        for _, start, end, new_start, new_end in steps
        for offset in range(end - start)
    ]
    # Words in a card that irt never wrote come first.
    return [*positions, len(after) if before else 0]


def _merged_fields(
    written: _Record, theirs: dict[str, Any], ours: dict[str, Any]
) -> dict[str, Any]:
    """Return our new header, with each field that the user added or changed.

    Its lists of tags and of configs (the dataset's tables) are ours, and then those they added. A
    field, tag or config of ours that they deleted comes back.
    """
    changed = {
        name: value
        for name, value in theirs.items()
        if name not in ("tags", "configs") and written.fields.get(name) != _digest(value)
    }
    added_tags = [
        tag
        for tag in _as_list(theirs.get("tags"))
        if tag not in ours["tags"] and _digest(tag) not in written.tags
    ]
    our_configs = [*written.configs, *_config_names(ours)]
    added_configs = [
        config
        for config in _as_list(theirs.get("configs"))
        if isinstance(config, dict) and config.get("config_name") not in our_configs
    ]
    lists = {"tags": ours["tags"] + added_tags, "configs": ours["configs"] + added_configs}
    return ours | changed | lists


def _parsed(card: str) -> _Card:
    """Split a card, or raise ValueError if its header is not a mapping in YAML."""
    header = _FRONT_MATTER.match(card)
    fields: object = {}
    if header:
        card = card[header.end() :]
        try:
            fields = yaml.safe_load(header[1]) or {}
        except yaml.YAMLError as error:
            raise ValueError from error
    if not isinstance(fields, dict):
        raise ValueError
    paragraphs = card.strip("\n").split("\n\n") if card.strip() else []
    return _Card(fields, paragraphs)


def _comments_in_metadata(card: str) -> list[str]:
    """Return the comments in a card's header. A # starts one only between YAML's own tokens."""
    match = _FRONT_MATTER.match(card)
    if not match:
        return []
    try:
        tokens = list(yaml.scan(match[1]))
    except yaml.YAMLError:
        return []
    gaps = [
        match[1][before.end_mark.index : after.start_mark.index]
        for before, after in pairwise(tokens)
    ]
    return [comment for gap in gaps for comment in re.findall(r"#.*", gap)]


def _record_of(card: _Card) -> _Record:
    return _Record(
        paragraphs=_digests(card.paragraphs),
        fields={name: _digest(value) for name, value in card.fields.items()},
        tags=_digests(card.fields["tags"]),
        configs=_config_names(card.fields),
    )


def _record_in(card: str) -> _Record | None:
    match = _RECORD.search(card)
    try:
        return _Record(**json.loads(match[1])) if match else None
    except (ValueError, TypeError):
        return None


def _config_names(fields: dict[str, Any]) -> list[str]:
    return [config["config_name"] for config in fields["configs"]]


def _as_list(value: Any) -> list[Any]:
    """Read a field that a user may leave out, or write as one value in place of a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _digests(values: list[str]) -> list[str]:
    return [_digest(value) for value in values]


def _digest(value: object) -> str:
    """Return a short hash of a value's words. Spacing does not count, since editors change it."""
    words = " ".join(str(value).split())
    return hashlib.sha256(words.encode()).hexdigest()[:6]
