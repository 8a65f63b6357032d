"""PyPI's client for YOURLS, against the Billet that clients_test.go starts."""

import os
import unittest
from urllib.parse import urlsplit

import yourls

API = os.environ["BILLET_SERVER"] + "/yourls-api.php"
SHORT_URL = os.environ["SHORT_URL"]
assert urlsplit(API).hostname == "127.0.0.1"

client = yourls.YOURLSClient(API, signature=os.environ["BILLET_TOKEN"])


class Client(unittest.TestCase):
    def test_shorten_and_expand(self):
        made = client.shorten("https://example.com/summer", keyword="summer", title="Sun & <sea>")
        self.assertEqual((made.keyword, made.title, made.clicks), ("summer", "Sun & <sea>", 0))
        self.assertEqual(client.expand("summer"), made.url)
        self.assertEqual(client.expand(made.shorturl), made.url)

        with self.assertRaises(yourls.YOURLSURLExistsError) as raised:
            client.shorten(made.url)
        self.assertEqual(raised.exception.url, made)
        with self.assertRaises(yourls.YOURLSKeywordExistsError):
            client.shorten("https://example.com/other", keyword="summer")

    def test_errors(self):
        with self.assertRaises(yourls.YOURLSNoURLError):
            client.shorten("")
        with self.assertRaises(yourls.YOURLSNoLoopError):
            client.shorten(SHORT_URL)
        for call in client.expand, client.url_stats:
            with self.assertRaisesRegex(yourls.YOURLSHTTPError, "not found"):
                call("missing")
        with self.assertRaisesRegex(yourls.YOURLSHTTPError, "token is wrong"):
            yourls.YOURLSClient(API, signature="wrong").db_stats()

    def test_statistics(self):
        before = client.db_stats()
        newest = client.shorten("https://example.com/newest")
        self.assertEqual(client.url_stats(SHORT_URL).clicks, 2)

        (top,), totals = client.stats("top", limit=1)
        self.assertEqual(top.shorturl, SHORT_URL)
        self.assertEqual(totals, yourls.DBStats(total_clicks=2, total_links=before.total_links + 1))
        (last,), _ = client.stats("last", limit=1)
        self.assertEqual(last.shorturl, newest.shorturl)


if __name__ == "__main__":
    unittest.main()
