"""Cost, against `genai-prices` itself where it has an answer."""

import sys
from datetime import datetime

import genai_prices
import pytest

from storage.errors import Failure
from tests.support.transcripts import SONNET, usage

M = 1_000_000


@pytest.mark.parametrize(
    ("model", "at", "read", "speed"),
    [
        (SONNET, "2026-03-02T10:00:00Z", 194_000, "standard"),
        (SONNET, "2026-03-02T10:00:00Z", 194_001, "standard"),
        ("claude-opus-4-6", "2026-03-12T23:00:00Z", 300_000, "standard"),
        ("claude-opus-4-6", "2026-03-13T00:00:00Z", 300_000, "standard"),
        ("claude-haiku-5-5", "2026-12-01T10:00:00Z", 120_000, "standard"),
        ("claude-opus-5", "2026-12-01T10:00:00Z", 50_000, "fast"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "2026-03-02T10:00:00Z", 50_000, "standard"),
    ],
)
def test_list_prices_follow_size_date_and_speed(desk, model, at, read, speed):
    used = usage(1000, 700, write=5000, read=read, speed=speed)
    desk.read(desk.transcript(at=at, model=model).respond(used).respond(used))
    theirs = genai_prices.calc_price(
        genai_prices.Usage(
            input_tokens=6000 + read, output_tokens=700, cache_write_tokens=5000, cache_read_tokens=read
        ),
        model,
        provider_id="aws" if model.startswith("us.") else None,
        genai_request_timestamp=datetime.fromisoformat(at),
        price_context={"speed": speed},
    )
    assert desk.figure("cost_usd") == pytest.approx(2 * float(theirs.total_price))


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        ("anthropic/claude-sonnet-4-5", 1.5),
        ("openrouter/anthropic/claude-sonnet-4.5", 1.5),
        ("claude-opus-4@20250514", 7.5),
        ("publishers/anthropic/models/claude-opus-4@20250514", 7.5),
        ("models/gemini-2.5-pro", 1),
    ],
)
def test_the_names_of_gateways_and_vertex_are_priced(desk, model, dollars):
    desk.read(desk.transcript(model=model).respond(usage(output=100_000)))
    assert desk.figure("cost_usd") == pytest.approx(dollars)


def test_long_cache_writes_and_searches_have_their_own_prices(desk):
    desk.read(desk.transcript().respond(usage(write=1000, write_1h=1000, server_tool_use={"web_search_requests": 3})))
    assert desk.figure("cost_usd") == pytest.approx(0.00375 + 0.006 + 0.03)


def test_an_unknown_model_is_unpriced_until_it_is_configured(desk):
    main = desk.transcript().respond(usage(output=M)).respond(usage(M, M, read=M), model="house", seconds=86_400)
    desk.read(main.respond(usage(output=M, speed="fast"), model="house"))
    assert list(desk.figure("cost_usd", by="day").values()) == [15, None]
    assert (desk.figure("cost_usd"), desk.figure("unpriced_models")) == (15, ["house"])
    desk.home.config_file.write_text("[prices.house]\noutput = 2")
    assert desk.figure("unpriced_models") == ["house"]
    desk.home.config_file.write_text("[prices.house]\ninput = 1\noutput = 2\nfast.output = 40")
    assert desk.figure("cost_usd", by="model") == {SONNET: 15, "house": 44}


def test_an_override_keeps_the_other_list_prices(desk):
    desk.home.config_file.write_text("[prices.claude-sonnet-4-5]\noutput = 0")
    desk.read(desk.transcript().respond(usage(1000, M)))
    assert desk.figure("cost_usd") == pytest.approx(0.003)


@pytest.mark.parametrize("text", ["[prices.a]\ninput = -1", "[prices.a]\noutpt = 1", "[budget]\nday_usd = 0"])
def test_a_wrong_setting_is_named(desk, text):
    desk.home.config_file.write_text(text)
    with pytest.raises(Failure, match=r"config\.toml.*2"):
        desk.prices()


def test_prices_are_remembered_and_a_damaged_memory_is_no_fault(desk, monkeypatch):
    desk.read(desk.transcript().respond(usage(output=M)))
    (desk.home.data / "prices.json").write_text("{")
    assert desk.figure("cost_usd") == 15
    monkeypatch.setitem(sys.modules, "genai_prices.data_snapshot", None)
    assert desk.figure("cost_usd") == 15
