-- The settings that have no column of their own, as JSON. Empty for none.
ALTER TABLE links ADD COLUMN options TEXT NOT NULL DEFAULT '';
