def test_a_value_that_was_learnt_later_is_masked_for_people(machine):
    value = "Xk29fjq7Lm4z"
    machine.prompt(f"try {value} first")
    machine.call("Bash", {"command": f"./login {value}"}, {"stdout": f"welcome {value}"})
    machine.call("Bash", {"command": f"mysql -p{value}"})
    for command in (["log"], ["show", 1], ["show", 2], ["search", "login"], ["report", "--by", "session"]):
        shown = machine.audit(*command).stdout
        assert "[REDACTED]" in shown
        assert value not in shown
