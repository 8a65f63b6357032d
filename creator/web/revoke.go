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

func (v visit) revokeByMakerPage() error {
	if err := v.caller.RequireAdmin(); err != nil {
		return err
	}
	fields := []field{{Name: "made_by", Label: "Person or token", Hint: "An address, or a token's id"}}
	view := revokeView{frame: v.frame("End a maker's access", "Admin"), Form: form{fields: fields, values: v.r.URL.Query()}}
	if who := view.Form.Value("made_by"); who != "" {
		plan, err := v.Tokens.Revoke(v.ctx, v.caller, auth.Revocation{MadeBy: who, DryRun: true})
		if view.Plan = &plan; err != nil {
			view.Plan, view.Form.refusal = nil, v.refusal(err)
		}
	}
	v.render(v.statusOf(view.Form.refusal), "revoke", view)
	return nil
}

func (v visit) revokeByMaker() error {
	if err := v.caller.RequireAdmin(); err != nil {
		return err
	}
	done, err := v.revoke(auth.Revocation{MadeBy: v.r.URL.Query().Get("made_by")})
	return v.afterRemoving(done, err, Prefix+"admin/tokens")
}

// revoke returns the notice that says how much has ended.
func (v visit) revoke(r auth.Revocation) (notice, error) {
	revoked, err := v.Tokens.Revoke(v.ctx, v.caller, r)
	if revoked.SignedOut {
		return noticeRevokedAndSignedOut.counting(len(revoked.Tokens)), err
	}
	return noticeRevoked.counting(len(revoked.Tokens)), err
}
