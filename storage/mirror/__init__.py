"""The SQLite files behind the mirrors. All are caches: deleting them loses nothing that the journal holds."""
