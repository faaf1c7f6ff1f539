from tests.support.code import HEAD, REPOSITORY, furnish, php_class

TITLE = "Broken code goes back to the assistant"

CONTROLLER = "src/Controller/Checkout.php"


def tell(stage, reply):
    stage.console.print(reply.to_assistant.replace(f"{stage.project}/", ""), style="yellow")


def play(stage):
    furnish(stage.write)
    stage.write("routes/web.php", HEAD + "$router->get('/checkout', [App\\Controller\\Orders::class, 'run']);\n")
    with stage.home.config_file.open("a") as config:
        config.write("\n[php]\n")

    stage.narrate("With `[php]` in config.toml, the assistant writes a controller that has two faults.")
    draft = php_class(CONTROLLER, "(new OrderRepository())->save(new Order());", [REPOSITORY])
    tell(stage, stage.before("Write", {"file_path": str(stage.project / CONTROLLER), "content": draft}))

    stage.narrate("A template with a mistyped link is written, and the assistant hears of it at once.")
    tell(stage, stage.write_by_tool("views/cart.php", '<h1><?= $title ?></h1>\n<a href="/chekout">Pay</a>\n'))

    stage.narrate("The same checks run on files on disk.")
    stage.show("lint", "src", "views", code=1)
