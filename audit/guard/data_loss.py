"""The group `data-loss`: what is often meant, and costly where it is not."""

from audit.guard import (
    administration,
    backups,
    clouds,
    databases,
    hypervisors,
    plain_words,
    removal,
    running_system,
    services,
    unsaved_data,
    web_apis,
)
from audit.guard.rule import Rule, call
from audit.model.command import EVERY_ONE
from audit.shell import sql
from audit.shell.valued_options import ENGINES

LAUNCHERS = "php|php[0-9]*|python|python[0-9]*|node|ruby|yarn|pnpm|bun"  # whose first operand names the real program

_MAIN_BRANCHES = "|".join(
    f"{prefix}{name}"
    for prefix in ("", "refs/heads/")
    for name in "main master trunk develop development prod production stable release".split()
)
_BACK_ON_A_MAIN_BRANCH = "|".join(f"*[~^]*:{name}" for name in _MAIN_BRANCHES.split("|"))

RULES = (
    Rule("remove-data", "removes a folder of data", [call(removal.REMOVERS)], removal.data_folders),
    Rule(
        "force-push",
        "overwrites history on a remote",
        [
            call("git", "push", "-f|--force|--mi*|+?*", unless="-n"),
            call("git", "push", "--force-with-lease*", _BACK_ON_A_MAIN_BRANCH, unless="-n"),
        ],
    ),
    Rule(
        "branch-delete",
        "deletes a main branch on a remote",
        [
            call("git", "push", "-d|--de*", _MAIN_BRANCHES, unless="-n"),
            call("git", "push", "|".join(f":{name}" for name in _MAIN_BRANCHES.split("|")), unless="-n"),
            call("git", "push", "--prune", "--all|*refs/heads/[*]*", unless="-n"),
        ],
    ),
    Rule(
        "branch-delete",
        "deletes a main branch on a remote",
        [
            call("git", "update-ref|branch", "-d|-D|--delete", _MAIN_BRANCHES),
            call("git", f"update-ref {_MAIN_BRANCHES} *[~^]*"),
        ],
        unsaved_data.on_another_machine,
    ),
    Rule(
        "history-rewrite",
        "rewrites a repository's history, or erases the way back",
        [
            call("git", "filter-repo|filter-branch", unless="--analyze|-h"),
            call("git-filter-repo|bfg", unless="--analyze|-h"),
            call("java", "", "bfg*.jar|*/bfg*.jar"),
            call("git", "lfs migrate import|export", unless="--no-rewrite"),
            call("hg", "strip", "--no-backup"),
            call("git", "reflog expire", "--expire*=now|--expire*=all", unless="-n"),
        ],
    ),
    Rule(
        "all-containers",
        "removes all containers",
        [
            call(f"{ENGINES}|crictl", "rm", f"{EVERY_ONE}|-a|--all"),
            call(ENGINES, "container rm|remove", f"{EVERY_ONE}|-a|--all"),
            call("podman", "pod rm", "-a|--all"),
            call("docker", "service|stack rm", EVERY_ONE),
            call("docker", "swarm leave", "-f|--force"),
        ],
    ),
    Rule(
        "docker-volumes",
        "removes Docker volumes with their data",
        [
            call(ENGINES, "volume rm|remove|prune"),
            call(ENGINES, "system prune", "--volumes|--volumes=true", unless="--volumes=false"),
            call(ENGINES, "compose down", "-v|--volumes"),
            call("docker-compose|podman-compose", "down", "-v|--volumes"),
            call(ENGINES, "compose rm", "-v|--volumes"),
            call("podman", "system|machine reset"),
            call("ddev|lando", "delete|destroy"),
        ],
    ),
    Rule("sql-drop", "drops or empties tables or a database", [call(sql.CLIENTS)], databases.dropping),
    Rule(
        "sql-drop",
        "deletes every key of a database",
        [call("redis-cli|valkey-cli", "del|DEL|unlink|UNLINK", EVERY_ONE)],
    ),
    Rule("sql-every-row", "deletes or changes every row of a table", [call(sql.CLIENTS)], databases.every_row),
    Rule(
        "sql-drop",
        "drops or empties tables or a database",
        [
            call("mongoimport|mysqlimport|myloader", "", "--drop|--delete|--overwrite-tables"),
            call("redis-cli|valkey-cli", "cluster|CLUSTER reset|RESET"),
            call("redis-cli|valkey-cli", "replicaof|REPLICAOF|slaveof|SLAVEOF", unless="no|NO"),
            call("redis-cli|valkey-cli", "FT.DROPINDEX|ft.dropindex", "DD|dd"),
            call("pg_rewind", unless="-n"),
            call("dropdb|pg_dropcluster|pg_resetwal|pg_resetxlog"),
            call("pg_restore", "", "-c|--clean", "-d|--dbname", unless="-l|--list"),
            call("mongorestore", "", "--drop", unless="--dryRun"),
            call("drush", "sql-drop|sql:drop|site-install|site:install|si"),
            call("wp", "site empty"),
            call("db2", "drop|DROP"),
            call("redis-cli|valkey-cli", "", "--cluster", "call", "[Ff][Ll][Uu][Ss][Hh][AaDd]*"),
            call("turso", "db destroy"),
            call("pscale", "database delete"),
            call("mysqladmin|mariadb-admin", "drop"),
            call("redis-cli|valkey-cli|keydb-cli", "[Ff][Ll][Uu][Ss][Hh][AaDd]*"),
            call("wp", "db query", "DROP*|drop*|TRUNCATE*|truncate*"),
        ],
    ),
    Rule(
        "orm-reset",
        "resets an application's database",
        [
            call("prisma", "migrate reset"),
            call("prisma", "db push", "--force-reset|--accept-data-loss"),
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
                "db:drop|db:drop:*|db:reset|db:purge|db:migrate:reset|db:schema:load|db:truncate_all|db:seed:replant",
                unless="-T|-D",
            ),
            call(f"typeorm*|{LAUNCHERS}", "", "schema:drop"),
            call("manage.py|django-admin", "flush|reset_db"),
            call(LAUNCHERS, "*manage.py|django flush|reset_db"),
            call(f"alembic|flask|{LAUNCHERS}", "", "downgrade base", unless="--sql"),
            call("mix", "ecto.drop|ecto.reset"),
            call("drizzle-kit", "push", "--force"),
            call("flyway", "clean"),
            call("goose|diesel|sqlx", "", "reset"),
            call("migrate", "down", "-all"),
            call("atlas", "schema clean"),
            call("dotnet", "ef database update 0"),
            call("rails|rake", "db:migrate", "VERSION=0"),
            call("liquibase", "drop-all|dropAll"),
            call("dbmate|migrate", "drop"),
            call("knex", "migrate:rollback", "--all"),
            call(f"sequelize*|{LAUNCHERS}", "", "db:migrate:undo:all"),
            call(LAUNCHERS, "*manage.py migrate * zero", unless="--fake|--plan"),
            call(f"console|symfony|{LAUNCHERS}", "", "doctrine:fixtures:load", unless="--append"),
            call("dotnet", "ef database drop"),
            call("supabase|wp", "db reset|drop|clean"),
        ],
    ),
    *administration.RULES,
    *backups.RULES,
    *clouds.RULES,
    *unsaved_data.RULES,
    *hypervisors.RULES,
    plain_words.RULE,
    *running_system.RULES,
    *services.RULES,
    *web_apis.RULES,
)
