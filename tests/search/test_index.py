import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.app.listing import Listing
from audit.recording.attaching import attach
from storage import schema, search_index
from storage.call_facts import prompt_request
from storage.erasure import erase
from storage.erasure_facts import Erasure
from storage.event import NewEvent, origin
from storage.filters import Filters
from storage.journal import Journal
from storage.reader import Reader
from storage.reads.history import History
from storage.search import Query, folded

TEXTS = [
    "Prüfe die Größe",
    "Gru\u0308ße aus İstanbul",
    "bind() to 0.0.0.0:80 failed",
    'class OrderController {\n\tsay("100%_sure")',
    "数据库连接失败 🚀",
    "ΟΔΟΣ C:\\temp nul\0byte",
]


def prompt(text):
    event = NewEvent("UserPromptSubmit", {"session": "s1"})
    event.facts["calls"] = [{"stage": "request", "status": "pending", "request": attach(event, prompt_request(text))}]
    return event


def new_journal(folder, texts):
    journal = Journal(folder / "journal.db")
    schema.create(journal)
    journal.append_all(map(prompt, texts))
    return journal


def found(journal, text, narrowing=search_index.condition):
    query = Query(text)
    with closing(Reader.open(journal.path)) as reader:
        rows = Listing(Filters(), 1000).latest(History(reader), where=narrowing(reader, query), keep=query.matches)
    return [row["id"] for row in rows]


def without_index(_, query):
    return query.portable_condition()


@pytest.fixture
def journal(tmp_path):
    with closing(new_journal(tmp_path, TEXTS)) as journal:
        yield journal


@pytest.fixture(scope="module")
def unchanging(tmp_path_factory):
    with closing(new_journal(tmp_path_factory.mktemp("search"), TEXTS)) as journal:
        yield journal


@pytest.mark.parametrize("narrowing", [search_index.condition, without_index])
@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("PRÜFE", [1]),
        ("GRÖSSE", [1]),
        ("grüße istanbul", [2]),
        ("failed bind()", [3]),
        ('"bind() to"', [3]),
        ('"to bind()"', []),
        ("controller", [4]),
        ('say("100%_sure")', [4]),
        ("100%sure", []),
        ("连接", [5]),
        ("🚀", [5]),
        ("οδος", [6]),
        ("c:\\temp byte", [6]),
        ("ß", [1, 2, 4]),
        ("größe failed", []),
        ("prompt", []),
        ("UserPromptSubmit", []),
        ("tsay", []),
        ("0.0.0:8", [3]),
        (".0:80", [3]),
        ("ind()", [3]),
    ],
)
def test_what_a_search_finds(unchanging, narrowing, text, ids):
    assert found(unchanging, text, narrowing) == ids


@settings(max_examples=200)
@given(st.text() | st.text("\"'*^:()-+%_\\ \0\udcffANDOR"))
def test_the_index_changes_no_result(unchanging, text):
    assert found(unchanging, text) == found(unchanging, text, lambda *_: ("1 = 1", {}))


@given(st.integers(0, len(TEXTS) - 1), st.data())
def test_any_piece_of_a_word_finds_its_row(unchanging, at, data):
    word = data.draw(st.sampled_from(TEXTS[at].replace("u\u0308", "ü").split()))
    start = data.draw(st.integers(0, len(word) - 1))
    piece = word[start : data.draw(st.integers(start + 1, len(word)))]
    assert at + 1 in found(unchanging, piece.upper())


@settings(max_examples=60)
@given(st.text('ab1 _.-=\n"ßİ→;\u037e\u0338\u0301', min_size=3, max_size=40), st.data())
def test_any_piece_of_a_text_is_a_candidate(tmp_path_factory, text, data):
    start = data.draw(st.integers(0, len(folded(text)) - 1))
    query = Query("")
    query.terms = [folded(text)[start : start + data.draw(st.integers(1, 12))]]
    with closing(new_journal(tmp_path_factory.mktemp("piece"), [text])) as journal:
        sql, parameters = search_index.condition(journal.reader(), query)
        assert journal.reader().value(f"SELECT id FROM protokoll WHERE {sql}", parameters) == 1


def test_it_catches_up_with_new_rows_and_late_answers(journal):
    assert found(journal, "zebra") == []
    journal.append(prompt("a zebra"))
    assert found(journal, "zebra") == [7]
    stop = NewEvent("Stop", {"session": "s1"})
    stop.facts["turn"] = {"status": "completed", "response": attach(stop, {"last_assistant_message": "a finch"})}
    journal.append(stop)
    assert found(journal, "zebra finch") == [7]


def test_an_interrupted_first_run_goes_on(journal, monkeypatch):
    def interrupted(batches):
        yield batches[0]
        raise KeyboardInterrupt

    monkeypatch.setattr(search_index, "BATCH_EVENTS", 2)
    with pytest.raises(KeyboardInterrupt):
        search_index.condition(journal.reader(), Query("die"), interrupted)
    assert [found(journal, text) for text in ("größe", "byte")] == [[1], [6]]
    with closing(sqlite3.connect(journal.path.with_name("search.db"))) as index:
        assert index.execute("SELECT COUNT(*) FROM documents").fetchone() == (len(TEXTS),)


def test_text_that_is_erased_while_it_is_being_read_stays_out(journal, monkeypatch):
    def erasing_after_reading(path, batch):
        monkeypatch.undo()
        texts = search_index._texts(path, batch)
        digest = journal.reader().value("SELECT request_digest FROM calls WHERE id = 4")
        erase(journal, Erasure("forget", [], **origin()), [digest])
        return texts

    monkeypatch.setattr(search_index, "_texts", erasing_after_reading)
    assert found(journal, "größe") == [1]
    assert b"ordercontroller" not in journal.path.with_name("search.db").read_bytes()


def test_a_purge_leaves_nothing(journal):
    assert found(journal, "größe") == [1]
    assert journal.path.with_name("search.db").stat().st_mode & 0o777 == 0o600
    search_index.purge(journal.path)
    assert list(journal.path.parent.glob("search.db*")) == []


def test_a_damaged_index_is_made_again(journal):
    journal.path.with_name("search.db").write_bytes(b"no database" * 500)
    assert found(journal, "größe") == [1]


def test_the_index_of_another_journal_is_not_trusted(journal, tmp_path):
    with closing(new_journal(tmp_path / "other", ["something else"] * len(TEXTS))) as other:
        found(other, "else")
    shutil.copy(other.path.with_name("search.db"), tmp_path)
    assert found(journal, "größe") == [1]
