// Package seeded makes property tests repeatable.
package seeded

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another or
// NDBRIDGE_STRESS=1 asks for a new one on each run.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" && os.Getenv("NDBRIDGE_STRESS") != "1" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
