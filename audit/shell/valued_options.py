"""Which options of a program take a value, so that a value is never taken for a command or an operand.

`|` separates names that share a manual. `-x?` takes a value only where it is attached, and `-word?` is one option.
"""

from itertools import product
from typing import TypeVar

T = TypeVar("T")

ENGINES = "docker|podman|nerdctl"
COMPOSE = (f"{ENGINES} compose", "docker-compose|podman-compose")


def spelled_out(table: dict[str, T]) -> dict[str, T]:
    """`a|b c` becomes the two keys `a c` and `b c`."""
    return {
        " ".join(words): value
        for names, value in table.items()
        for words in product(*(alternatives.split("|") for alternatives in names.split()))
    }


_EXEC = "-e -u -w --env --env-file --user --workdir --detach-keys --index --preserve-fds"
_RUN = (
    f"{_EXEC} -a -c -h -l -m -p -v --add-host --annotation --attach --cap-add --cap-drop --cgroup-parent --cgroupns "
    "--cidfile --cpu-shares --cpus --cpuset-cpus --device --dns --dns-search --entrypoint --expose --gpus --group-add "
    "--health-cmd --health-interval --hostname --ip --ipc --label --link --log-driver --log-opt --mac-address --memory "
    "--memory-swap --mount --name --net --network --network-alias --pid --pids-limit --platform --pod --publish --pull "
    "--restart --runtime --security-opt --shm-size --stop-signal --stop-timeout --sysctl --tmpfs --ulimit --userns "
    "--uts --volume --volumes-from"
)
_COMPOSE = "-f -p --file --project-name --project-directory --profile --env-file --ansi --parallel --progress"
_KUBECTL = (
    "-n -s -c -f -l -o -k -v --namespace --context --cluster --kubeconfig --server --user --token --as --as-group "
    "--request-timeout --container --filename --selector --field-selector --output --grace-period --timeout "
    "--pod-running-timeout"
)
_SSH = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w"
_SU = "-c -g -G -s -u -w --command --session-command --group --supp-group --shell --user --whitelist-environment"
_LVM = "-S --select --config --devices --reportformat"
_PACKAGE_RUNNER = "-p -c --package --call --filter --dir --prefix -w --workspace"

