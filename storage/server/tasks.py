"""The table `task_results`, which belongs to the user's task server."""

from msgspec.structs import replace

from storage.errors import Failure
from storage.server.address import Address
from storage.server.background import started
from storage.server.connection import connected

_RESULTS = "SELECT task_id FROM task_results WHERE task_id = :id LIMIT 20"


def ids_with_results(address: Address, id: str, seconds: float) -> list[object]:
    """The ids that the server takes for this one. Raises `NoSuchTable`, or another `Failure`."""

    def ask() -> list[object]:
        with connected(replace(address, timeout=seconds)) as server:
            return [found for (found,) in server.tuples(_RESULTS, {"id": id})]

    try:
        return started(ask).result(seconds)
    except TimeoutError:
        raise Failure(f"the server {address} did not answer within {seconds:g} s; check that it runs") from None
