-- GET /stats reads the running totals.
DROP TABLE click_boards;
