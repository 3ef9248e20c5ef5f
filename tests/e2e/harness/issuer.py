"""A studio's account service, on PyJWT."""

import secrets
import time
from pathlib import Path
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


class Issuer:
    def __init__(self, directory: Path, algorithm: str = "HS256") -> None:
        """Makes a key, and the `settings` with which a daemon trusts it."""
        self._algorithm = algorithm
        self.key_file = directory / f"{algorithm}.key"
        self._key: Any
        if algorithm == "HS256":
            self._key = secrets.token_hex(32)
            self.key_file.write_text(self._key + "\n")
        else:
            self._key = ec.generate_private_key(ec.SECP256R1())
            self.key_file.write_bytes(self._key.public_key().public_bytes(
                Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
        self.settings = {"auth.token_algorithm": algorithm, "auth.token_key_file": self.key_file}

    def token(self, account: str, **claims: Any) -> str:
        usual = {"sub": account, "aud": "nestd", "exp": int(time.time()) + 600}
        return jwt.encode(usual | claims, self._key, self._algorithm)