VALUED: dict[str, str] = spelled_out(
    {
        # Programs that start another.
        "sudo": "-a -C -c -D -g -h -p -R -r -T -t -U -u --chdir --chroot --close-from --command-timeout --group --host "
        "--other-user --prompt --role --type --user",
        "doas": "-a -C -u",
        "pkexec": "--user",
        "run0": "-u -g -D --user --group --chdir --unit --property --description --slice --nice --setenv --machine",
        "su|runuser": _SU,
        "env": "-a -C -P -S -u --argv0 --chdir --split-string --unset",
        "exec": "-a",
        "time": "-f -o --format --output",
        "timeout": "-k -s --kill-after --signal",
        "nice": "-n --adjustment",
        "ionice": "-c -n -p -P -u --class --classdata --pid --pgid --uid",
        "chrt": "-T -P -D --sched-runtime --sched-period --sched-deadline",
        "stdbuf": "-i -o -e --input --output --error",
        "flock": "-c -E -w --command --conflict-exit-code --timeout --wait",
        "watch": "-n -q -d? --interval --equexit",
        "strace|ltrace": "-a -b -e -E -I -o -O -p -P -s -S -u -U -X --output --trace --attach --user",
        "script": "-B -c -E -I -m -O -o -T --command --log-in --log-out --log-io --log-timing",
        "sshpass": "-d -f -p -P -e?",
        "setpriv": "--reuid --regid --ruid --euid --rgid --egid --groups --inh-caps --ambient-caps --bounding-set",
        "numactl": "-i -m -N -C -p --interleave --membind --cpunodebind --physcpubind --preferred",
        "caffeinate": "-t -w",
        "chroot": "--userspec --groups",
        "unshare": "-R -w -S -G --root --wd --setuid --setgid --propagation --map-user --map-group",
        "nsenter": "-t -S -G -m? -u? -i? -n? -p? -U? -C? -r? -w? --target --setuid --setgid",
        "systemd-run": "-E -H -M -p -u --description --gid --host --machine --nice --on-active --on-boot --on-calendar "
        "--on-startup --on-unit-active --on-unit-inactive --property --service-type --setenv --slice --timer-property "
        "--uid --unit --working-directory",
        "systemd-inhibit": "--what --who --why --mode",
        "systemd-nspawn": "-D -E -i -M -u --directory --setenv --image --machine --user --bind --bind-ro",
        "systemd-cat": "-t -p --identifier --priority",
        "ip": "-n -netns",
        "ip netns|vrf exec|e": "",
        "cgexec": "-g",
        "cpulimit": "-l -p -e --limit",
        "at|batch": "-f -q -t",
        "screen": "-c -e -h -p -S -s -T -t -Logfile",
        "tmux": "-c -f -L -S -T",
        "tmux new|new-session|new-window|neww|split-window|splitw": "-c -e -F -f -l -n -s -t -x -y",
        "tmux send|send-keys": "-t -N -c",
        "xargs": "-a -d -E -I -J -L -n -P -R -s -e? -i? -l? --arg-file --delimiter --max-args --max-chars --max-procs",
        "parallel": "-a -d -I -j -L -n -N -P -S --arg-file --colsep --delay --halt --jobs --joblog --timeout",
        "bash|sh|dash|ash|zsh|ksh|mksh|rbash": "-o -O --rcfile --init-file",
        "npx|bunx|pnpx|npm|pnpm|yarn|bun": _PACKAGE_RUNNER,
        "npm|pnpm|yarn|bun exec|dlx|x": _PACKAGE_RUNNER,
        "uvx|uv": "-p --from --with --python --directory --project",
        "uv|poetry|pipenv|pdm|pipx run": "-p --with --python --directory --project --env-file --extra --group --spec",
        "conda|mamba|micromamba|pixi|hatch run": "-n -p -e --name --prefix --cwd --environment",
        "podman unshare": "",
        "direnv exec": "",
        "nix-shell": "-A -I --attr --run --command",
        "xvfb-run": "-e -f -n -p -s -w",
        "bundle exec": "--gemfile",
        # Programs that reach another machine.
        "ssh": _SSH,
        "autossh": f"{_SSH} -M",
        "plink": "-P -l -i -m -L -R -D -pw -pwfile -load -hostkey -batch? -ssh? -no-antispoof?",
        "winrs": "-r? -u? -p? -d?",
        "mosh": "-p --ssh --port --server --client",
        "pdsh|clush": "-w -x -l -g -f -t -u -R -o",
        "pssh|parallel-ssh": "-h -H -l -p -o -e -t -O -x -X --host --hosts --user --timeout",
        "tailscale|tsh ssh": "",
        "vagrant ssh": "-c --command",
        "gcloud compute ssh": "--command --zone --project --ssh-flag --ssh-key-file",
        "ansible": "-a -B -c -e -f -i -l -m -M -P -T -t -u --args --connection --extra-vars --forks --inventory "
        "--limit --module-name --timeout --user --become-user --private-key",
        "scp|sftp": "-c -D -F -i -J -l -o -P -S -X -b",
        "rsync": "-e -f -B -M -T --rsh --exclude --include --filter --exclude-from --include-from --files-from --port "
        "--rsync-path --chmod --chown --bwlimit --timeout --link-dest --backup-dir --log-file",
        "pct exec|enter": "--keep-env",
        "qm guest exec": "--timeout -timeout --synchronous -synchronous --pass-stdin -pass-stdin",
        ENGINES: "-c -H -l --config --context --host --log-level --tlscacert --tlscert --tlskey --connection --url",
        f"{ENGINES} exec": _EXEC,
        f"{ENGINES} container exec": _EXEC,
        f"{ENGINES} run": _RUN,
        f"{ENGINES} container run": _RUN,
        **dict.fromkeys(COMPOSE, _COMPOSE),
        **{f"{compose} exec": _EXEC for compose in COMPOSE},
        **{f"{compose} run": _RUN for compose in COMPOSE},
        "kubectl|oc": _KUBECTL,
        "kubectl|oc exec": _KUBECTL,
        "oc rsh": _KUBECTL,
        "vzctl exec": "",
        "bolt command run": "-t -u --targets --user --run-as",
        "resticprofile": "-n -c --name --config",
        "lxc|incus": "--project",
        "lxc|incus exec": "--cwd --env --group --mode --project --user",
        "lxc-attach": "-n -P -a -s -u -g -v -o -l --name --lxcpath --uid --gid --set-var",
        "machinectl shell": "-E --uid --setenv",
        "multipass exec": "-d --working-directory",
        "wsl": "-d -u --distribution --user --cd",
        # Programs that rules look at.
        "systemctl": "-H -M -n -o -p -P -s -t --host --machine --lines --output --property --signal --type --state "
        "--root --job-mode --message --when --kill-whom --boot-loader-entry --check-inhibitors",
        "apt|apt-get|aptitude": "-a -c -o -t --option --config-file --target-release --default-release",
        "dnf|yum": "-c -x --config --exclude --enablerepo --disablerepo --releasever --setopt",
        "wipefs": "-o -O -t --offset --output --types",
        "sgdisk": "-a -A -b -c -d -i -l -m -n -r -R -t -T -u -U",
        "sfdisk": "-N -O -o -u -X -Y -w -W --partno --label --backup-file --output --wipe",
        "parted": "-a --align",
        "cryptsetup": "-c -d -h -i -s -S -M --cipher --key-file --hash --iter-time --key-size --key-slot --type "
        "--header --label --pbkdf",
        "lvremove|vgremove|pvremove|pvcreate|lvreduce": _LVM,
        "shred": "-n -s --iterations --size --random-source",
        "badblocks": "-b -c -d -e -i -o -p -t",
        "truncate": "-s -r --size --reference",
        "cp|mv|ln": "-t -S --target-directory --suffix",
        "install": "-t -S -m -o -g --target-directory --suffix --mode --owner --group",
        "sed": "-e -f -l -i? --expression --file",
        "perl": "-e -E -I -i? -M? -m? -0? -F?",
        "curl": "-o -H -d -X -u -A -T -F -w -m -b -c -e -E -x -D -K -r --output --header --data --data-raw --url "
        "--data-binary --data-urlencode --json --form --request --user --user-agent --referer --max-time "
        "--connect-timeout --retry --retry-delay --cacert --cert --key --resolve --write-out --upload-file",
        "gh": "-R -X -H -f -F -q --repo --method --header --field --raw-field --jq",
        "crontab": "-u",
        "zpool": "-o -O -m -R -t",
        "wget": "-O -o -P -i -t -T -U --output-document --method --header --post-data --timeout --tries --user "
        "--password",
        "git": "-C -c --git-dir --work-tree --namespace",
        "git push": "-o --push-option --repo --receive-pack --exec",
        "terraform|tofu|terragrunt": "-chdir -var -var-file -target -out -state -destroy? -help?",
        "aws": "--profile --region --endpoint-url --output --query --color --ca-bundle --exclude --include",
        "gcloud": "--project --account --configuration --format --zone --region --verbosity",
        "az": "-n -g -o --name --resource-group --subscription --output",
        "gsutil": "-o -h -u -i",
        "helm": "-n --namespace --kube-context --kubeconfig",
        "virsh": "-c --connect",
        "mysql|mariadb|mysqladmin|mariadb-admin": "-D -e -h -P -S -u -p? --database --execute --host --port --socket "
        "--user",
        "psql": "-c -d -f -h -o -p -U -v -F -P --command --dbname --file --host --port --username --set",
        "redis-cli|valkey-cli": "-a -h -n -p -s -u --user --pass",
        "mongo|mongosh": "-u -p --eval --host --port --username --password",
        "sqlcmd|clickhouse|clickhouse-client": "-i -q -Q -S -U -P -d -h -u --query --host --user --database",
        "mycli|mysqlsh|cockroach|cqlsh": "-e -h -u --execute --host --user",
        "sqlite3|sqlite|duckdb": "-c -cmd -init -separator -nullvalue",
        "mke2fs|mkfs.ext2|mkfs.ext3|mkfs.ext4|mkfs.xfs": "-b -d -E -i -I -J -L -m -M -O -t -T -U",
        "pv": "-o -s -L -N -B --output --size --rate-limit",
        "tar": "-C -f --directory --file",
        "base64": "-w -b --wrap",
        "iconv": "-f -t -o --from-code --to-code",
        "unzip": "-d -P",
        "audit": "--to --why --rollback",
        "mktemp": "-p --suffix",
    }
)
