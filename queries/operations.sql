-- The runs of hand-over scripts, the undos and the restores, with the hosts that they reached. Not on the server.
SELECT id, timestamp, user, targets, script, exit_code
FROM operations
ORDER BY timestamp;
