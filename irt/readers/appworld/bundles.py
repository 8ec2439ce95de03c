"""AppWorld's encrypted bundles: a 16-byte IV, then a ZIP under AES-256-CFB."""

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
except ImportError:  # before cryptography 47
    from cryptography.hazmat.primitives.ciphers.modes import CFB

# AppWorld publishes these. The encryption keeps text out of web crawls; it is no secret.
_PASS_PHRASE = b"WEquKLy##9M@qu"
_SALT = b"Nvx#rYcYQ2%btf"
_IV_BYTES = 16


def open_bundle(path: Path) -> Archive:
    """Decrypt in memory. Nothing protected is written to disk."""
    if path.stat().st_size > limits.ARCHIVE_BYTES:
        raise IrtError(
            f"{path} is over the limit of {size(limits.ARCHIVE_BYTES)}. "
            "Unpack it with AppWorld and give the folder."
        )
    data = files.existing(path).read_bytes()
    plain = b""
    if len(data) > _IV_BYTES:
        plain = _cipher(data[:_IV_BYTES]).decryptor().update(memoryview(data)[_IV_BYTES:])
    if not plain.startswith(ZIP_MAGIC):
        raise IrtError(f"{path} is truncated or is not an AppWorld bundle. Fetch it again.")
    return Archive(io.BytesIO(plain), path)


def write_bundle(path: Path, members: Mapping[str, str]) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    iv = hashlib.sha256(packed.getvalue()).digest()[:_IV_BYTES]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(iv + _cipher(iv).encryptor().update(packed.getvalue()))


def _cipher(iv: bytes) -> Cipher[CFB]:
    return Cipher(AES(_key()), CFB(iv))


@functools.cache
def _key() -> bytes:
    return hashlib.pbkdf2_hmac("sha256", _PASS_PHRASE, _SALT, 100_000, 32)
