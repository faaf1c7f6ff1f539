"""A user's file adds to the policy and tightens it, and nothing else."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from audit.app.rulebook import RULEBOOK
from audit.config.loading import parse
from audit.config.merging import merged
from audit.model.verdict import Verdict
from audit.rules.policy import Policy

NAMES = st.lists(st.sampled_from(["destructive", "guest-destroy", "loops", "data-loss"]), max_size=3)
RULES = st.builds(
    '[rules]\nenable = {}\ndisable = {}\nmode = "{}"\nask = "{}"'.format,
    NAMES,
    NAMES,
    st.sampled_from(["enforce", "observe"]),
    st.sampled_from(["ask", "deny", "warn"]),
)


def config(text):
    return parse(text.encode(), Path("config.toml"))


def in_force(policy, user):
    return merged(config(policy), config(user), root_ships=True)


def strictness(settings, verdict):
    applied = Policy(settings, RULEBOOK.groups).apply(verdict)
    return 0 if not applied or applied.observed else ["warn", "ask", "deny"].index(applied.decision) + 1


@given(RULES, RULES, st.sampled_from([("guest-destroy", "destructive"), ("loops", "loops"), ("x", "data-loss")]))
def test_no_verdict_gets_weaker(policy, user, rule):
    question = Verdict("ask", rule[0], "", rule[1])
    assert strictness(in_force(policy, user).config, question) >= strictness(config(policy), question)


def test_what_would_weaken_is_ignored_and_named():
    rule = '[[rule]]\nid = "{}"\nprogram = "qm"\naction = "{}"\n'.format
    policy = '[rules]\nenable = ["loops", "backup-window"]\n[budget]\nday_usd = 10\n' + rule("no-qm", "deny")
    user = f"""{rule("no-qm", "warn")}{rule("mine", "ask")}
        [budget]\nday_usd = 99\nsession_usd = 2\n[loops]\nfailures = 99\n[backup]\nmax_mb = 0
        [[exception]]\nrule = "destructive"\n[server]\nlive = false\n[prices.x]\ninput = 0
        [[backup_window]]\nstart = "10:00"\nend = "11:00"\n[delivery_gate]\nmax_stale = 1"""
    found, ignored = in_force(policy, user)
    assert ignored == ("backup", "budget.day_usd", "exception", "loops", "prices", "rule no-qm", "server")
    assert [(each.id, each.action) for each in found.rule] == [("no-qm", "deny"), ("mine", "ask")]
    assert (found.budget.day_usd, found.budget.session_usd, found.loops.failures) == (10, 2, 3)
    assert [window.start for window in found.backup_window] == ["02:00", "10:00"]
    assert found.delivery_gate.max_stale == 1


def test_a_user_can_tighten_to_the_default_but_not_hide_evidence():
    policy = '[rules]\nmode = "observe"\nask = "warn"\n[[require]]\nid = "r"\nbefore = "Stop"\nneeds.program = "pytest"'
    found, ignored = in_force(policy, '[rules]\nmode = "enforce"\n[redact]\npatterns = ["FAILED"]')
    assert (found.rules.mode, found.rules.ask, found.redact.patterns, ignored) == ("enforce", "warn", (), ("redact",))
