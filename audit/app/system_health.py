"""What `audit doctor` says about a system install, the policy and the receivers of alerts."""

from audit.app import installation_check, job_failures, notify
from audit.app.catalogue import CATALOGUE
from audit.config.loading import ignored_keys, layers
from audit.config.server_address import machines_variables
from audit.model.assistant import Findings
from audit.system import machine
from audit.system.home import Home
from storage.errors import Failure
from storage.event import origin


def examine_policy(home: Home) -> Findings:
    if mistake := layers(home, CATALOGUE.mistakes).mistake:
        yield "problem", mistake
    elif machine.POLICY.exists():
        ignored = ignored_keys(home)
        yield ("note", ignored) if ignored else ("ok", str(machine.POLICY))
    if machine.is_its_root():
        from audit.app import system_job, system_round  # with SQLAlchemy
        from storage.disk import is_locked

        if users := ", ".join(installation_check.shut_out_users()):
            yield "problem", f"the hooks of {users} cannot start; `audit install --system` says why"
        if machine.is_env_file_exposed():
            yield "problem", f"other users can read {machine.ENV_FILE}; run `chmod 600` on it, and renew its secrets"
        for failure, names in job_failures.latest().items():
            yield "problem", f"the last round of root's job failed for {', '.join(names)}: {failure}"
        if is_locked(system_job.LOCK, 0.1):
            yield "ok", "root's job is running"
        elif system_round.is_live():
            yield "problem", "root's job is not running; run `audit install --system` again"


def examine_receivers(home: Home, *, trial: bool) -> Findings:
    channels = notify.users_channels(home)
    if machine.is_its_root():
        channels += notify.policys_channels(machines_variables())
    if trial and not channels:
        yield "problem", "there is no receiver that this account can try; add [[notify]], or run this as root"
    for channel in channels:
        try:
            if trial:
                notify.send(channel, "hook-audit: a trial", "{user}@{host} ran `audit doctor`.".format(**origin()))
            else:
                notify.sender_for(channel)
            yield "ok", f"{channel} took a trial message" if trial else f"{channel}; `audit doctor --notify` tries it"
        except Failure as failure:
            yield "problem", str(failure)
