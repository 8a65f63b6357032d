package link

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// This file deals with text that looks the same on a screen, yet differs. Chat
// programs and word processors add invisible characters, and keyboards disagree
// on whether an emoji needs one.

const (
	emojiSelector = '\ufe0f' // asks for the coloured form of the character before it
	keycap        = '\u20e3' // draws a key round the digit before it
	objectMark    = '\ufffc' // stands for an attachment, and is left behind by dictation and by copying from rich text
)

func isInvisible(r rune) bool {
	return r == objectMark || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// isFlagTag matches the invisible letters that spell the region of a flag, such as Scotland's.
func isFlagTag(r rune) bool { return 0xE0020 <= r && r <= 0xE007F }

// TrimPasted removes the space and the invisible characters round pasted text. It
// keeps those that finish an emoji.
func TrimPasted(text string) string {
	isBlank := func(r rune) bool { return r <= ' ' || unicode.IsSpace(r) || isInvisible(r) }
	text = strings.TrimLeftFunc(text, isBlank)
	visible := strings.TrimRightFunc(text, isBlank)
	if last, _ := utf8.DecodeLastRuneInString(visible); !isEmoji(last) {
		return visible
	}
	return strings.TrimRightFunc(text, func(r rune) bool { return isBlank(r) && r != emojiSelector && !isFlagTag(r) })
}

// withoutStrayInvisibles removes from a key the invisible characters that change nothing
// in how it looks. Those inside emoji, and in scripts such as Persian, do change it.
func withoutStrayInvisibles(key string) string {
	var kept []rune
	runes := []rune(key)
	for i, r := range runes {
		rest := runes[i+1:]
		switch {
		case !isInvisible(r), len(rest) > 0 && rest[0] == keycap:
		case len(kept) == 0:
			continue
		default:
			previous := kept[len(kept)-1]
			if previous < utf8.RuneSelf || unicode.In(previous, unicode.Latin, unicode.Greek, unicode.Cyrillic) {
				continue
			}
			joinsNothing := len(rest) == 0 && (isEmoji(previous) || previous == emojiSelector)
			if joinsNothing && unicode.Is(unicode.Join_Control, r) {
				continue
			}
		}
		kept = append(kept, r)
	}
	return string(kept)
}

// withEmojiSelectors spells emoji as Unicode recommends. The key must have no selectors yet.
func withEmojiSelectors(key string) string {
	var spelled []rune
	runes := []rune(key)
	for i, r := range runes {
		if r == keycap {
			spelled = append(spelled, emojiSelector)
		}
		spelled = append(spelled, r)
		hasSkinTone := i+1 < len(runes) && 0x1F3FB <= runes[i+1] && runes[i+1] <= 0x1F3FF
		if isPlainByDefault(r) && !hasSkinTone {
			spelled = append(spelled, emojiSelector)
		}
	}
	return string(spelled)
}

// isPlainByDefault reports whether r is an emoji that is drawn as text unless a selector
// follows. Unicode marks the others as wide, apart from the letters that make up flags.
func isPlainByDefault(r rune) bool {
	isWide := width.LookupRune(r).Kind() == width.EastAsianWide && !strings.ContainsRune("〰〽㊗㊙🈂🈷", r)
	return isEmoji(r) && !isWide && !unicode.Is(unicode.Regional_Indicator, r)
}

// Spelling is a key that a visitor may have meant.
type Spelling struct {
	Key string
	// Lowered means that capitals were removed. Two generated keys can differ by
	// case alone, so only a custom or imported key answers to such a spelling.
	Lowered bool
}

// OtherSpellings returns the keys to try, in order, when a key as typed has no
// link. There are at most eight, and for a plain key at most one.
func OtherSpellings(typed string) []Spelling {
	lookAlikes := []string{typed}
	if !isPlainKey(typed) {
		tidy := withoutStrayInvisibles(typed)
		bare := strings.ReplaceAll(TrimPasted(tidy), string(emojiSelector), "")
		lookAlikes = append(lookAlikes, tidy, bare, withEmojiSelectors(bare))
	}
	var spellings []Spelling
	add := func(s Spelling) {
		isRepeat := slices.ContainsFunc(spellings, func(other Spelling) bool { return other.Key == s.Key })
		if s.Key != typed && !isRepeat {
			spellings = append(spellings, s)
		}
	}
	for _, key := range lookAlikes {
		add(Spelling{Key: key})
	}
	// Phones add capitals to what is typed.
	for _, key := range lookAlikes {
		add(Spelling{Key: strings.ToLower(key), Lowered: true})
	}
	add(Spelling{Key: foldCase(typed), Lowered: true})
	return spellings
}

// Caseless is the same for refs whose keys differ only by case. It is stored, and must not change.
func (r Ref) Caseless() Ref { return Ref{Domain: r.Domain, Key: foldCase(r.Key)} }

// foldCase goes by way of capitals, since a few letters have two small forms, as Greek's sigma does.
func foldCase(key string) string { return strings.ToLower(strings.ToUpper(key)) }

// HasCapitals reports whether l has a chosen key that a read of its Caseless ref would not find.
func (l Link) HasCapitals() bool { return !l.Generated() && l.Caseless() != l.Ref }
