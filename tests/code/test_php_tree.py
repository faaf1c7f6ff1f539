from hypothesis import given
from hypothesis import strategies as st

from audit.code.php.tree import Tree
from tests.support.code import php_class

STATEMENTS = ["new Größe();", "$a = <<<X\n $b\n X;", "?><p><?php", "// use A;\n", "echo '};';", "if ($a) {", "}", "\n"]
FILES = st.lists(st.sampled_from(STATEMENTS), max_size=6).map(lambda body: php_class("src/A.php", " ".join(body)))


def shape(node):
    return node.type, node.byte_range, [shape(child) for child in node.children]


@given(FILES, FILES)
def test_reusing_a_tree_changes_neither_it_nor_the_new_one(old, new):
    earlier = Tree(old)
    assert shape(Tree(new, earlier).root) == shape(Tree(new).root)
    assert shape(earlier.root) == shape(Tree(old).root)


def test_a_tree_that_is_too_deep_is_not_searched_and_a_wide_one_is():
    assert Tree("<?php $a" + " . $b" * 70_000 + ";").nodes("variable_name") == []
    assert len(Tree("<?php " + "$b;" * 20_000).nodes("variable_name")) == 20_000
