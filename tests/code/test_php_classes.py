import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.code import HEAD, MAILER, php_class

CART = "src/Billing/Cart.php"
GENERATED = "<?php\n$vendorDir = dirname(__DIR__);\n$baseDir = dirname($vendorDir);\n\nreturn array(\n    %s,\n);\n"


def cart(body="", uses=(), **parts):
    return php_class(CART, body, uses, **parts)


@pytest.mark.parametrize(
    "code",
    [
        "new X();",
        "X::make();",
        "X::$count;",
        "X::LIMIT;",
        "X::class;",
        "$a instanceof X;",
        "try {} catch (\\Error | X) {}",
        "fn (?X $x) => 1;",
        "fn (): int|X => 1;",
        "fn ((X&\\Countable)|null $x) => 1;",
        "new class extends X {};",
        "new class implements \\Stringable, X {};",
        "new class { use X; };",
        "new class { private X $x; };",
        "#[X] fn () => 1;",
        "new namespace\\X();",
        "new Domain\\Order();",
        "new \\App\\Domain\\X();",
        "new \\Acme\\X();",
        "try {} catch (\\RuntimExcepton) {}",
    ],
)
def test_a_missing_class_is_denied_wherever_it_is_named(shop, code):
    assert [(each.rule, each.line, each.decision) for each in shop.findings(CART, cart(code))] == [
        ("php-class", 11, "deny")
    ]


@pytest.mark.parametrize(
    ("code", "uses"),
    [
        ("new cart(); new self(); new static(); static::run(); fn (mixed $a): static => PHP_EOL;", []),
        ("new \\runtimeexception(); new \\DOMDocument(); new \\Redis(); \\GdImage::class; new \\Zookeeper();", []),
        ("/* new X */ $a = 'new X'; $a->X(); new $a(); $a::X; X(); X; $a + X;", []),
        ("new post();", [f"{MAILER} as Post"]),
        ("new Order(); new Post();", ["App\\{Domain\\Order, Infrastructure\\Mailer as Post, function f, const C}"]),
        ("new Domain\\Order();", ["App\\Domain"]),
        ("", ["App\\Domain as OnlyInComments", "function Acme\\f, Acme\\g", "const Acme\\{A, B}"]),
        ("new Order(); new Exception();", ["\\App\\Domain\\Order, Exception"]),
        ("if (class_exists('Acme\\\\X')) new \\Acme\\X();", []),
        ("if (\\class_exists(\\X::class)) new \\X();", []),
    ],
)
def test_correct_names_pass(shop, code, uses):
    assert shop.rules(CART, cart(code, uses)) == []


def test_imports_end_with_their_namespace_and_functions_import_no_class(shop):
    text = f"{HEAD}namespace A {{ use App\\Domain\\Order; new Order(); }}\nnamespace B {{ new Order(); }}"
    assert [finding.line for finding in shop.findings("a.php", text)] == [6]
    assert shop.rules(CART, cart("new Order();", ["function App\\Domain\\Order"])) == ["php-class"]


@pytest.mark.parametrize(
    ("code", "uses", "advice"),
    [
        ("new Order();", [], "Add `use App\\Domain\\Order;`."),
        ("new RuntimeException();", [], "Add `use RuntimeException;`."),
        ("new \\App\\Order();", [], "Did you mean `\\App\\Domain\\Order`?"),
        ("new Order();", ["App\\Order"], "Did you mean `App\\Domain\\Order`?"),
    ],
)
def test_the_fix_is_spelled_out(shop, code, uses, advice):
    [finding] = shop.findings(CART, cart(code, uses))
    assert finding.text.endswith(advice)


def test_what_may_come_later_only_warns(shop):
    assert shop.rules(CART, cart("new Next(); Next::go();", ["App\\Domain\\Next"])) == ["php-class?"]
    assert shop.rules(CART, cart("$a instanceof \\Optional\\Thing;")) == ["php-class?"]


def test_a_wrong_name_below_an_existing_import_or_without_its_first_part_is_denied(shop):
    assert shop.rules(CART, cart("new Domain\\Next();", ["App\\Domain"])) == ["php-class"]
    assert shop.rules(CART, cart("new Later\\Next();", ["App\\Later"])) == ["php-class?"]
    assert shop.rules(CART, cart("$a instanceof \\Domain\\Order;")) == ["php-class"]


def test_a_class_of_another_version_of_a_package_may_be_tested_for(shop):
    shop.write("vendor/composer/autoload_psr4.php", GENERATED % "'Db\\\\' => array($vendorDir . '/db')")
    shop.write("vendor/db/Platforms/Mysql.php", "")
    assert shop.rules(CART, cart("$a instanceof Platforms\\Old;", ["Db\\Platforms"])) == ["php-class?"]
    assert shop.rules(CART, cart("new Platforms\\Old();", ["Db\\Platforms"])) == ["php-class"]


