package bridge_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestTheGuideQuotesTheExamples(t *testing.T) {
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	examples := words(string(contents(t, "example_test.go")))
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(string(contents(t, "../docs/go-api.md")), -1)
	if len(blocks) == 0 {
		t.Error("the guide has no Go code")
	}
	for _, block := range blocks {
		if !strings.Contains(examples, words(block[1])) {
			t.Errorf("no example has this code:\n%s", block[1])
		}
	}
}
