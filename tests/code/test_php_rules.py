import pytest

from tests.support.code import HEAD, MAILER, REPOSITORY, php_class

CART = "src/Domain/Cart.php"


@pytest.mark.parametrize(
    ("path", "body", "uses", "rules"),
    [
        ("Domain/Cart", "", [MAILER], ["H2"]),
        ("Domain/Sales/Cart", f"fn (\\{MAILER} $m) => 1;", [], ["H2"]),
        ("Domain/Cart", "Infrastructure\\Mailer::class;", ["App\\Infrastructure"], ["H2", "H2"]),
        ("Domain/Cart", f"$a = '{MAILER}'; // new PDO", [], []),
        ("Infrastructure/Domain/Cart", "", [MAILER], []),
        ("Domains/Cart", "", [MAILER], []),
        ("Service/Report", "new \\pdo(''); new \\mysqli(); \\PDO::connect('');", [], ["H3"] * 3),
        ("Service/Report", "new Db('');", ["PDO as Db"], ["H3"]),
        ("Service/Report", "new PDO(); \\PDO::FETCH_ASSOC;", ["App\\Domain\\Order as PDO"], []),
        ("Service/Report", "DatabaseFactory::create();", ["App\\DatabaseFactory"], ["php-class?", "H3"]),
        ("Service/DbFactory", "new class { function a() { new \\PDO(''); } };", [], []),
        ("Controller/Carts", "new OrderRepository();", [REPOSITORY], ["H4"]),
        ("Http/Controllers/Carts", "new Post();", [f"{MAILER} as Post"], ["H5"]),
        ("Controller/Carts", "fn (Mailer $m) => new \\App\\Domain\\Order();", [MAILER], []),
        ("Service/Carts", "new OrderRepository();", [REPOSITORY], []),
    ],
)
def test_layers(shop, path, body, uses, rules):
    assert shop.rules(f"src/{path}.php", php_class(f"src/{path}.php", body, uses)) == rules


def test_layers_and_rules_follow_the_configuration(shop):
    shop.config = "[php]\ncontroller = ['Web\\Action']\n[rules]\ndisable = ['H4']"
    path = "src/Web/Action/Buy.php"
    assert shop.rules(path, php_class(path, "new OrderRepository();", [REPOSITORY])) == ["H5"]


@pytest.mark.parametrize(
    ("text", "is_missing"),
    [
        ("<?php echo 1;", True),
        ("<?php declare(strict_types=0);", True),
        ("<?php // declare(strict_types=1);", True),
        ("<?php return []; ?>\n\n", True),
        ("\ufeff<?php echo 1;", True),
        ("#!/usr/bin/env php\n<?php echo 1;", True),
        ("<?php class A {} ?><p>", True),
        ("<?php /* c */ DECLARE ( ticks = 1, strict_types = 1 );", False),
        ("<?php $a = 1; ?><p>", False),
        ("<?= $a ?>", False),
        ("", False),
    ],
)
def test_strict_types(shop, text, is_missing):
    assert ("H1" in shop.rules("a.php", text)) == is_missing


@pytest.mark.parametrize(("new", "rules"), [("$a = 2;", []), ("if ($a) {", ["php-syntax"]), ("break;", ["php-syntax"])])
def test_an_old_byte_order_mark_hides_no_new_error(shop, new, rules):
    assert shop.rules(CART, "\ufeff" + php_class(CART, new), "\ufeff" + php_class(CART, "$a = 1;")) == rules


def test_an_old_compile_error_hides_no_new_parse_error(shop):
    assert shop.rules(CART, php_class(CART, "break;\nif ($a) {"), php_class(CART, "break;")) == ["php-syntax"]


@pytest.mark.parametrize("binary", ["php", "not-installed", "false"])
def test_syntax_with_php_and_without(shop, binary):
    shop.config = f"[php]\nbinary = '{binary}'"
    assert [(each.rule, each.line) for each in shop.findings(CART, php_class(CART, "$a = ;"))] == [("php-syntax", 11)]
    assert shop.rules(CART, php_class(CART, f"$a = '{'Grüße' * 40_000}';")) == []


def test_php_finds_what_no_parser_does_and_runs_nothing(shop):
    assert shop.rules("a.php", f"{HEAD}touch('{shop.root}/ran'); break;") == ["php-syntax"]
    assert shop.rules("a.php", f"{HEAD}touch('{shop.root}/ran');") == []
    assert not (shop.root / "ran").exists()


def test_a_byte_order_mark_is_named_where_it_breaks_the_file(shop):
    old = "\ufeff" + php_class(CART, "$a = 1;")
    assert "byte-order mark" in shop.findings(CART, old)[0].text
    assert shop.rules(CART, old.replace("$a = 1", "$a = 2"), old) == []
    assert shop.rules(CART, old.replace("$a = 1", "new \\PDO('')"), old) == ["H3"]
    assert shop.rules(CART, old.replace("$a = 1", "$a = "), old) == ["php-syntax"]


def test_a_php_older_than_the_project_only_warns(shop):
    shop.write("composer.json", {"require": {"php": "^99.1"}})
    assert shop.rules("a.php", HEAD + "break;") == ["php-syntax?"]
    assert shop.rules("a.php", HEAD + "$a = ;") == ["php-syntax"]


def test_a_broken_file_can_be_mended_step_by_step(shop):
    steps = ["$a = ;\n$b = );\nnew Gone();", "$a = 1;\n$b = );\nnew Gone();", "$a = 1;\n$b = 2;\nnew Gone();"]
    first, second, third = (php_class(CART, body) for body in steps)
    assert shop.rules(CART, second, first) == shop.rules(CART, third, second) == []
    assert shop.rules(CART, second.replace("$a = 1;", "$a = ];"), second) == ["php-syntax"]


def test_an_old_fault_does_not_excuse_another_of_its_kind(shop):
    old = php_class(CART, "new \\PDO('old');")
    new = old.replace("new", "new \\PDO('new');\nnew")
    assert [(each.rule, each.line) for each in shop.findings(CART, new, old)] == [("H3", 11)]


def test_skipped_folders_are_those_inside_the_project(shop):
    assert [shop.rules(f"{folder}/a.php", "<?php") for folder in ("tests", "a/vendor", "contests")] == [[], [], ["H1"]]
    shop.root /= "tests/shop"
    assert shop.rules("a.php", "<?php") == ["H1"]
    shop.config = "[php]\n[code]\nskip = ['*.blade.php']"
    assert [shop.rules(name, "<?php") for name in ("tests/a.php", "v/a.blade.php")] == [["H1"], []]


def test_a_bug_in_one_check_stops_no_other(shop, monkeypatch):
    monkeypatch.setattr("audit.code.php.classes.Lookup", None)
    faults = []
    shop.fault = lambda step, _: faults.append(step)
    assert (shop.rules("a.php", "<?php break;"), faults) == (["H1", "php-syntax"], ["audit.code.php.classes"])
