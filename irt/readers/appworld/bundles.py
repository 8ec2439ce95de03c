"""Reads and writes *bundles*, the encrypted archives in which AppWorld shares tasks and results.

A bundle is an initialisation vector of 16 bytes, and then a ZIP archive encrypted with AES-256 in
CFB mode. The key comes from a pass-phrase and a salt, by 100,000 rounds of PBKDF2-HMAC-SHA256.
"""

import functools
import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import AES

from irt import limits
from irt.errors import IrtError
from irt.io import files
from irt.io.archives import ZIP_MAGIC, Archive
from irt.text.phrases import size

try:
    from cryptography.hazmat.decrepit.ciphers.modes import CFB
except ImportError:  # It moved in cryptography 47, and irt supports versions on both sides.
    from cryptography.hazmat.primitives.ciphers.modes import CFB

# AppWorld publishes these. The encryption keeps text out of web crawls; it is no secret.
_PASS_PHRASE = b"WEquKLy##9M@qu"
_SALT = b"Nvx#rYcYQ2%btf"
_KEY_ROUNDS = 100_000
_KEY_BYTES = 32
_IV_BYTES = 16


def open_bundle(path: Path) -> Archive:
    """Decrypt a bundle in memory, so that none of its text is written to disk."""
    if path.stat().st_size > limits.ARCHIVE_BYTES:
        raise IrtError(
            f"{path} is over the limit of {size(limits.ARCHIVE_BYTES)}. "
            "Unpack it with AppWorld and give the folder."
        )
    decrypted = _decrypt(files.existing(path).read_bytes())
    if not decrypted.startswith(ZIP_MAGIC):
        raise IrtError(f"{path} is truncated or is not an AppWorld bundle. Fetch it again.")
    return Archive(io.BytesIO(decrypted), path)


def write_bundle(path: Path, members: Mapping[str, str]) -> None:
    """Write a bundle of these texts, by their names. The same texts always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    iv = hashlib.sha256(packed.getvalue()).digest()[:_IV_BYTES]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(iv + _cipher(iv).encryptor().update(packed.getvalue()))


def _decrypt(bundle: bytes) -> bytes:
    if len(bundle) <= _IV_BYTES:
        return b""
    encrypted = memoryview(bundle)[_IV_BYTES:]  # A view spares a copy of many megabytes.
    return _cipher(bundle[:_IV_BYTES]).decryptor().update(encrypted)


def _cipher(iv: bytes) -> Cipher[CFB]:
    return Cipher(AES(_key()), CFB(iv))


@functools.cache
def _key() -> bytes:
    return hashlib.pbkdf2_hmac("sha256", _PASS_PHRASE, _SALT, _KEY_ROUNDS, _KEY_BYTES)
