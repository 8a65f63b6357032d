-- MySQL, on each server.
GRANT SELECT ON billet.ticket_server TO billet_ticket;
GRANT SELECT, INSERT, DELETE ON billet.tickets TO billet_ticket;
