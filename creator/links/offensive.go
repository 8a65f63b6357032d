package links

import (
	"regexp"
	"strings"
)

// offensiveWords matches English obscenities and slurs in any case, also where
// digits stand for letters. Skipping an innocent key costs nothing, so it errs that way.
var offensiveWords = regexp.MustCompile("(?i)" + strings.NewReplacer(
	"a", "[a4]", "e", "[e3]", "g", "[g69]", "i", "[i1l]", "l", "[l1i]", "o", "[o0]", "s", "[s5]", "t", "[t7]", "u", "[uv]",
).Replace("anal|anus|arse|ass|bitch|boob|chink|clit|cock|coon|cum|cunt|dick|dildo|dyke|fag|fck|fuck|fuk|gook|hitler|"+
	"jizz|kike|kkk|nazi|nigg|paki|penis|piss|porn|pussy|rape|retard|sex|shit|slut|spic|tits|twat|wank|whore"))

func offensive(key string) bool { return offensiveWords.MatchString(key) }
