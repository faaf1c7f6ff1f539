"""Infrastructure, Kubernetes and the clouds."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from audit.guard.rule import Rule, call
from audit.model.command import Command
from audit.shell.options import arguments_of, operand_readings

_KUBERNETES_DATA = (
    r"(?i)ns|namespaces?|pvc?|persistentvolume(claim)?s?"
    r"|crds?|customresourcedefinitions?|\w*clusters?(\..*)?|volumesnapshot\w*|volumes(\..*)?"
    r"|(\w*(database|postgres(ql)?|mysql|mariadb|mongodb|redis|elasticsearch|kafka|topic|backup|bucket|tenant|pool"
    r"|filesystem|objectstore|datavolume|virtualmachine|helmrelease|kustomization)(e?s)?|vms?|pxc|psmdb)(\..*)?"
)
_KUBERNETES_IN_BULK = r"(?i)all|secrets?|configmaps?|cm|statefulsets?|sts|deploy(ments?)?|nodes?|.+\..+"
_MANIFEST_OF_DATA = r"(?i)\b(namespaces?|pvc?s?|volumes?|crds?|prod|production)\b"
_AWS_DELETING = (
    "delete-*snapshot|delete-*backup*|delete-recovery-point|delete-db-instance|delete-*cluster|delete-table"
    "|delete-volume|delete-file-system|delete-stack|delete-bucket|delete-repository|delete-*domain|delete-hosted-zone"
    "|delete-secret|delete-log-group|delete-user-pool|delete-stream|delete-queue|delete-topic|delete-vault"
    "|delete-archive|delete-replication-group|delete-database|delete-instance|delete-disk|delete-objects"
    "|terminate-instances|terminate-environment|deregister-image|schedule-key-deletion|purge-queue|close-account"
)
_GOOGLE_DATA = (
    "buckets|instances|databases|disks|snapshots|images|backups|clusters|repositories|secrets|topics|managed-zones"
    "|projects|tables"
)
_AZURE_DATA = (
    "group|account|container|share|db|server|flexible-server|cosmosdb|vm|vmss|disk|snapshot|aks|acr|repository"
    "|keyvault|vault|zone|redis|namespace"
)
_HOSTED_DATA = "server|volume|image|snapshot|backup|droplet|stack|database|cluster|instance|zone"


def _kubernetes_data(command: Command, _home: str) -> Iterator[str]:
    """As `delete pvc,pod`, as `delete pod/a pvc/b`, or in a manifest."""
    given = arguments_of(command)
    for reading in operand_readings(given):
        operands = list(dropwhile(lambda word: word != "delete", reading))[1:]
        named = [word.partition("/")[0] for word in operands if "/" in word]
        kinds = [*"".join(operands[:1]).split(","), *named, *re.findall(r"(?m)^kind: *(\w+)", command.stdin)]
        yield from (name for name in given.values("-f -k --filename") if re.search(_MANIFEST_OF_DATA, name))
        yield from (kind for kind in kinds if re.fullmatch(_KUBERNETES_DATA, kind))
        yield from (kind for kind in kinds if given.has("--all") and re.fullmatch(_KUBERNETES_IN_BULK, kind))


_KUBERNETES = "deletes Kubernetes namespaces, volumes or releases"

RULES = (
    Rule(
        "infrastructure-destroy",
        "destroys infrastructure",
        [
            call("terraform|tofu|terragrunt|pulumi|cdk|aws-cdk|cdktf|helmfile", "destroy", unless="-h|--preview-only"),
            call("terraform|tofu|terragrunt", "apply", "-destroy|--destroy|-destroy=true"),
            call("terragrunt", "run-all|run destroy"),
            call("terraform|tofu", "workspace delete", "-force"),
            call("pulumi", "stack rm", "-f|--force"),
            call("terraform|tofu", "state push", "-force"),
            call("terraform|tofu", "apply", "-replace*", "-auto-approve"),
            call("pulumi", "down"),
            call("serverless|sls|sst", "remove"),
            call("sam", "delete"),
            call("eksctl|kops", "delete cluster"),
        ],
    ),
    Rule(
        "kubernetes-delete", _KUBERNETES, [call("kubectl|oc|microk8s.kubectl", "delete", unless="-h")], _kubernetes_data
    ),
    Rule(
        "kubernetes-delete",
        _KUBERNETES,
        [
            call("oc", "delete project"),
            call("helm", "uninstall|delete|del|un", unless="-h"),
            call("kubectl", "cnpg|minio|directpv|rook-ceph destroy*|uninstall|purge"),
            call("helmfile", "delete"),
            call("kapp", "delete"),
            call("flux", "uninstall"),
            call("flux", "delete kustomization|ks|helmrelease|hr"),
            call("argocd", "app delete", unless="--cascade=false"),
        ],
    ),
    Rule(
        "cloud-delete",
        "deletes a machine, bucket, disk, snapshot, database or repository in the cloud",
        [
            call("aws", "s3 rb", unless="help"),
            call("aws", "s3 rm", "--recursive", unless="help"),
            call("aws", f"* {_AWS_DELETING}", unless="help"),
            call("gsutil", "rb"),
            call("bq", "rm"),
            call("gsutil|gcloud", "", "rm", "-r|-R|--recursive|*[*][*]", "gs://*"),
            call("gcloud", "", _GOOGLE_DATA, "delete", unless="help"),
            call("gcloud", "", "kms", "destroy"),
            call("gcloud", "sql backups restore"),
            call("aws", "s3api put-bucket-lifecycle*", '*Expiration*Days"*:*[01][!0-9]*'),
            call("aws", "s3api delete-object", "--version-id"),
            call("aws", "ecr batch-delete-image"),
            call("aws", "cloudtrail delete-trail"),
            call("aws", "ssm delete-parameters"),
            call("aws", "rds backtrack-db-cluster"),
            call("aws", "ec2 create-replace-root-volume-task"),
            call("rclone", "dedupe", "newest|oldest|first|largest|smallest", unless="-n"),
            call("gh|glab", "release delete", "--cleanup-tag|--with-tag"),
            call("gh", "repo sync", "--force"),
            call("az", "", _AZURE_DATA, "delete|purge", unless="-h|rule|extension|tag|lock|blob|secret|firewall-rule"),
            call("az", "storage blob|file delete-batch"),
            call("az", "backup protection disable", "--delete-backup-data"),
            call("azcopy", "rm|remove", "--recursive"),
            call("rclone", "purge|delete|cleanup", unless="-n"),
            call("s3cmd|s5cmd|mc|mcli", "rb"),
            call("s3cmd|mc|mcli|b2", "rm|del", "-r|--recursive"),
            call("s5cmd", "rm", "*/[*]"),
            call("swift", "delete"),
            call("b2", "delete-bucket"),
            call("b2", "bucket delete"),
            call("doctl", "databases|db|registry delete|rm"),
            call("doctl|scw|exo|oci", f"* {_HOSTED_DATA} delete|rm|terminate"),
            call("hcloud|openstack|vultr-cli", f"{_HOSTED_DATA} delete|rebuild"),
            call("openstack", "volume snapshot|backup delete"),
            call("linode-cli", "linodes|volumes|images delete|rebuild"),
            call("heroku", "pg:reset|apps:destroy|addons:destroy|pg:backups:delete|pg:backups:restore"),
            call("fly|flyctl", "apps|volumes|volume|vol destroy|delete"),
            call("wrangler", "d1 delete"),
            call("wrangler", "r2|kv bucket|namespace delete"),
            call("firebase", "firestore:delete|database:remove"),
            call("supabase|neonctl|vercel", "project|projects delete|rm|remove"),
            call("railway", "delete"),
            call("railway", "volume delete"),
            call("gh|glab|tea", "repo|repos delete", unless="-h"),
        ],
    ),
)
