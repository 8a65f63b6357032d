-- In a scope's list of all links, a copy of the fields that searches look at.
-- Missing or empty if it is not known. A write's timestamp comes from the link's version.
ALTER TABLE link_index ADD IF NOT EXISTS summary blob;

-- True if the creator that made the change keeps summaries. Those before schema 4 do not.
ALTER TABLE changes ADD IF NOT EXISTS summarized boolean;
