// Package targets lists long URLs as people paste them, and where each must lead.
package targets

// Case is one pasted URL. Location is empty if it must be refused.
type Case struct {
	Name, Input, Location string
}

// Cases is shared by the tests of the parser and those of the whole system.
func Cases() []Case {
	return []Case{
		{"escapes stay as they are", "https://example.com/my%20notes/50%25.pdf", "https://example.com/my%20notes/50%25.pdf"},
		{"escaped reserved characters stay escaped", "https://example.com/o/pics%2Fcat.png?sig=a%2Bb%2Fc", "https://example.com/o/pics%2Fcat.png?sig=a%2Bb%2Fc"},
		{"an escaped slash beside a character that needs escaping", "https://example.com/a%2Fb c", "https://example.com/a%2Fb%20c"},
		{"a URL inside a parameter", "https://example.com/go?to=https%3A%2F%2Fexample.org%2F%3Fa%3D1%26b%3Dx%2520y", "https://example.com/go?to=https%3A%2F%2Fexample.org%2F%3Fa%3D1%26b%3Dx%2520y"},
		{"a bare percent sign", "https://example.com/sale/50%off", "https://example.com/sale/50%off"},
		{"a plus sign", "https://example.com/find?red+green", "https://example.com/find?red+green"},
		{"a query key without a value, and a fragment", "https://example.com/p?draft#top", "https://example.com/p?draft#top"},
		{"repeated, unsorted and empty query keys", "https://example.com/?z=1&a=2&z=3&=x", "https://example.com/?z=1&a=2&z=3&=x"},
		{"brackets", "https://example.com/list?f[size]=m&ids[]=1", "https://example.com/list?f[size]=m&ids[]=1"},
		{"a space and commas", "https://example.com/s?area=north east&ids=1,2,3", "https://example.com/s?area=north%20east&ids=1,2,3"},
		{"pasted white space", "  https://example.com/a ", "https://example.com/a"},
		{"a host and path that are not ASCII", "https://bücher.example/straße?q=é", "https://xn--bcher-kva.example/stra%C3%9Fe?q=%C3%A9"},
		{"an underscore in the host", "https://my_app.example.com/", "https://my_app.example.com/"},
		{"double slashes", "https://example.com/web//https://example.org/a", "https://example.com/web//https://example.org/a"},
		{"capitals in scheme and host, not in the path", "HTTPS://Example.COM/Path", "https://example.com/Path"},
		{"no scheme", "example.com/menu", "https://example.com/menu"},
		{"no scheme, with a port", "example.com:8080/menu", "https://example.com:8080/menu"},
		{"a script", "javascript:alert(1)", ""},
		{"a scheme that was not allowed", "mailto:team@example.com", ""},
		{"words, not a URL", "see you on monday", ""},
		{"no host", "https://", ""},
	}
}
