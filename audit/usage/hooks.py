"""Where a hook enters the reading of usage. Few hooks do, so it is loaded when one does."""

from audit.rules.context import Context


def read_usage(context: Context) -> None:
    from audit.usage import following

    following.read_usage(context)


def read_usage_within_turn(context: Context) -> None:
    """After each batch of calls, or each call where the client reports no batches."""
    if context.call.moment == "batch" or not context.assistant.wire.HABITS.reports_batches:
        read_usage(context)
