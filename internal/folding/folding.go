// Package folding owns making texts comparable, whatever their case or their accents.
// The stores keep its results in their indexes, so a change to one needs an upgrade that indexes every link again.
package folding

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold makes text compare equal whatever its case.
func Fold(text string) string {
	return lowerOr(text, func(word string) string { return cases.Fold().String(norm.NFC.String(word)) })
}

// Same reports whether two texts differ by case at most.
func Same(a, b string) bool { return a == b || Fold(a) == Fold(b) }

// FoldAll folds each text, and returns each result once, in order.
func FoldAll(texts []string) []string {
	folded := make([]string, len(texts))
	for i, text := range texts {
		folded[i] = Fold(text)
	}
	slices.Sort(folded)
	return slices.Compact(folded)
}

// Words returns the words of a text, folded.
func Words(text string) []string {
	const maxWord = 50
	found := strings.FieldsFunc(Fold(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) })
	for i, word := range found {
		if runes := []rune(word); len(runes) > maxWord {
			found[i] = string(runes[:maxWord])
		}
	}
	return found
}

// plainLetters spells the letters whose accent Unicode does not count as one, and
// the quotation marks that phones type.
var plainLetters = strings.NewReplacer(
	"ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe", "þ", "th",
	"‘", "'", "’", "'", "“", `"`, "”", `"`,
)

// Simplify removes what people do not type the same way twice: case, accents, and
// the wide and narrow forms of East Asian text. Its result is valid UTF-8 without a NUL, as a database needs.
func Simplify(text string) string {
	return lowerOr(strings.ReplaceAll(text, "\x00", " "), func(word string) string {
		word = strings.Map(func(r rune) rune {
			if isAccent(r) {
				return -1
			}
			return r
		}, cases.Fold().String(norm.NFKD.String(word)))
		return norm.NFC.String(plainLetters.Replace(word))
	})
}

// lowerOr puts each word that is ASCII in lower case, and passes each other one to
// convert. A search folds thousands of texts, and Unicode's tables are slow.
func lowerOr(text string, convert func(word string) string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	var converted strings.Builder
	converted.Grow(len(text))
	for word := range strings.SplitAfterSeq(text, " ") {
		if isASCII(word) {
			converted.WriteString(strings.ToLower(word))
		} else {
			converted.WriteString(convert(word))
		}
	}
	return converted.String()
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// isAccent is true of the marks that writers leave out: European accents, the vowel
// points of Hebrew and Arabic, and the selectors of an emoji's style. The marks of
// Japanese, Thai and the Indian scripts, which lie between those, make another letter.
func isAccent(r rune) bool {
	const firstIndianScript = 0x0900
	return r >= utf8.RuneSelf && (r < firstIndianScript && unicode.Is(unicode.Mn, r) || unicode.Is(unicode.Variation_Selector, r))
}
