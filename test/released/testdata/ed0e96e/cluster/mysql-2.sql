INSERT INTO ticket_server (id, ticket_offset, schema_version) VALUES (1, 2, 1);
INSERT INTO tickets (id) VALUES (80);
