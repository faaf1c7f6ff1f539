"""What the product means: hook calls, redaction, rules, file versions, usage and statistics."""
