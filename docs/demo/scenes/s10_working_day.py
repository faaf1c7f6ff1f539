import time

TITLE = "Every prompt and call is recorded"

NGINX_LOG = "connect() to unix:/run/php/php8.1-fpm.sock failed (2: No such file or directory)"
SITE = "server {\n    location ~ \\.php$ {\n        fastcgi_pass unix:/run/php/php%s-fpm.sock;\n    }\n}\n"


def shell(stage, command, output="", ms=40, **fields):
    stage.call("Bash", {"command": command}, {"stdout": output}, ms=ms, effect=lambda: time.sleep(ms / 1000), **fields)


def play(stage):
    stage.show("install", "--no-import")
    site = stage.write("deploy/shop.conf", SITE % "8.1")

    stage.hook("SessionStart", source="startup")
    stage.prompt("The shop answers with 502 since last night's upgrade. Find out why.")
    shell(stage, "ssh web1 'systemctl status nginx php8.2-fpm'", "active (running)", ms=310)
    shell(stage, "ssh web1 'tail -n 20 /var/log/nginx/error.log'", NGINX_LOG, ms=270)
    stage.call("Grep", {"pattern": "fastcgi_pass"}, {"filenames": [str(site)]}, ms=12)
    stage.call("Read", {"file_path": str(site)}, {"content": site.read_text()}, ms=3)
    stage.stop("nginx still points at the socket of PHP 8.1, which the upgrade removed.")

    stage.prompt("Fix it, and check that orders come in again.")
    stage.write_by_tool("deploy/shop.conf", SITE % "8.2")
    shell(stage, "scp deploy/shop.conf web1:/etc/nginx/sites-enabled/", error="Exit code 1\nPermission denied", ms=190)
    shell(stage, "make deploy", "nginx: configuration file test is successful", ms=820)
    shell(stage, "ssh db1 mysql -ushop -pK7wq2Lx9 shop -e \"'SELECT MAX(created) FROM orders'\"", "09:41:07", ms=240)
    stage.stop("The shop is back, and the first order came in at 09:41.")
    stage.hook("SessionEnd", reason="other")

    stage.narrate("The assistant mended a web shop. The database password never reached the journal.")
    stage.show("log")
    stage.show("show", 8)
    stage.show("report", "--by", "tool")
