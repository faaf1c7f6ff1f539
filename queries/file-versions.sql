-- The versions of one file; name it with --param path=/srv/app/Controller.php.
SELECT version, changed_at, file_size, content_hash
FROM file_backup_history
WHERE file_path = :path
ORDER BY version DESC;
