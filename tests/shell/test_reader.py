import os
import subprocess

import pytest

from audit.model.command import Glob, is_known
from audit.shell.reader import read
from audit.shell.targets import targets_of
from storage.reads.targets import matches
from tests.support.tools import program

ENV = {"HOME": "/home/ada", "STAGE": "test"}


def last(line, cwd="/work", **options):
    return read(line, str(cwd), ENV, **options).commands[-1]


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ("", r"""a\ b 'c d' "e\"f\g" '' $'h\ti' x"y"'z'"""),
        ("v=' a  b '", '$v "$v" x$v"y" ${v}z'),
        ("", "{a,b}{1..3} {x} {a,{b,c}}d {08..10} {c..a} \\{a,b} {a,b"),
        ("", '~ ~/x "~" a~ of=~/x $STAGE $NONE "$NONE"'),
        ("p=/a/b.tar.gz", "${p##*/} ${p#*/} ${p%.*} ${p%%.*} ${p/a/x} ${p//a/x} ${p^^}"),
        ("e=", '${e:-d} "${e-d}" ${NONE-d} ${STAGE:+y} "${e:+y}" ${n:=5} $n'),
        ("set -- 'a b' c; shift; set -- x \"$@\" 'y z'", '"$@" "$*" $2 "p$@q"'),
        ("a=(1 '2 3'); a+=(4); s=x; s+=y", '"${a[@]}" "${a[1]}" $a $s'),
        ("", '$(echo a b) "$(printf %s-%s 1 2 3)" `basename /a/b.c .c` "$(dirname /a/b)"'),
        ("set -- a 'b c' d; l=(1 2 3); i=1", '"${@:2}" "${*:2}" "${@:1:1}" "${@: -1}" "${l[@]:1}" ${l[$i]} ${l[-1]}'),
        ("s=abcdef; v=1; f() { local v=2; }; f; set -u", "${s:1:2} ${s: -2} ${s:1:-1} $v ${NONE:-d}"),
        ("read -r -d '' t <<< 'a b'", "$t $(printf %s ab | base64) $(printf a | iconv -t UTF-16LE | base64)"),
        ("declare -A m=([web]=/a ['db 1']='b c'); k=web", """${m[web]} "${m['db 1']}" ${m[$k]} ${m["${k}"]}"""),
        ("declare -A m; h=10.0.0.1; m[$h]=a; m[$h]=b", '"${m[@]}" "${!m[@]}" ${m[10.0.0.1]}'),
        ("a=(x y); i=1; a[3]=p; a[i]=q; a[2]=", '"${a[@]}" $a ${a[i]} "${!a[@]}"'),
        ("v=1; (v=2); v=3 true; true | v=4", "$v"),
    ],
)
def test_words_expand_as_in_bash(setup, words):
    line = f"{setup}\nprintf '%s\\0' {words}"  # harmless, so bash may run it
    printed = subprocess.run([program("bash"), "-c", line], env=ENV | {"PATH": os.defpath}, capture_output=True).stdout
    assert list(last(line).words[2:]) == printed.decode().split("\0")[:-1]


@pytest.mark.parametrize("setup", ["a[$(pick)]=y", "a[i+1]=y", "i=$(pick); a[i]=y", "a[-1]=y", "a[0]+=y"])
def test_an_element_that_may_have_been_replaced_is_not_known(setup):
    assert not is_known(last(f"a=(x); {setup}; ls ${{a[0]}}").words[1])


def test_a_command_knows_its_way_host_directory_and_redirects():
    command = last("""ssh -p 22 root@pve1 'pct exec 104 -- bash -c "cd /srv; ls a 2>> log"'""")
    assert command.place.way == ("ssh pve1", "pct exec 104", "bash -c")
    assert (command.place.hosts, command.is_local, command.cwd) == (("pve1",), False, "/srv")
    assert str(command) == "ls a 2>> log"
    assert command.place.parent.program == "bash"


def test_only_an_unquoted_glob_is_one():
    plain, glob, mixed = last("ls '*' *.txt '[a]'*").args
    assert not isinstance(plain, Glob)
    assert (glob.pattern, mixed.pattern) == ("*.txt", "[[]a]*")


def test_what_cannot_be_known_stays_unknown_in_every_layer():
    assert list(map(is_known, last("""ssh h "sh -c 'ls $(whoami) \\$THERE here'" """).args)) == [False, False, True]


def test_a_for_loop_goes_over_the_names_that_a_glob_matches():
    reading = read('for f in *.a; do mv "$f" "${f%.a}.b"; done', "/", ENV, match=lambda *_: ["x.a", "y z.a"])
    assert [command.args for command in reading.commands] == [("x.a", "x.b"), ("y z.a", "y z.b")]


def test_a_script_on_disk_is_read_with_its_arguments(tmp_path):
    (tmp_path / "go.sh").write_bytes(b'\xef\xbb\xbf#!/bin/sh\r\ncd "$(dirname "$0")/sub"\r\nls "$1"\r\n')
    command = last("./go.sh x", tmp_path)
    assert (command.words, command.cwd) == (("ls", "x"), f"{tmp_path}/sub")
    assert (command.place.script, command.place.script_is_new) == (f"{tmp_path}/go.sh", False)


