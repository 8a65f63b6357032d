-- The settings that have no column of their own, as JSON. Missing or empty for none.
ALTER TABLE links ADD IF NOT EXISTS options text;
