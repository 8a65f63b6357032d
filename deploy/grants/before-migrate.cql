-- Cassandra. A role gets every permission on a keyspace that it creates, so
-- this grant can be revoked after the first billet migrate.
GRANT CREATE ON ALL KEYSPACES TO billet_migrate;
