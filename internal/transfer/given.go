package transfer

import (
	"slices"

	"billet/internal/link"
)

// givenSettings returns what Link.Given is for the rows under these columns.
func (c *columns) givenSettings() (names []string) {
	add := func(name string, from ...field) {
		if slices.ContainsFunc(from, c.has) {
			names = append(names, name)
		}
	}
	add("url", fieldTarget)
	add("title", fieldTitle)
	add("tags", fieldTags)
	add("redirect_status", fieldRedirectStatus)
	add("forward_query", fieldForwardQuery)
	add("starts_at", fieldStartsAt)
	add("expires_at", fieldExpiresAt)
	add("disabled", fieldDisabled, fieldEnabled, fieldDisabledAt)
	add("rules", fieldIOSURL, fieldAndroidURL, fieldDesktopURL, fieldCountryURLs)
	add("split", fieldTestVariants)
	add("max_visits", fieldMaxVisits)
	add("expired_url", fieldExpiredURL)
	add("forward_path", fieldForwardPath)
	add("external_id", fieldExternalID)
	for _, option := range link.OptionNames() {
		add(option, fieldOptions)
	}
	return names
}

// everySetting is Link.Given for Billet's own JSON Lines.
func everySetting() []string {
	names := []string{"disabled"}
	for name := range link.SettingFields() {
		names = append(names, name)
	}
	return names
}
