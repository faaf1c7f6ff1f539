"""One module for each command, named after it. Each has a Typer `app`, and only the one in use is imported."""

# What `audit --help` lists: each heading, and below it each command with one line.
OVERVIEW = {
    "Set up": {
        "install": "Create the journal, and hook into your assistants.",
        "doctor": "Check that calls are recorded, guarded and shipped.",
        "import": "Read in your assistants' transcripts.",
        "uninstall": "Remove the hooks. The journal stays.",
    },
    "Look": {
        "log": "List recent prompts and calls.",
        "show": "Show one prompt or call in full.",
        "search": "Find prompts and calls by any text.",
        "report": "Sum up tokens, cost, calls and durations.",
        "ui": "See all of it in the browser.",
        "query": "Run read-only SQL, or a named query.",
        "export": "Print every event as a line of JSON.",
        "statusline": "Print one line for Claude Code's status line.",
    },
    "Guard": {
        "rules": "List the rules, or switch one on or off.",
        "check": "Explain the verdict on a command, without running it.",
        "replay": "See what today's rules would say to past commands.",
        "handover": "Run the scripts that the assistant has prepared for you.",
        "lint": "Run the code checks on files.",
    },
    "Undo": {
        "undo": "Take back what the latest prompt did to files.",
        "history": "List the saved versions of a file.",
        "diff": "Compare two versions, or show what calls changed.",
        "restore": "Put one version of a file back.",
        "permissions": "Give files the owner and mode that you have configured.",
    },
    "Server": {
        "server": "Set up the server, and see who ships to it.",
        "sync": "Ship to the server what it lacks.",
        "schedule": "Have cron do that every five minutes.",
    },
    "Maintain": {
        "verify": "Check the hash chain and every stored content.",
        "forget": "Erase prompts and calls, or one secret.",
        "prune": "Erase old payloads and file contents.",
        "rebuild": "Derive every table again from the events.",
        "worker": "See or stop the process that answers the hooks.",
    },
}
