-- From here on, the domains and blocks are in site_records alone, and are written by transactions only.
ALTER TABLE site_records WITH comment = 'Domains and blocks, as JSON';

-- Redirectors of the release before go on running during an upgrade, so these are left for the next
-- release to drop: the table click_boards, the column changes.summarized, and the domains and blocks in "records".
