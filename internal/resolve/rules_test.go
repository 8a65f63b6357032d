package resolve_test

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/resolve"
)

const mainTarget = "https://example.com/main"

func withOptions(o link.Options) link.Link {
	return link.Link{Ref: link.Ref{Key: "k"}, Settings: link.Settings{URL: mainTarget, Status: 301, Options: o}}
}

func decide(stored link.Link, v resolve.Visitor, blocks ...link.Block) resolve.Answer {
	v.At = cmp.Or(v.At, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))
	l := resolve.NewLink(stored)
	return resolve.Decide(&l, link.NewSite(nil, blocks), v)
}

func TestTheFirstRuleWhoseConditionsAllHoldWins(t *testing.T) {
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	var rules []link.Rule
	for i, condition := range []link.Condition{
		{Systems: []string{"ios"}, Devices: []string{"tablet"}},
		{Systems: []string{"android", "ios"}},
		{Languages: []string{"de", "pt-BR"}},
		{Countries: []string{"NO"}, Query: map[string]string{"from": "a b", "beta": ""}},
		{After: noon, Before: noon.Add(time.Hour)},
		{QueryNames: []string{"ref"}},
	} {
		rules = append(rules, link.Rule{If: condition, URL: fmt.Sprint("https://example.com/", i+1)})
	}
	for _, c := range []struct {
		visitor resolve.Visitor
		rule    int
	}{
		{resolve.Visitor{}, 0},
		{resolve.Visitor{System: "iOS", Device: "Tablet", Language: "de"}, 1},
		{resolve.Visitor{System: "iOS", Device: "Mobile"}, 2},
		{resolve.Visitor{System: "Windows", Device: "Tablet"}, 0},
		{resolve.Visitor{Language: "DE-at"}, 3},
		{resolve.Visitor{Language: "pt-br"}, 3},
		{resolve.Visitor{Language: "pt"}, 0},
		{resolve.Visitor{Language: "del"}, 0},
		{resolve.Visitor{Country: "NO", Query: "%zz&from=x&from=a+b&beta"}, 4},
		{resolve.Visitor{Country: "NO", Query: "from=a+b"}, 0},
		{resolve.Visitor{Country: "SE", Query: "from=a+b&beta"}, 0},
		{resolve.Visitor{At: noon.Add(-time.Millisecond)}, 0},
		{resolve.Visitor{At: noon}, 5},
		{resolve.Visitor{At: noon.Add(time.Hour)}, 0},
		{resolve.Visitor{Query: "ref=x"}, 6},
		{resolve.Visitor{Query: "a=1&ref"}, 6},
		{resolve.Visitor{Query: "refs=ref"}, 0},
	} {
		want := resolve.Answer{Outcome: resolve.Redirect, Status: 301, Target: mainTarget, Place: link.Place{Rule: c.rule}}
		if c.rule > 0 {
			want.Target = rules[c.rule-1].URL
		}
		// It is not Permanent, so no cache keeps one visitor's answer.
		if got := decide(withOptions(link.Options{Rules: rules}), c.visitor); got != want {
			t.Errorf("%+v got %+v, want %+v", c.visitor, got, want)
		}
	}
}

func TestALanguageRuleCoversEverySpellingOfItsLanguage(t *testing.T) {
	for wanted, c := range map[string]struct{ covered, others string }{
		"zh":          {"zh zh-CN zh-Hant-TW", "zu"},
		"zh-CN":       {"zh-CN zh-Hans-CN ZH-hans-cn", "zh zh-TW zh-Hant-HK"},
		"zh-Hant":     {"zh-TW zh-hk zh-Hant-CN", "zh zh-CN zh-Hans-TW"},
		"zh-Hans":     {"zh zh-CN zh-SG", "zh-TW"},
		"zh-Hant-TW":  {"zh-TW", "zh-HK"},
		"no":          {"no nb-NO nn", "sv"},
		"nb":          {"nb-NO no", "nn"},
		"he":          {"iw-IL", "ar"},
		"es-419":      {"es-419 es-MX", "es es-ES pt-BR"},
		"ca-valencia": {"ca-ES-valencia", "ca-ES"},
		"en":          {"en-US en-", "* - enm"},
	} {
		l := withOptions(link.Options{Rules: []link.Rule{{If: link.Condition{Languages: []string{wanted}}, URL: "matched"}}})
		for want, codes := range map[string]string{"matched": c.covered, mainTarget: c.others} {
			for code := range strings.FieldsSeq(codes) {
				if got := decide(l, resolve.Visitor{Language: code}).Target; got != want {
					t.Errorf("a rule for %s sent %s to %s", wanted, code, got)
				}
			}
		}
	}
}

func TestASplitIsStickyAndFollowsItsWeights(t *testing.T) {
	split := func(a, b int) link.Link {
		return withOptions(link.Options{Split: []link.Variant{{URL: "a", Weight: a}, {URL: "b", Weight: b}}})
	}
	const visitors = 4000
	var gotA, moved int
	for i := range visitors {
		v := resolve.Visitor{Address: netip.MustParseAddr(fmt.Sprintf("2001:db8:%x::1", i/2)), Agent: fmt.Sprint("browser ", i%2)}
		first := decide(split(70, 30), v).Target
		if first == "a" {
			gotA++
		}
		v.Address = v.Address.Next() // the same network
		if again := decide(split(70, 30), v).Target; again != first {
			t.Fatalf("%+v got %s and then %s", v, first, again)
		}
		if decide(split(75, 25), v).Target != first {
			moved++
		}
	}
	if gotA < 0.67*visitors || gotA > 0.73*visitors || moved < 0.03*visitors || moved > 0.07*visitors {
		t.Errorf("of %d visitors, %d got the variant of weight 70, and %d moved when it became 75", visitors, gotA, moved)
	}
}