def test_a_script_with_many_branches_is_not_read_for_each(tmp_path):
    branches = "".join(f"{n}) d={n};; " for n in range(3000))
    (tmp_path / "go.sh").write_text(f"case $1 in {branches} esac; ls $d")
    reading = read("sh go.sh", str(tmp_path), ENV)
    assert 2 < len(reading.commands) < 10
    assert not reading.gaps


def test_a_shell_script_is_found_through_path(tmp_path):
    (tmp_path / "go.sh").write_text("ls $1\n")
    assert last(f"PATH=/nowhere:{tmp_path}; go.sh x").words == ("ls", "x")
    assert last("go.sh x", tmp_path).words == ("go.sh", "x")


def test_a_pipe_a_binary_and_another_language_are_no_scripts(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "binary").write_bytes(b"\x7fELF\0\nls\n")
    (tmp_path / "tool").write_text("#!/usr/bin/env python3\nls\n")
    reading = read("sh pipe; ./binary; ./tool", str(tmp_path), ENV)
    assert [command.program for command in reading.commands] == ["sh", "binary", "tool"]


def test_what_parses_is_kept_beside_what_does_not():
    reading = read("a; b\nc 'd", "/", ENV)
    assert [command.program for command in reading.commands] == ["a", "b"]
    assert [(gap.cause, gap.text) for gap in reading.gaps] == [("syntax", "c 'd")]


@pytest.mark.parametrize(
    "line",
    [
        "echo " + "x" * 1_000_000,
        "sudo " * 33 + "ls",
        "echo " + "$(" * 33 + "ls" + ")" * 33,
        "(" * 5000,
        "echo " + "$((" * 5000,
        "echo " + "{a,b}" * 60,
        "x=a; " + "x=$x$x; " * 60,
        "echo a > f; " + "cat f f >> f; " * 60,
        "".join(f"f{n}() {{ f{n + 1}; f{n + 1}; }}; " for n in range(30)) + "f0",
    ],
    ids=lambda line: line[:12],
)
def test_a_limit_is_reported(line):
    assert [gap.cause for gap in read(line, "/", ENV).gaps] == ["limit"]


def test_the_last_layer_within_the_limit_is_read():
    assert last("sudo " * 32 + "ls").program == last("echo " + "$(" * 32 + "ls" + ")" * 32 + "; ls").program == "ls"


@pytest.mark.parametrize(
    ("line", "reaches"),
    [
        ("ssh root@PVE1 uptime", True),
        ("ssh pve1.example.org", True),
        ("ssh ssh://root@pve1:2222 true", True),
        ("ssh -J pve1 web true", True),
        ("ssh jump 'ssh pve1 true'", True),
        ("for h in pve1 pve2; do rsync -e ssh a $h:/b; done", True),
        ("scp root@pve1:/etc/hosts .", True),
        ("ssh pve10 echo pve1", False),
        ("ssh -l pve1 web", False),
        ("echo ssh pve1", False),
    ],
)
def test_which_commands_reach_a_host(line, reaches):
    assert matches(targets_of(read(line, "/", {})), "pve1") is reaches


def removals(line, cwd):
    commands = read(line, str(cwd), ENV, infers=True).commands
    return [command.path(command.words[-1]) for command in commands if command.program == "rm"]


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("if t; then d=a; else d=b; fi; rm $d", "a b"),
        ("case $1 in x) d=a;; y) d=b;; z) d=c;; *) exit 1;; esac; rm $d", "a b c"),
        ("if t; then cd a; else cd b; fi; rm x", "a/x b/x"),
        ("if t; then d=a; else e=b; fi; rm $d", "a"),
        ("if t; then d=a; else d=b; fi; rm x", "x"),
        ("cd gone; rm x", "gone/x x"),
        ("cd gone && ls; rm x", "gone/x x"),
        ("cd gone || echo oops; rm x", "gone/x x"),
        ("sudo sh -c 'cd gone; rm x'", "gone/x x"),
        ("f() { pushd gone && make; }; f; rm x", "gone/x x"),
        ("cd gone || cd {0}/a; rm x", "a/x"),
        ("cd a; rm x", "a/x"),
        ("cd gone && rm x", "gone/x"),
        ("cd gone && { ls; rm x; }", "gone/x"),
        ("cd gone || exit 1; rm x", "gone/x"),
        ("set -eu; cd gone; rm x", "gone/x"),
        ("if cd gone; then ls; rm x; fi", "gone/x"),
        ("git clone u gone; cd gone; rm x", "gone/x"),
        ("cd gon*; rm x", "gon*/x"),
    ],
)
def test_each_course_of_a_line_is_read(tmp_path, line, names):
    for name in "ab":
        (tmp_path / name).mkdir()
    assert sorted(removals(line.replace("{0}", str(tmp_path)), tmp_path)) == [
        f"{tmp_path}/{name}" for name in names.split()
    ]
