package web

import (
	"billet/creator/auth"
)

// revokeByMakerPath is the page that ends all that a departing person, or a leaked token, has made.
const revokeByMakerPath = Prefix + "admin/revoke"

type revokeView struct {
	frame
	Form form
	Plan *auth.Revoked // what would end; nil until a maker is named
}

func (rq request) revokeByMakerPage() error {
	if err := rq.caller.RequireAdmin(); err != nil {
		return err
	}
	fields := []field{{Name: "made_by", Label: "Person or token", Hint: "An address, or a token's id"}}
	view := revokeView{frame: rq.frame("End a maker's access", "Admin"), Form: form{fields: fields, values: rq.r.URL.Query()}}
	if who := view.Form.Value("made_by"); who != "" {
		plan, err := rq.Tokens.Revoke(rq.ctx, rq.caller, auth.Revocation{MadeBy: who, DryRun: true})
		if view.Plan = &plan; err != nil {
			view.Plan, view.Form.refusal = nil, rq.refusal(err)
		}
	}
	rq.render(rq.statusOf(view.Form.refusal), "revoke", view)
	return nil
}

func (rq request) revokeByMaker() error {
	if err := rq.caller.RequireAdmin(); err != nil {
		return err
	}
	done, err := rq.revoke(auth.Revocation{MadeBy: rq.r.URL.Query().Get("made_by")})
	if isNotFound(err) {
		done, err = noticeNothingLeftToEnd, nil
	}
	return rq.afterRemoving(done, err, adminPath("tokens"))
}

// revoke returns the notice that says how much has ended.
func (rq request) revoke(r auth.Revocation) (notice, error) {
	revoked, err := rq.Tokens.Revoke(rq.ctx, rq.caller, r)
	if revoked.SignedOut && len(revoked.Tokens) == 0 {
		return noticePersonSignedOut, err
	}
	if revoked.SignedOut {
		return noticeRevokedAndSignedOut.counting(len(revoked.Tokens)), err
	}
	return noticeRevoked.counting(len(revoked.Tokens)), err
}
