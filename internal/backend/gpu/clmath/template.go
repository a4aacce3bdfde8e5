package clmath

import (
	"embed"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"ndbridge/internal/dtype"
)

//go:embed *.cl
var sources embed.FS

var (
	identifier = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	comment    = regexp.MustCompile(`(?m)^ *//.*\n`)
	// A definition runs from a line's start to a closing brace at a line's start.
	definition = regexp.MustCompile(`(?ms)^\w+ (\w+_T)\(.*?^}\n`)
)

// floatConstants holds each constant's spelling for float and for double.
var floatConstants = map[string][2]string{
	"T_MAX":     {"FLT_MAX", "DBL_MAX"},
	"T_MIN":     {"FLT_MIN", "DBL_MIN"},
	"T_EPSILON": {"FLT_EPSILON", "DBL_EPSILON"},
	"T_INF":     {"INFINITY", "((double)INFINITY)"},
	"T_NAN":     {"as_float(0x7fc00000)", "as_double(0x7ff8000000000000L)"},
	"T_PI_2":    {"M_PI_2_F", "M_PI_2"},
	"T_LN2":     {"M_LN2_F", "M_LN2"},
	"T_LOG2E":   {"M_LOG2E_F", "M_LOG2E"},
	"T_LOG10E":  {"M_LOG10E_F", "M_LOG10E"},
	// The greatest integer whose exponential is finite.
	"T_EXP_LIMIT": {"88", "709"},
}

// helpers maps the name of each helper function to its template.
var helpers = sync.OnceValue(func() map[string]string {
	templates := map[string]string{}
	files, _ := fs.Glob(sources, "*.cl") // Reading embedded files cannot fail.
	for _, file := range files {
		text, _ := sources.ReadFile(file)
		for _, match := range definition.FindAllSubmatch(comment.ReplaceAll(text, nil), -1) {
			templates[string(match[1])] = string(match[0])
		}
	}
	return templates
})

// expand fills in a template for the real type t, with args for a, b and c.
func (l *Library) expand(template string, t dtype.DType, args []string) string {
	unsigned := Type(dtype.Of(dtype.Unsigned, max(t.Size(), 4)))
	words := map[string]string{
		"T": Type(t), "T2": Type(t) + "2", "as_T": "as_" + Type(t),
		"U": unsigned, "as_U": "as_" + unsigned,
		"T_BITS": strconv.Itoa(8 * t.Size()),
	}
	for i, arg := range args {
		words["abc"[i:i+1]] = operand(arg)
	}
	return identifier.ReplaceAllStringFunc(template, func(word string) string {
		if replacement, ok := words[word]; ok {
			return replacement
		}
		if spellings, ok := floatConstants[word]; ok {
			return spellings[t.Size()/8]
		}
		if strings.HasSuffix(word, "_T") {
			return l.helper(word, t)
		}
		return word
	})
}

// helper defines a helper function for type t, once, and returns its name.
func (l *Library) helper(name string, t dtype.DType) string {
	instance := "nd_" + strings.TrimSuffix(name, "T") + Type(t)
	if !l.defined[instance] {
		if l.defined == nil {
			l.defined = map[string]bool{}
		}
		l.defined[instance] = true
		function := l.expand(helpers()[name], t, nil)
		l.functions = append(l.functions, function)
	}
	return instance
}