def test_a_wrong_name_is_new_unless_the_old_text_had_it_wrong_too(shop):
    wrong = cart("new Order();")
    olds = [cart(), cart("new Order();", ["App\\Domain\\Order"]), cart("$a = new Order(1);")]
    assert [shop.rules(CART, wrong, old) for old in olds] == [["php-class"], ["php-class"], []]


def test_a_class_counts_as_soon_as_it_is_written(shop):
    shop.write("composer.json", {"autoload": {"classmap": ["lib/"]}})
    shop.write("lib/all.inc", "<?php class First {}")
    assert shop.rules("a.php", HEAD + "new First(); new Second();") == ["php-class"]
    shop.write("lib/all.inc", "<?php class First {} final class Second {}")
    shop.write("lib/new/more.php", "<?php\nnamespace Deep;\nenum Third {}")
    assert shop.rules("a.php", HEAD + "new First(); new Second(); Deep\\Third::cases();") == []


def test_every_kind_of_autoload_map(shop):
    autoload = {"psr-4": {"App\\": ["none/", "src"]}, "psr-0": {"Old_": "old/"}, "files": ["helpers.php"]}
    manifest = {"autoload": autoload, "autoload-dev": {"psr-4": {"Dev\\": "dev"}}, "config": {"vendor-dir": "deps"}}
    shop.write("composer.json", manifest | {"require": {"psr/log": "*", "ext-vips": "*"}, "require-dev": []})
    shop.write("helpers.php", "<?php class Helper {} class_alias(Helper::class, 'Aide');")
    shop.write("deps/log/Logger.php", "<?php namespace Psr\\Log; interface Logger {}")
    shop.write(
        "deps/composer/autoload_psr4.php", GENERATED % "'Psr\\\\Log\\\\' => array($baseDir . '/x', $vendorDir . '/log')"
    )
    shop.write("deps/composer/autoload_classmap.php", GENERATED % "'TCPDF' => $vendorDir . '/pdf.php'")
    for name in ("old/Old/Thing.php", "dev/Tool.php", "deps/pdf.php"):
        shop.write(name, "")
    names = ["Old_Thing", "Dev\\Tool", "Helper", "Aide", "Psr\\Log\\Logger", "TCPDF", "App\\Domain\\Order", "VipsImage"]
    assert shop.rules(CART, cart("".join(f"new \\{name}();" for name in names))) == []
    assert "use Psr\\Log\\Logger;" in shop.findings(CART, cart("new Logger();"))[0].text


def test_before_composer_install_only_the_projects_own_names_are_judged(shop):
    shop.write("composer.json", {"autoload": {"psr-4": {"App\\": "src/"}}, "require": {"psr/log": "*"}})
    assert shop.rules(CART, cart("new \\Psr\\Log\\NullLogger();", ["Psr\\Log\\LogLevel"])) == []
    assert shop.rules(CART, cart("new NullLogger();")) == ["php-class"]


def test_included_and_configured_classes_exist(shop):
    shop.config = "[php]\nknown_classes = ['WP_*']"
    shop.write("lib/db.php", "<?php class Database {}")
    assert (
        shop.rules("bin/a.php", f"{HEAD}require_once __DIR__ . '/../lib/db.php'; new Database(); new WP_Query();") == []
    )


@pytest.mark.parametrize("manifest", ["{", "[]", "", '{"autoload": {"psr-4": 7}}', "[" * 100_000], ids=range(5))
def test_a_broken_composer_json_blocks_nothing_and_is_named(shop, manifest):
    shop.write("composer.json", manifest)
    [finding] = shop.findings(CART, cart("new \\App\\Domain\\Order();"))
    assert (finding.decision, "composer.json" in finding.text) == ("warn", True)


def test_without_composer_only_a_built_in_name_is_remarked_on(shop):
    (shop.root / "composer.json").unlink()
    assert shop.rules(CART, cart("new Anything(); new \\Any\\Thing(); new Exception();")) == ["php-class?"]


PIECES = (
    "<?php |?>|namespace |use |function |class |new |A|\\|B|::|class|{|}|(|)|[|]|;|,|'/a'|'|\"|$a|->|get(|group(|"
    "as |echo |<a href=|declare(|strict_types=1|#[|instanceof |\n|\ud83d|\0|=>|header(|require |__construct(|."
)


def test_no_text_makes_a_check_fail(shop):
    shop.config = "[php]\nbinary = 'none'\nservices = 'routes/web.php'"
    shop.write("routes/web.php", "")

    @settings(max_examples=400)
    @given(st.lists(st.sampled_from(PIECES.split("|")), max_size=25).map("".join))
    def check(text):
        for stage in ("before", "after"):
            assert shop.findings("routes/web.php", f"<?php {text}", f"<?php {text}", stage) == []

    check()
