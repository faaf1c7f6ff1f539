"""What `audit doctor` says about the workflow rules that are on. The others are not loaded."""

import os
from contextlib import closing
from pathlib import Path

from audit.app.catalogue import CATALOGUE
from audit.assistants.registry import ASSISTANTS, DEFAULT
from audit.config.loading import load_anyhow
from audit.config.schema import Config
from audit.config.workflow import DeliveryGateSettings
from audit.model.assistant import Findings
from audit.rules.policy import Policy
from audit.system.home import Home
from audit.workflow.groups import DELIVERY_GATE, REQUIRE, TASK_COMPLETION
from storage.errors import Failure
from storage.journal import Journal
from storage.server.errors import NoSuchTable


def examine_workflow(home: Home) -> Findings:
    config = load_anyhow(home)
    policy = Policy(config, CATALOGUE.groups)
    if policy.is_on(DELIVERY_GATE.name):
        yield from _gate(config.delivery_gate)
    if policy.is_on(TASK_COMPLETION.name, TASK_COMPLETION.name):
        yield from _task_results(home, config)
    if policy.is_in_use(REQUIRE) or policy.is_in_use(TASK_COMPLETION):
        yield from _evidence(home, config, policy)


def _gate(settings: DeliveryGateSettings) -> Findings:
    from audit.workflow import gate, libraries

    free = gate.free_gb()
    space = f"{DELIVERY_GATE.name}: {free:,.1f} GB are free"
    if free < settings.disk_block_gb:
        yield "problem", f"{space}, so each session is held once; free some space, or lower `disk_block_gb`"
    elif free < settings.disk_warn_gb:
        yield "note", f"{space}, which is less than `disk_warn_gb`"
    else:
        yield "ok", space
    if settings.libraries:
        folder = libraries.memory_folder(settings.memory_dir, Path.cwd(), DEFAULT, os.environ)
        if os.path.isdir(folder):
            yield "ok", f"{DELIVERY_GATE.name}: this project's learning libraries lie in {folder}"
        else:
            yield "note", f"{DELIVERY_GATE.name}: there is no memory folder {folder}, so complex work here only warns"


def _task_results(home: Home, config: Config) -> Findings:
    from audit.workflow import tasks

    try:
        if tasks.ask_server(home, config, os.environ, "0") is not None:
            yield "ok", f"{TASK_COMPLETION.name}: the server's task_results can be read"
    except NoSuchTable:
        yield "note", f"{TASK_COMPLETION.name}: the server has no task_results.task_id, so the journal alone decides"
    except Failure as problem:
        yield "problem", f"{TASK_COMPLETION.name} lets tasks without a result pass, because {problem}"


def _evidence(home: Home, config: Config, policy: Policy) -> Findings:
    """A requirement that nothing has ever satisfied may have a misspelt name in it."""
    from audit.workflow import evidence_index
    from audit.workflow.evidence import Need

    with closing(Journal(home.journal)) as journal:
        evidence_index.catch_up(journal, config, policy, ASSISTANTS)
        for requirement in evidence_index.requirements(config, policy):
            if Need(requirement, ASSISTANTS).was_ever_met(journal.reader()):
                yield "ok", f"{requirement.id}: the journal holds calls of the kind that it needs"
            else:
                yield "note", f"{requirement.id}: the journal holds no successful {requirement.needed_calls()} yet"
