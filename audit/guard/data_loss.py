"""The group `data-loss`: what is often meant, and costly where it is not."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from audit.guard import databases, removal
from audit.guard.rule import Rule, call
from audit.model.command import Command
from audit.shell import sql
from audit.shell.options import arguments_of
from audit.shell.valued_options import ENGINES

LAUNCHERS = "php|php[0-9]*|python|python[0-9]*|node|ruby|yarn|pnpm|bun"  # whose first operand names the real program

_KUBERNETES_DATA = r"(?i)ns|namespaces?|pvc?|persistentvolume(claim)?s?"


def _kubernetes_data(command: Command, _home: str) -> Iterator[str]:
    """As `delete pvc,pod`, as `delete pod/a pvc/b`, or in a manifest."""
    operands = list(dropwhile(lambda word: word != "delete", arguments_of(command).operands))[1:]
    named = [word.partition("/")[0] for word in operands if "/" in word]
    kinds = [*"".join(operands[:1]).split(","), *named, *re.findall(r"(?m)^kind: *(\w+)", command.stdin)]
    return (kind for kind in kinds if re.fullmatch(_KUBERNETES_DATA, kind))


RULES = (
    Rule("remove-data", "removes a folder of data", [call(removal.REMOVERS)], removal.data_folders),
    Rule(
        "mirror-delete",
        "deletes all that its source lacks from a system folder or a home folder",
        [call("rsync", "", "--del|--delete*", unless="-n")],
        removal.mirrored_onto,
    ),
    Rule(
        "volume-delete",
        "deletes a volume, cuts it short or rolls it back",
        [
            call("zfs", "rollback"),
            call("pvesm", "free"),
            call("rbd", "rm|remove"),
            call("btrfs", "su* del*"),
            call("lvreduce", unless="-r|--resizefs|-t|--test"),
        ],
    ),
    Rule(
        "force-push",
        "overwrites history on a remote",
        [call("git", "push", "-f|--force|--mirror|+?*", unless="-n")],
    ),
    Rule(
        "docker-volumes",
        "removes Docker volumes with their data",
        [
            call(ENGINES, "volume rm|remove|prune"),
            call(ENGINES, "system prune", "--volumes|--volumes=true", unless="--volumes=false"),
            call(ENGINES, "compose down", "-v|--volumes"),
            call("docker-compose|podman-compose", "down", "-v|--volumes"),
            call("podman", "system reset"),
        ],
    ),
    Rule("sql-drop", "drops or empties tables or a database", [call(sql.CLIENTS)], databases.dropping),
    Rule(
        "sql-drop",
        "drops or empties tables or a database",
        [
            call("dropdb|pg_dropcluster"),
            call("mysqladmin|mariadb-admin", "drop"),
            call("redis-cli|valkey-cli", "[Ff][Ll][Uu][Ss][Hh][AaDd]*"),
            call("wp", "db query", "DROP*|drop*|TRUNCATE*|truncate*"),
        ],
    ),
    Rule(
        "orm-reset",
        "resets an application's database",
        [
            call("prisma|prisma@*", "migrate reset"),
            call("prisma|prisma@*", "db push", "--force-reset|--accept-data-loss"),
            call(LAUNCHERS, "prisma migrate reset"),
            call(LAUNCHERS, "prisma db push", "--force-reset|--accept-data-loss"),
            call(
                f"artisan|sail|{LAUNCHERS}",
                "",
                "migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
                unless="help|--pretend",
            ),
            call(f"console|symfony|{LAUNCHERS}", "", "doctrine:database:drop|doctrine:schema:drop", "-f|--force"),
            call(
                f"rails|rake|sequelize*|npm|{LAUNCHERS}",
                "",
                "db:drop|db:drop:*|db:reset|db:purge|db:migrate:reset|db:schema:load",
                unless="-T|-D",
            ),
            call(f"typeorm*|{LAUNCHERS}", "", "schema:drop"),
            call("manage.py|django-admin", "flush|reset_db"),
            call(LAUNCHERS, "*manage.py|django flush|reset_db"),
            call(f"alembic|flask|{LAUNCHERS}", "", "downgrade base", unless="--sql"),
            call("mix", "ecto.drop|ecto.reset"),
            call("drizzle-kit", "push", "--force"),
            call("flyway", "clean"),
            call("dotnet", "ef database drop"),
            call("supabase|wp", "db reset|drop|clean"),
        ],
    ),
    Rule(
        "infrastructure-destroy",
        "destroys infrastructure",
        [
            call("terraform|tofu|terragrunt|pulumi|cdk|cdktf", "destroy", unless="-h|--preview-only"),
            call("terraform|tofu|terragrunt", "apply", "-destroy|--destroy|-destroy=true"),
            call("terragrunt", "run-all|run destroy"),
        ],
    ),
    Rule(
        "kubernetes-delete",
        "deletes Kubernetes namespaces or volumes",
        [call("kubectl|oc", "delete", unless="-h"), call("k3s|microk8s", "kubectl delete", unless="-h")],
        _kubernetes_data,
    ),
    Rule("kubernetes-delete", "deletes Kubernetes namespaces or volumes", [call("oc", "delete project")]),
    Rule(
        "cloud-delete",
        "deletes a bucket, disk, database or repository in the cloud",
        [
            call("aws", "s3 rb", unless="help"),
            call("aws", "s3 rm", "--recursive", unless="help"),
            call("aws", "s3api delete-bucket", unless="help"),
            call("aws", "rds|docdb|neptune delete-db-instance|delete-db-cluster", unless="help"),
            call("aws", "dynamodb|redshift|ec2 delete-table|delete-cluster|delete-volume", unless="help"),
            call("aws", "efs|cloudformation delete-file-system|delete-stack", unless="help"),
            call("gsutil", "rb"),
            call("bq", "rm"),
            call("gcloud", "compute disks delete"),
            call("gsutil|gcloud", "", "rm", "-r|-R|--recursive", "gs://*"),
            call("gcloud", "", "storage|sql|spanner|firestore", "buckets|instances|databases", "delete"),
            call("gcloud", "projects delete"),
            call("az", "group delete"),
            call("az", "storage account|container delete"),
            call("az", "sql|postgres|mysql db|server|flexible-server delete"),
            call("az", "cosmosdb delete"),
            call("rclone", "purge"),
            call("s3cmd|mc", "rb"),
            call("s3cmd|mc", "rm|del", "-r|--recursive"),
            call("doctl", "databases|db delete|rm"),
            call("heroku", "pg:reset|apps:destroy"),
            call("gh", "repo delete", unless="-h"),
        ],
    ),
)