func TestAPausedVariantGetsNoVisitor(t *testing.T) {
	l := withOptions(link.Options{Split: []link.Variant{{URL: "first"}, {URL: "a", Weight: 1}, {URL: "middle"}, {URL: "b", Weight: 1}, {URL: "last"}}})
	got := map[string]int{}
	for i := range 1000 {
		got[decide(l, resolve.Visitor{Agent: fmt.Sprint("browser ", i)}).Target]++
	}
	if len(got) != 2 || got["a"] == 0 || got["b"] == 0 {
		t.Errorf("got %v", got)
	}
}

func TestOnlyAPersonOrAConfirmedFormLearnsAGuardedTarget(t *testing.T) {
	limited, locked := withOptions(link.Options{MaxVisits: 2}), withOptions(link.Options{MaxVisits: 2, PasswordHash: "hash"})
	usedUp := withOptions(link.Options{MaxVisits: 2, PasswordHash: "hash", ExpiredURL: "over"})
	usedUp.VisitsSpent = 2
	disabled := usedUp
	disabled.Disabled = link.DisabledByOwner
	askToContinue, askPassword := resolve.Answer{Outcome: resolve.AskToContinue, Status: 200}, resolve.Answer{Outcome: resolve.AskPassword, Status: 401}
	afterForm := resolve.Answer{Outcome: resolve.Redirect, Status: 303, Target: mainTarget}
	for name, c := range map[string]struct {
		link    link.Link
		visitor resolve.Visitor
		want    resolve.Answer
	}{
		"a person":                {limited, resolve.Visitor{}, resolve.Answer{Outcome: resolve.Redirect, Status: 301, Target: mainTarget}},
		"a bot":                   {limited, resolve.Visitor{Automated: true}, askToContinue},
		"a one-time link":         {withOptions(link.Options{MaxVisits: 1}), resolve.Visitor{}, askToContinue},
		"a preview":               {limited, resolve.Visitor{WantsPreview: true}, askToContinue},
		"a bot that continues":    {limited, resolve.Visitor{Automated: true, Confirmed: true}, afterForm},
		"no password":             {locked, resolve.Visitor{}, askPassword},
		"no password, in preview": {locked, resolve.Visitor{WantsPreview: true}, askPassword},
		"the password":            {locked, resolve.Visitor{Confirmed: true, WantsPreview: true}, afterForm},
		"used up":                 {usedUp, resolve.Visitor{Confirmed: true}, resolve.Answer{Outcome: resolve.Expired, Status: 302, Target: "over", Cause: resolve.UsedUp}},
		"used up by this visitor": {usedUp, resolve.Visitor{Confirmed: true, HasSpentVisit: true}, afterForm},
		"disabled":                {disabled, resolve.Visitor{HasSpentVisit: true}, resolve.Answer{Outcome: resolve.Gone, Status: 410, Cause: resolve.TurnedOff}},
	} {
		if got := decide(c.link, c.visitor); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestABlockOfAnyTargetStopsTheLink(t *testing.T) {
	const bad = "https://bad.test/"
	split := []link.Variant{{URL: mainTarget, Weight: 9}, {URL: bad, Weight: 1}}
	ios := link.Condition{Systems: []string{"ios"}}
	for _, o := range []link.Options{{Rules: []link.Rule{{If: ios, URL: bad}}}, {Rules: []link.Rule{{If: ios, Split: split}}}, {Split: split}, {ExpiredURL: bad}} {
		if got := decide(withOptions(o), resolve.Visitor{}, link.Block{Host: "bad.test"}); got.Outcome != resolve.Gone {
			t.Errorf("%+v gave %+v", o, got)
		}
	}
	forwarding, block := withOptions(link.Options{ForwardPath: true}), link.Block{Host: "example.com", PathPrefix: "/main/bad"}
	if bad, good := decide(forwarding, resolve.Visitor{Path: "/b%61d"}, block), decide(forwarding, resolve.Visitor{Path: "/good"}, block); bad.Outcome != resolve.Gone || good.Target != mainTarget+"/good" {
		t.Errorf("a forwarded path gave %+v and %+v", bad, good)
	}
}

func TestThePreferredLanguageIsTheOneWithTheHighestWeight(t *testing.T) {
	for header, want := range map[string]string{
		"": "", "de-AT,de;q=0.9,en;q=0.8": "de-AT", " fr ": "fr", "en;q=0.5, nb;q=0.9": "nb", "en;q=0, de": "de", "en;q=0": "", "en;q=x": "",
	} {
		if got := resolve.PreferredLanguage(header); got != want {
			t.Errorf("%q gave %q, want %q", header, got, want)
		}
	}
}

func TestEachSampleAgentIsWhatItsNameSays(t *testing.T) {
	want := map[string]clicks.Agent{
		"iphone": {Device: "Mobile", System: "iOS"}, "ipad": {Device: "Tablet", System: "iOS"},
		"android": {Device: "Mobile", System: "Android"}, "android-tablet": {Device: "Tablet", System: "Android"},
		"windows": {Device: "Desktop", System: "Windows"}, "mac": {Device: "Desktop", System: "MacOS"},
		"linux": {Device: "Desktop", System: "Linux"}, "chromebook": {Device: "Desktop", System: "ChromeOS"},
		"bot": {Device: clicks.Unknown, System: clicks.Unknown, IsBot: true},
	}
	agents := clicks.NewAgents()
	for _, sample := range resolve.SampleAgents() {
		if got := agents.Describe(sample.UserAgent); got != want[sample.Name] {
			t.Errorf("%s is %+v", sample.Name, got)
		}
	}
}
