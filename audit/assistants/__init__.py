"""One adapter for each client. A client's payloads, answers, settings and transcripts are known here alone."""
