import pytest

FAILED = {"error": "Exit code 2"}


@pytest.fixture(autouse=True)
def loops(desk):
    desk.enable("loops")


def fail(desk, times, command="make test"):
    for number in range(times):
        desk.call("Bash", {"command": command, "description": f"Attempt {number}"}, **FAILED)


def test_the_fourth_attempt_asks(desk):
    fail(desk, 2)
    desk.call("Read", {"file_path": "/etc/hostname"})
    fail(desk, 1, "make test -j2")
    fail(desk, 1)
    reply = desk.bash("make test")
    assert (reply.decision, "3 times" in reply.to_assistant) == ("ask", True)
    assert desk.bash("make test", session="s2").decision == desk.bash("make").decision == "pass"


@pytest.mark.parametrize(
    "progress",
    [
        lambda desk: desk.write_by_tool("fix.c", "int main;"),
        lambda desk: desk.write_by_tool("vendor/fix.c", "no version of this is saved"),
        lambda desk: desk.shell("echo 1 > fix.c", effect=lambda: desk.write("fix.c", "1")),
        lambda desk: desk.shell("make test"),
    ],
)
def test_progress_starts_the_count_anew(desk, progress):
    fail(desk, 2)
    progress(desk)
    fail(desk, 3)
    assert desk.bash("make test").decision == "ask"


def test_a_command_in_another_folder_is_another_call(desk):
    fail(desk, 3)
    assert desk.bash("make test", cwd="/srv/other").decision == "pass"


def test_writing_the_same_bytes_is_no_progress(desk):
    desk.write_by_tool("fix.c", "1")
    fail(desk, 3)
    desk.write_by_tool("fix.c", "1")
    assert desk.bash("make test").decision == "ask"


def test_the_log_of_the_failing_call_is_no_progress(desk):
    for number in "123":
        desk.shell("make > log", effect=lambda number=number: desk.write("log", number), **FAILED)
    assert desk.bash("make > log").decision == "ask"


def test_other_tools_are_compared_by_their_whole_input(desk):
    desk.configure("[loops]\nfailures = 2\n")
    desk.call("WebFetch", {"url": "https://example.org", "token": "K7wq2Lx9"}, **FAILED)
    desk.call("WebFetch", {"token": "K7wq2Lx9", "url": "https://example.org"}, **FAILED)
    assert desk.before("WebFetch", {"url": "https://example.org", "token": "K7wq2Lx9"}).decision == "ask"
    assert desk.before("WebFetch", {"url": "https://example.org/a", "token": "K7wq2Lx9"}).decision == "pass"


def test_a_command_with_a_secret_and_escapes_is_recognised(desk):
    command = 'curl -H "Authorization: Bearer K7wq2Lx9K7wq2Lx9" https://example.org/ü \\\n  --fail'
    fail(desk, 3, command)
    assert desk.bash(command).decision == "ask"
