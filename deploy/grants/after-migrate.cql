-- Cassandra. A creator reads and writes every table, and alters none.
GRANT SELECT ON KEYSPACE billet TO billet_creator;
GRANT MODIFY ON KEYSPACE billet TO billet_creator;
GRANT SELECT ON system_views.settings TO billet_creator;

-- A redirector can change no link, and read no token, and no secret but that of click ids and the day's key for visitors.
GRANT SELECT ON billet.schema_versions TO billet_redirector;
GRANT SELECT ON billet.links TO billet_redirector;
GRANT SELECT ON billet.changes TO billet_redirector;
GRANT SELECT ON billet.site_records TO billet_redirector;
GRANT SELECT ON billet.feed_parts TO billet_redirector;
GRANT SELECT ON billet.key_spellings TO billet_redirector;
GRANT SELECT ON billet.visit_counts TO billet_redirector;
-- A redirector with --no-clicks needs none of the grants in the rest of this group.
GRANT MODIFY ON billet.visit_counts TO billet_redirector;
GRANT MODIFY ON billet.click_rows TO billet_redirector;
GRANT MODIFY ON billet.click_directory TO billet_redirector;
GRANT MODIFY ON billet.visited_links TO billet_redirector;
GRANT SELECT ON billet.visitor_keys TO billet_redirector;
GRANT MODIFY ON billet.visitor_keys TO billet_redirector;
GRANT MODIFY ON billet.events TO billet_redirector;
GRANT MODIFY ON billet.event_seconds TO billet_redirector;
GRANT MODIFY ON billet.missed_keys TO billet_redirector;

GRANT SELECT ON billet.schema_versions TO billet_purge;
GRANT SELECT ON billet.links TO billet_purge;
GRANT MODIFY ON billet.links TO billet_purge;
GRANT SELECT ON billet.link_history TO billet_purge;
GRANT MODIFY ON billet.link_history TO billet_purge;
GRANT SELECT ON billet.visit_counts TO billet_purge;
GRANT MODIFY ON billet.visit_counts TO billet_purge;
GRANT SELECT ON billet.target_checks TO billet_purge;
GRANT SELECT ON billet.list_entries TO billet_purge;
GRANT MODIFY ON billet.list_entries TO billet_purge;
GRANT SELECT ON billet.list_minutes TO billet_purge;
GRANT MODIFY ON billet.list_minutes TO billet_purge;
GRANT SELECT ON billet.claims TO billet_purge;
GRANT MODIFY ON billet.claims TO billet_purge;
GRANT SELECT ON billet.click_directory TO billet_purge;
GRANT SELECT ON billet.click_sums TO billet_purge;
GRANT MODIFY ON billet.click_sums TO billet_purge;
GRANT SELECT ON billet.click_rows TO billet_purge;
GRANT MODIFY ON billet.click_rows TO billet_purge;
GRANT MODIFY ON billet.visited_links TO billet_purge;
GRANT SELECT ON billet.events TO billet_purge;
GRANT MODIFY ON billet.events TO billet_purge;
GRANT SELECT ON billet.event_seconds TO billet_purge;
GRANT MODIFY ON billet.event_seconds TO billet_purge;
GRANT MODIFY ON billet.intents TO billet_purge;
