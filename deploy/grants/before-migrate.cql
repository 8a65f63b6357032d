-- Cassandra. A role holds every permission on the keyspace that it creates, so
-- this one can be revoked after the first billet migrate.
GRANT CREATE ON ALL KEYSPACES TO billet_migrate;
