-- Where the history of the key's earlier links is, as JSON. Missing or empty if it has had none.
ALTER TABLE links ADD IF NOT EXISTS earlier_links text;
