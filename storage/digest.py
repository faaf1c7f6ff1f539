"""SHA-256. The library is loaded when it is first needed, since it brings OpenSSL along."""


def sha256_of(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()
