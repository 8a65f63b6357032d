package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/reports"
)

type (
	missedKeysInput struct {
		Domain string `query:"domain" doc:"Only the keys on this host."`
		Limit  int    `query:"limit" doc:"From 1 to 1,000. The default is 100."`
	}
	missedKeysOutput struct{ Body client.MissedKeyList }
)

func (a *api) missedKeysRoute() {
	route(a, huma.Operation{
		OperationID: "list-missed-keys", Method: http.MethodGet, Path: "/missed-keys", Tags: []string{"Clicks"},
		Summary: "List the unknown keys that visitors asked for most in the last 7 days (admins)",
	}, func(ctx context.Context, caller auth.Principal, in *missedKeysInput) (*missedKeysOutput, error) {
		keys, err := a.Reporter.MissedKeys(ctx, caller, in.Domain, in.Limit)
		return &missedKeysOutput{client.MissedKeyList{Keys: wireAll(keys, func(k reports.MissedKey) client.MissedKey {
			return client.MissedKey{Domain: k.Domain, Key: k.Key, ShortURL: a.Site.Base.ShortURL(k.Ref), Visits: k.Visits}
		})}}, err
	})
}
