"""The programs that start another, and how each is told which. Their options are in `valued_options`."""

from typing import Literal

from msgspec import Struct

from audit.shell.valued_options import COMPOSE, ENGINES, spelled_out


class Wrapper(Struct, frozen=True):
    own_operands: int = 0  # that stand before the command: a host, a duration, a lock file
    reaches: Literal["host", "guest", "login"] | None = None  # a login is another user's environment on this machine
    joins: bool = False  # it joins the command's words and hands them to a shell
    script: str = ""  # options whose value is a shell script
    shell: bool = False  # without a command it starts a shell
    shell_with: str = ""  # options with which it does
    inert: str = ""  # options with which it starts nothing
    chdir: str = ""  # options that name the directory
    login: str = ""  # options with which it starts in the home folder
    target: str = ""  # options that name the host or guest
    variables: str = ""  # options whose value is NAME=VALUE
    assigns: bool = False  # NAME=VALUE may stand before the command
    permutes: bool = False  # its options may stand anywhere before `--`
    ends_options: bool = False  # its own operands end its options
    takes_dashes: bool = False  # the first `--` is its own, even among the command's words

    @property
    def options_end_at(self) -> int | None:
        if self.permutes:
            return None
        return 0 if self.ends_options else self.own_operands


_ALL = 1000  # of its operands are its own
_PLAIN = Wrapper()
_SSH = Wrapper(1, "host", joins=True, shell=True, inert="-N -G -V -O -Q -W -s")
_GUEST = Wrapper(1, "guest", takes_dashes=True)
_CONTAINER = Wrapper(1, "guest", chdir="-w --workdir", variables="-e --env", ends_options=True)

WRAPPERS: dict[str, Wrapper] = spelled_out(
    {
        "nohup|setsid|nice|time|exec|builtin|stdbuf|unbuffer|strace|ltrace|busybox|toybox|sshpass|setpriv": _PLAIN,
        "numactl|caffeinate|chronic|eatmydata|fakeroot|torsocks|proxychains|proxychains4|prlimit": _PLAIN,
        "systemd-inhibit|systemd-cat|bunx|pnpx|uvx|noglob|nocache|catchsegv|xvfb-run|dbus-run-session": _PLAIN,
        "npx": Wrapper(script="-c --call"),
        "npm|pnpm|yarn|bun exec|dlx|x": _PLAIN,
        "uv|poetry|pipenv|pdm|pipx|conda|mamba|micromamba|pixi|hatch run": _PLAIN,
        "cgexec|cpulimit|firejail": _PLAIN,
        "podman unshare": _PLAIN,
        "direnv exec": Wrapper(1, ends_options=True),
        "nix-shell": Wrapper(_ALL, script="--run --command", permutes=True),
        "bundle exec": _PLAIN,
        "command": Wrapper(inert="-v -V"),
        "ionice": Wrapper(inert="-p -P -u --pid"),
        "timeout|gtimeout|gosu|su-exec": Wrapper(1, ends_options=True),
        "taskset|chrt": Wrapper(1, inert="-p --pid", ends_options=True),
        "ip netns|vrf exec|e": Wrapper(1, ends_options=True),
        "env": Wrapper(script="-S --split-string", chdir="-C --chdir", assigns=True),
        "flock": Wrapper(1, script="-c --command"),
        "watch": Wrapper(joins=True),
        "script": Wrapper(1, script="-c --command", permutes=True),
        "sg": Wrapper(1, joins=True),
        "screen": Wrapper(inert="-r -x -X -l -v"),
        "tmux new|new-session|new-window|neww|split-window|splitw": Wrapper(joins=True, chdir="-c"),
        "at|batch": Wrapper(_ALL, shell=True, inert="-l -c -d -r"),
        "unshare": Wrapper(shell=True),
        "nsenter": Wrapper(reaches="guest", shell=True, target="-t --target"),
        "sudo": Wrapper(
            reaches="login",
            shell_with="-i -s --login --shell",
            inert="-l -v -e -K -V --list --validate --edit",
            chdir="-D --chdir",
            login="-i --login",
            assigns=True,
        ),
        "doas|pkexec|run0": Wrapper(reaches="login", shell=True, inert="-C -L"),
        "systemd-run": Wrapper(reaches="login", chdir="--working-directory", variables="-E --setenv"),
        "ssh|autossh": _SSH,
        "plink": Wrapper(1, "host", joins=True, shell=True),
        "winrs": Wrapper(reaches="host", joins=True, target="-r"),
        "tailscale|tsh ssh": _SSH,
        "mosh": Wrapper(1, "host"),
        "pdsh|clush|pssh|parallel-ssh": Wrapper(reaches="host", joins=True, target="-w -H --host"),
        "vagrant ssh": Wrapper(1, "guest", script="-c --command", shell=True, permutes=True),
        "gcloud compute ssh": Wrapper(1, "host", joins=True, script="--command", shell=True, permutes=True),
        "ansible": Wrapper(1, "host", script="-a --args", inert="-C --check --list-hosts", permutes=True),
        "chroot|arch-chroot": Wrapper(1, "guest", shell=True, ends_options=True),
        "systemd-nspawn": Wrapper(reaches="guest", target="-D -M --directory --machine"),
        "pct exec": _GUEST,
        "pct enter": Wrapper(1, "guest", shell=True),
        "qm guest exec": _GUEST,
        f"{ENGINES} exec|run": _CONTAINER,
        f"{ENGINES} container exec|run": _CONTAINER,
        **{f"{compose} exec|run": _CONTAINER for compose in COMPOSE},
        "kubectl|oc exec": _GUEST,
        "oc rsh": Wrapper(1, "guest", shell=True, ends_options=True),
        "jexec": _GUEST,
        "vzctl exec": Wrapper(1, "guest", joins=True, ends_options=True),
        "bolt command run": Wrapper(reaches="host", joins=True, target="-t --targets", permutes=True),
        "envdir|setuidgid": Wrapper(1, ends_options=True),
        "lxc|incus exec": Wrapper(1, "guest", chdir="--cwd", variables="--env", takes_dashes=True),
        "lxc-attach": Wrapper(reaches="guest", shell=True, target="-n --name"),
        "machinectl shell": Wrapper(1, "guest", shell=True),
        "multipass exec": _GUEST,
        "wsl": Wrapper(reaches="guest", shell=True, inert="-l --list --status", target="-d --distribution"),
    }
)

SHELLS = frozenset({"bash", "sh", "dash", "ash", "zsh", "ksh", "mksh", "rbash", "fish", "csh", "tcsh"})
