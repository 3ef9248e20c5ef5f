"""Self-signed certificates for 127.0.0.1."""

import ssl
import subprocess
from pathlib import Path


class Certificate:
    def __init__(self, directory: Path, name: str = "game"):
        self.file, self.key_file = directory / f"{name}.crt", directory / f"{name}.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj",
                        f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost",
                        "-out", self.file, "-keyout", self.key_file],
                       check=True, capture_output=True)
        self.trust = ssl.create_default_context(cafile=self.file)  # of this one alone

    @property
    def settings(self) -> dict[str, object]:
        return {"web.certificate_file": self.file, "web.key_file": self.key_file}
