"""php-route and php-services."""

import pytest

from tests.support.code import HEAD, MAILER, php_class

ROUTES = r"""use App\Controller\Orders;
$router->get('/', fn () => 1);
$router->get('/orders/{id:\d+}', [Orders::class, 'run']);
$router->post('/users/:name/posts/{page?}', $h);
$router->addRoute('GET', '/news[/{year}[/{month}]]', $h);
$router->get('/files/{path:.+}', $h);
$app->group('/admin', function ($group) { $group->get('', $h); $group->map(['GET'], '/users/', $h); });
Route::middleware('a')->prefix('shop')->group(fn () => Route::get('cart', $h));
Route::group(['prefix' => 'v1'], fn () => Route::resource('photos', Orders::class));
Route::get('/docs/{page}', $h)->where('page', '.*');
$router->get('/legal/' . $page, $h);
$container->get('db');
"""


@pytest.fixture
def site(shop):
    shop.write("routes/web.php", HEAD + ROUTES)
    shop.write("public/my style.css", "")
    return shop


@pytest.mark.parametrize(
    ("is_dead", "links"),
    [
        (False, "/ /orders/7/ /orders/7?a=1#b /users/ann/posts /users/ann/posts/2 /news /news/2027/1 /files/a/b"),
        (False, "/admin /admin/users /shop/cart /v1/photos /v1/photos/1/edit /docs/a/b /legal/terms /my%20style.css"),
        (False, "//cdn.example.org/a https://example.org/a #top mailto:a@b relative /a/<?=$id?> /a/{{$id}}"),
        (True, "/orders /orders/abc /orders/7/x /users/ann /news/1/2/3 /cart /db /gone?id=<?=$id?> /public"),
    ],
)
def test_links(site, is_dead, links):
    found = {link: bool(site.after("views/a.php", f'<a href="{link}">')) for link in links.split()}
    assert found == dict.fromkeys(found, is_dead)


@pytest.mark.parametrize(
    ("text", "is_dead"),
    [
        ("<FORM class=\"<?= $a ?>\" ACTION='/gone'>", True),
        ("<a <?php if ($a): ?>hidden<?php endif ?> href=/gone>", True),
        ('<?php echo "<a href=\\"/gone\\">";', True),
        ("<?php echo <<<HTML\n<a href='/gone'>$a</a>\nHTML;", True),
        ("<?php header('Location: /gone');", True),
        ("<?php $this->redirect('/gone', 302);", True),
        ("<?php header('Location: /gone?id=' . $id . '&a=1');", True),
        ('<?php redirect($response, "/gone#$part");', True),
        ("<?php redirect($base . '/gone'); redirect('/gone' . $id); redirect($a ?? '/gone');", False),
        ("<?php redirect()->to('/gone');", True),
        ("<?php new RedirectResponse('/gone');", True),
        ("<?php $response->withHeader('Location', '/gone');", True),
        ("<?php header('Location: /gone/' . $id); header('X-Path: /gone');", False),
        ("<?php echo '<a href=\"/gone/' . $id . '\">';", False),
        ('<?php $a = \'<a href="/gone">\'; // <a href="/gone">', False),
        ("<!-- <a href='/gone'> --><script>'<a href=/gone>'</script>", False),
        ("<a data-href='/gone' title='href=/gone'>", False),
    ],
)
def test_where_links_are_looked_for(site, text, is_dead):
    assert bool(site.after("views/a.php", text)) == is_dead


def test_a_dead_link_has_its_line_and_a_suggestion_and_is_reported_once(site):
    old = "<?php\n// Grüße\n?>\n<a\nhref='/shop/crat'>"
    [finding] = site.findings("views/a.php", old, stage="after")
    assert (finding.line, finding.text.endswith("Did you mean `/shop/cart`?")) == (5, True)
    assert site.after("views/a.php", f"<p>\n{old}", old) == []


def test_a_project_without_routes_has_no_dead_links(shop):
    assert shop.after("views/a.php", "<a href='/gone'>") == []


