from tests.support.browser import serving


def test_a_remote_file_has_its_page(host, machine):
    host.serve(machine)
    machine.prompt("Keep less")
    change = {"command": "ssh web1 'sed -i s/30/7/ app.conf'"}
    machine.call("Bash", change, effect=lambda: host.write("app.conf", "keep=7\n"))
    (name,) = {row["file_path"] for row in machine.sql("SELECT file_path FROM file_versions")}
    assert name.startswith("web1:/")
    with serving(machine) as site:
        assert f'href="/files/{name}"' in site.text("/files")
        for path in (f"/files/{name}", "/sessions/s1"):
            assert "+keep=<mark>7</mark>" in site.text(path)
        assert (
            f"<code>{name}</code>"
            in site.text("/calls/1").partition("What undo would do")[2].partition("audit undo")[0]
        )
