-- MySQL, on each server.
GRANT CREATE, ALTER, SELECT, INSERT, UPDATE ON billet.* TO billet_migrate;
