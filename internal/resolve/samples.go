package resolve

// SampleAgent is the User-Agent of a common kind of visitor, for someone who tries a link.
type SampleAgent struct {
	Name, Label, UserAgent string
}

// SampleAgents has one for each device and system that a rule can name, and a bot.
func SampleAgents() []SampleAgent {
	const webKit, chrome = " AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 ", " AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 "
	return []SampleAgent{
		{"iphone", "iPhone", "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X)" + webKit + "Mobile/15E148 Safari/604.1"},
		{"ipad", "iPad", "Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X)" + webKit + "Mobile/15E148 Safari/604.1"},
		{"android", "Android phone", "Mozilla/5.0 (Linux; Android 10; K)" + chrome + "Mobile Safari/537.36"},
		{"android-tablet", "Android tablet", "Mozilla/5.0 (Linux; Android 10; K)" + chrome + "Safari/537.36"},
		{"windows", "Windows", "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + chrome + "Safari/537.36"},
		{"mac", "Mac", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)" + webKit + "Safari/605.1.15"},
		{"linux", "Linux", "Mozilla/5.0 (X11; Linux x86_64)" + chrome + "Safari/537.36"},
		{"chromebook", "Chromebook", "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0)" + chrome + "Safari/537.36"},
		{"bot", "A chat program's preview", "Slackbot-LinkExpanding 1.0"},
	}
}

// SampleAgentNamed returns the User-Agent of a sample, or "" if none has that name.
func SampleAgentNamed(name string) string {
	for _, sample := range SampleAgents() {
		if sample.Name == name {
			return sample.UserAgent
		}
	}
	return ""
}
