"""Runs the migrations on the caller's connection."""

from alembic import context

# A version table of our own, because the server's database also holds other applications' tables.
context.configure(connection=context.config.attributes["connection"], version_table="audit_schema_version")
with context.begin_transaction():
    context.run_migrations()
