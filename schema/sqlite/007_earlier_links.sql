-- Where the history of the key's earlier links is, as JSON. Empty if it has had none.
ALTER TABLE links ADD COLUMN earlier_links TEXT NOT NULL DEFAULT '';
