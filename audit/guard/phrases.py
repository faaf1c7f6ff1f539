"""Whether a few words, such as a subcommand, an address or a method's name, say that a store of data is lost."""

from collections.abc import Sequence, Set

from audit.guard import vocabulary as words
from audit.guard.vocabulary import parts_of

_NOTHING: frozenset[str] = frozenset()


def says_loss(phrase: Sequence[str], options: Set[str] = _NOTHING) -> bool:
    """`options` are the parts of the options' names. The first verb decides."""
    split = [parts for parts in map(parts_of, phrase) if parts]
    for at, parts in enumerate(split):
        for part in parts:
            if part in words.VERBS:
                return _is_loss(part, split[:at], parts, split[at + 1 :], options)
            if part in words.HARMLESS:
                return False
    return False


def _is_loss(verb: str, before: list[list[str]], own: list[str], after: list[list[str]], options: Set[str]) -> bool:
    beside = [part for part in own if part != verb]
    previous, following = (before or [[]])[-1], (after or [[]])[0]
    if _is_about_the_verb(beside, following):
        return False
    noun = _noun_among(beside, previous, following)
    if noun in words.PARTS or _takes_out_of(verb, beside, previous, following):
        return _is_swept(verb, noun, options | set(beside))
    if verb in words.FINAL or (verb == "reset" and "factory" in (*beside, *previous)):
        return True
    if verb in words.REPLACING and not words.OVERWRITING.isdisjoint(options):
        return verb in ("restore", "reinit") or noun in words.STORES or (verb == "reset" and not noun)
    if noun in words.VERBS[verb]:
        return verb != "restore" or {"from", "to"}.isdisjoint(beside)  # which makes a new one
    return verb in words.DELETING and _deletes_a_store(verb, noun, before, options | {*beside, *following})


def _deletes_a_store(verb: str, noun: str, before: list[list[str]], emphasis: Set[str]) -> bool:
    """Where the noun beside the verb does not say so."""
    if any(parts[-1] in words.PARTS for parts in before[-2:]):
        return False
    is_emphatic = not (words.SWEEPING | words.CONFIRMING | words.LASTING).isdisjoint(emphasis)
    return is_emphatic or (verb == "delete" and not noun) or any(parts[-1] in words.STORES for parts in before)


def _takes_out_of(verb: str, beside: list[str], previous: list[str], following: list[str]) -> bool:
    """As in `server remove volume` and `server remove-metadata`, where nothing is deleted."""
    if verb != "remove":
        return False
    if beside:
        return not {"from", "app", "domain"}.isdisjoint(beside) or words.STORES.isdisjoint(beside)
    return not words.MACHINES.isdisjoint(previous) and len(following) == 1 and following[0] in words.NOUNS


def _is_about_the_verb(beside: list[str], following: list[str]) -> bool:
    """As in `prune-job list`, `restore status` and `delete-protection`."""
    is_asked_about = len(following) == 1 and following[0] in words.HARMLESS
    return is_asked_about or "protection" in beside


def _noun_among(beside: list[str], previous: list[str], following: list[str]) -> str:
    """Of a compound, the last word counts: a `bucket-policy` is a policy. A longer word that follows is a name."""
    candidates = [*reversed(beside), *previous[-1:]]
    if len(following) <= 2:
        candidates += following[-1:]
    return next((part for part in candidates if part in words.NOUNS), "")


def _is_swept(verb: str, noun: str, options: Set[str]) -> bool:
    """One of them is a part, and all of them are the store."""
    takes_all = not options.isdisjoint(("all", "everything", "recursive", "bulk", "batch"))
    return noun in words.RECORDS and (verb in words.FINAL or (verb in words.DELETING and takes_all))


def option_says_loss(name: str) -> bool:
    """As `--delete-data`, `--wipe` and `--accept-data-loss` do."""
    parts = parts_of(name)
    if not words.HARMLESS.isdisjoint(parts) or not words.PARTS.isdisjoint(parts):
        return False
    if "really" in parts or {"data", "loss"} <= set(parts) or {"factory", "reset"} <= set(parts):
        return True
    if not words.ERASING.isdisjoint(parts):
        return True
    takes_away = any(part in words.FINAL or part in words.DELETING or part == "overwrite" for part in parts)
    return takes_away and not words.STORES.isdisjoint(parts)
