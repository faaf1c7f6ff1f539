"""Any sequence of edits, undone, gives back the exact tree."""

import re
import tempfile
from contextlib import closing, suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.desk import Desk

START = """mkdir -p d/e; for f in a b d/a d/e/b; do echo $f > $f; done; ln -s d/a link
    git init -q; git add a d/a; git commit -qm one; echo work >> a"""
NAMES = st.sampled_from(["a", "b", "d", "e", "d/a", "d/e", "d/e/b", "e/a", "link", "x y", "-ä"])
SHELL_EDITS = """echo {2} > {0}|echo {2} >> {0}|sed -i s/^/{2}/ {0}|truncate -s {2} {0}|chmod 7{2}0 {0}
rm -r {0}|rm -f d/*|mkdir -p {0}|mv {0} {1}|cp -r {0} {1}|ln -sfn b {0}|mv d/* {0}|echo {2} > {0}; false
git checkout -- .|git reset --hard|git clean -fd"""
EDITS = st.tuples(
    st.sampled_from(["Write", "Write", "refused", *re.split("[|\n]", SHELL_EDITS)]), NAMES, NAMES, st.integers(0, 7)
)


def edit(desk, session, how, name, other, number):
    given = {"file_path": str(desk.project / name)}

    def write():
        with suppress(OSError):
            desk.write(name, str(number))

    if how == "Write":
        desk.call("Write", given, effect=write, session=session)
    elif how == "refused":
        desk.before("Write", given, id := desk.new_id(), session=session)
        desk.hook("PermissionDenied", tool_name="Write", tool_input=given, tool_use_id=id, session=session)
    else:
        desk.shell(how.format(f"'./{name}'", f"'./{other}'", number), check=False, session=session)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(["s1", "s2"]), st.lists(EDITS, min_size=1, max_size=5)), max_size=3))
def test_each_undo_gives_the_tree_before_a_prompt_and_can_itself_be_undone(prompts):
    with tempfile.TemporaryDirectory() as root, closing(Desk(root)) as desk:
        desk.run(START)
        trees, undos = [desk.tree()], []
        for session, edits in prompts:
            desk.prompt("edit", session=session)
            for each in edits:
                edit(desk, session, *each)
            if desk.tree() != trees[-1]:
                trees.append(desk.tree())
        for tree in reversed(trees[:-1]):
            undos += re.findall(r"undo-\w+", desk.audit("undo", "--yes").stderr)
            assert desk.tree() == tree
        for id, tree in zip(reversed(undos), trees[1:], strict=True):
            desk.audit("undo", "--call", id, "--yes")
            assert desk.tree() == tree
