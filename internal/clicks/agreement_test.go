package clicks_test

import (
	"testing"

	"billet/internal/clicks/clickstest"
	"billet/internal/store/storetest"
)

func TestEveryNumberAgreesForAnyRangeAndZone(t *testing.T) {
	clickstest.CheckAgreement(t, storetest.SQLite(t))
}