@pytest.mark.parametrize(
    ("handler", "missing"),
    [
        ("[Child::class, 'RUN']", None),
        ("[Child::class, 'gone']", "Child::gone"),
        ("Child::class, 'gone'", "Child::gone"),
        ("Child::class . ':gone'", "Child::gone"),
        ("'Child@run'", None),
        ("'Child@gone'", "Child::gone"),
        ("'Gone@run'", "`Gone`"),
        ("Gone::class", "`Gone`"),
        ("[Magic::class, 'any']", None),
        ("'page.html'", None),
    ],
)
def test_a_route_needs_its_controller_and_method(shop, handler, missing):
    shop.write(
        "src/Controller/Child.php",
        php_class("src/Controller/Child.php").split("class")[0] + "class Child extends Orders {}",
    )
    shop.write("src/Controller/Magic.php", php_class("src/Controller/Magic.php", members="function __call($a, $b) {}"))
    found = shop.after("routes/web.php", f"{HEAD}use App\\Controller\\{{Child, Magic}}; $r->get('/a', {handler});")
    assert [missing in text for text in found] == [True] * bool(missing)


def test_renaming_a_routed_method_is_reported(site):
    old = php_class("src/Controller/Orders.php")
    [text] = site.after("src/Controller/Orders.php", old.replace("run", "show"), old)
    assert "routes/web.php has a route to `App\\Controller\\Orders::run`" in text


def needing(path, parameters):
    return php_class(path, uses=[MAILER], members=f"function __construct({parameters}) {{}}")


def test_what_the_container_must_build(shop):
    controller, entity = "src/Controller/Carts.php", "src/Domain/Cart.php"
    assert shop.after(controller, needing(controller, "private Mailer $m")) == []
    shop.write("services.php", HEAD)
    [text] = shop.after(controller, needing(controller, "private Mailer $m"))
    assert text.startswith(f"`{MAILER}` is needed to build `App\\Controller\\Carts`")
    assert shop.after(controller, needing(controller, "int $a, ?Mailer $m, Mailer $n = new Mailer()")) == []
    assert shop.after(entity, needing(entity, "Mailer $m")) == []
    assert len(shop.after("a.php", f"<?php $this->container->get({MAILER}::class); $map->get(A::class);")) == 1

    shop.write("services.php", f"{HEAD}return [{MAILER}::class => 1];")
    assert shop.after(controller, needing(controller, "Mailer $m")) == []
    shop.write("services.php", f"{HEAD}return ['{MAILER}' => 1, App\\Controller\\Orders::class => 1];")
    assert "is a controller with dependencies" in shop.after(controller, needing(controller, "Mailer $m"))[0]


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("$c->set(App\\Gone::class);", "`App\\Gone` is registered, but does not exist"),
        ("$c->set('a', fn () => $c->get(App\\Domain\\Order::class));", "is fetched from the container"),
        ("$c->set(App\\Billing::class);", f"`{MAILER}` is needed to build"),
        (f"$c->set(App\\Billing::class, fn () => new App\\Billing(new {MAILER}()));", None),
        ("$c->set(PDO::class, fn () => $c->get(PDO::class)); // App\\Gone::class", None),
    ],
)
def test_the_services_file(shop, code, problem):
    shop.write("src/Billing.php", needing("src/Billing.php", "Mailer $m"))
    assert [problem in text for text in shop.after("services.php", HEAD + code)] == [True] * bool(problem)


def test_a_script_in_public_takes_any_path_after_its_name(site):
    site.write("public/index.php", "")
    assert [len(site.after("a.php", f"<a href='/{name}.php/orders'>")) for name in ("index", "gone")] == [0, 1]


@pytest.mark.parametrize(
    "setting", ["config", "config/", "./config/web/*.php", "../shop/config/web/a.php", "~/shop/config/"]
)
def test_route_files_as_users_name_them(shop, monkeypatch, setting):
    monkeypatch.setenv("HOME", str(shop.root.parent))
    shop.config = f"[php]\nroutes = ['{setting}']"
    [text] = shop.after("config/web/a.php", "<?php $router->get('/', [App\\Gone::class, 'run']);")
    assert text.startswith("The route's controller `App\\Gone` does not exist")
