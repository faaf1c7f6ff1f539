"""Each command really runs, in a scratch project, and one undo must give back the exact tree."""

import pytest

from audit.files.unknown import unknown_in
from audit.shell.reader import read
from tests.support.tools import program

PATCH = """--- a/src/deep/c.txt
+++ b/src/deep/c.txt
@@ -1 +1 @@
-alpha src/deep/c.txt
+omega
--- /dev/null
+++ b/made/new.txt
@@ -0,0 +1 @@
+new
"""
COMMANDS = [
    *r"""
echo new > a.txt; echo more >> b.txt; ls nothing 2> err.log &> all.log || :
echo new > link
{ echo a; echo b; } > a.txt
echo new | tee -a a.txt fresh.txt > /dev/null
sed -i 's/alpha/omega/' *.txt
sed -i.bak -e 's/alpha/omega/' a.txt
sed -i s/alpha/omega/ link
sed -Ei --follow-symlinks s/alpha/omega/ link
perl -pi -e 's/alpha/omega/' a.txt
perl -0777 -i.old -pe 's/alpha/omega/' [ab].txt
truncate -s 0 a.txt; dd if=a.txt of=b.txt
cp b.txt link
cp a.txt b.txt src
cp -t src/deep *.txt
cp -r src copy
cp -r src/. lib
cp -r src/deep lib/
cp -b a.txt b.txt
rm -r lib && cp -r src lib
mv a.txt src/
mv src new
mv src/ lib/
mv src new && mv new newer
mkdir -p x/y && mv a.txt src x/y
mv a.txt t; mv b.txt a.txt; mv t b.txt
rm link
rm -r src
rm -r src; echo file > src
rm a.txt; mkdir a.txt; echo x > a.txt/x
rm -r src; ln -s lib src
cd src && rm -f *.sh deep/*
rm {a,b}.txt; rmdir src/empty
ln -sf b.txt link; ln -s ../a.txt src
install -D -m 700 a.txt bin/tool
chmod -R go-rwx src; touch new a.txt
sort -r -o a.txt a.txt b.txt; gzip b.txt
for f in *.txt; do mv "$f" "${f%.txt}.md"; done
for f in $(find src -name '*.txt'); do cp "$f" "$f.bak"; done
find . -name '*.txt' -exec sed -i s/a/o/ {} +
find src lib -type f -exec sed -i s/a/o/ {} \;
find . -name c.txt -exec sh -c 'echo x > "$1"' _ {} \;
find . -name deep -prune -exec rm -r {} +
find . \( -name '*.sh' -o -empty \) -delete
find . -name '*.txt' -print0 | xargs -0 rm
find src -name '*.txt' | while read f; do echo x >> "$f"; done
grep -rl deep . | xargs sed -i s/alpha/omega/
rm $(grep -rl deep src)
ls *.txt | xargs sed -i s/alpha/omega/
ls *.txt | xargs rm
for f in $(ls *.txt); do echo x > $f; done
find . -name '*.txt' | grep deep | xargs rm
find src -name '*.txt' -printf '%p\n' | xargs rm
rm [[:lower:]].txt
cd nothing; rm a.txt
cp --parents src/deep/c.txt lib
sed -i'old_*' s/alpha/omega/ a.txt
diff -u a.txt b.txt | patch -f
perl -e 'rename "a.txt", "z.txt"'
perl -e 'use File::Path "rmtree"; rmtree("src")'
perl -e 'use File::Spec; unlink File::Spec->catfile("src", "deep", "c.txt")'
cd "$(pwd | rev | rev)/src" && echo x > run.sh
echo x > n.txt; gzip n.txt; gzip -r src
echo x > c.txt; mv *.txt src/deep/
mv a.txt n.md; mv *.md lib
cp -r src built && cp -r built/. lib
mkdir deep; echo x > deep/c.txt; cp -r deep lib/
shopt -s dotglob; mv src/* lib/deep
find . -name c.txt -execdir mv {} d.txt \;
find . -name '*.txt' -exec sh -c 'cp "$1" "${1%.txt}.md"' _ {} \;
cat ../list | xargs truncate -s 0
xargs truncate -s 0 < ../list
perl -e 'my $in = "src/deep"; open(F, ">", "$in/c.txt")'
perl -e 'chdir "src"; open(F, ">", "run.sh")'
perl -e 'unlink glob "src/*/*.txt"'
D=src/deep; env bash -c "echo x > $D/c.txt"
""".strip().split("\n"),
    "cat > a.txt <<'END'\nnew\nEND",
    f"patch -p1 <<'END'\n{PATCH}END",
    f"cat > p.diff <<'END'\n{PATCH}END\ngit apply p.diff",
    "patch -b -p1 < ../p.diff",
    "cat ../p.diff | git apply",
    "perl - <<'END'\n# it's new\nmkdir 'made'; open(F, '>', $_) for 'made/n', \"src/run.sh\"; unlink 'b.txt'\nEND",
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[:40])
def test_undo_gives_back_the_exact_tree(project, command):
    for name in ("git", "patch", "perl"):
        program(name)
    (project.user_home / "p.diff").write_text(PATCH)
    (project.user_home / "list").write_text("a.txt\nsrc/run.sh\n")
    project.write("src/.hidden", "")
    before = project.tree()
    project.shell(command)
    assert project.tree() != before
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_finding_the_files_runs_nothing_that_writes(project):
    before = project.tree()
    project.bash("find . -name a.txt -delete -exec touch ran {} + ; find . -fprint list -delete")
    assert project.tree() == before


def test_files_on_other_machines_are_not_taken_for_local_ones(project):
    project.bash(f"ssh web1 'echo x > {project.project}/a.txt'")
    assert project.sql("SELECT * FROM file_changes") == []


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("ls | grep x > list; sudo sed -i s/a/b/ x; git status; git checkout -- .", []),
        ("git reset; git stash list; git restore --staged x; git clean -n; git checkout .", []),
        ("cd src && timeout 9 black . | tail", ["black"]),
        ("git checkout main; git pull; git stash pop; make", ["git", "git", "make"]),
        ("""awk '$1 > 2' x; awk '{print > "y"}' x; sed -n 1,5p x; sed -n '/a/w y' x""", ["awk", "sed"]),
        ('rm "$(cat list)"', ["rm"]),
        ("ssh web1 'uptime; rm x'", ["rm"]),
        ("python3 -c 'print(1)'", ["python3"]),
    ],
)
def test_which_commands_have_unknown_effects(line, unknown):
    assert [command.program for command in unknown_in(read(line, "/nowhere", {}))] == unknown


def test_a_glob_that_no_name_can_match_is_no_fault(desk):
    assert desk.bash("rm src\ud83dx/*").decision == "pass"
    assert not desk.home.error_log.exists()


def test_a_line_keeps_its_dialect_when_it_is_read_again(project):
    project.configure("[backup]\nmirror_mb = 0")
    project.write("back\\slash", "kept")
    project.before("PowerShell", {"command": "echo for *; rm back\\slash"}, "one")
    assert project.versions("back\\slash") == [b"kept"]
