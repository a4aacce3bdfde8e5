package bridge_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestTheGuidesQuoteTheExamples(t *testing.T) {
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	for guide, source := range map[string]string{
		"go-api.md":             "example_test.go",
		"ndimage.md":            "example_images_test.go",
		"go-arrays-tutorial.md": "example_fit_test.go",
	} {
		examples := words(string(contents(t, source)))
		blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(string(contents(t, "../docs/"+guide)), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no Go code", guide)
		}
		for _, block := range blocks {
			if !strings.Contains(examples, words(block[1])) {
				t.Errorf("no example has this code of %s:\n%s", guide, block[1])
			}
		}
	}
}
