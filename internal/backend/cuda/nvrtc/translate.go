package nvrtc

import (
	_ "embed" // for the prelude
	"regexp"
	"slices"
	"strings"
)

// translatorVersion keeps the kernel cache apart from that of other rules. Raise it
// when this file changes what it writes.
const translatorVersion = "1"

//go:embed opencl.cuh
var prelude string

var (
	token   = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"[^"\n]*"|\d[\w.]*|\w+|(?:\s|\\\n)+|.`)
	swizzle = regexp.MustCompile(`^[xyzw]{2,4}$`)
)

// spellings replaces words of OpenCL C. A pointer needs no address space in CUDA.
var spellings = map[string]string{
	"kernel": `extern "C" __global__`, "global": "", "private": "", "restrict": "__restrict__",
	"local": "__shared__", "constant": "__constant__",
}

// reserved holds the words that C++ has taken, and that C leaves to the program.
var reserved = strings.Fields(`and catch class compl decltype delete explicit export friend mutable namespace
	new not operator or protected public template this throw try typeid typename using virtual xor`)

// Translate rewrites OpenCL C 1.2 as CUDA C++, line for line. The prelude has the
// types and functions; this changes only the syntax that C++ lacks.
func Translate(source string) string {
	t := tokens(token.FindAllString(source, -1))
	out := slices.Clone(t)
	depth := 0
	for i, word := range t {
		bare := strings.TrimPrefix(word, "__")
		spelling, qualifies := spellings[bare]
		switch {
		case word == "(":
			depth++
			// The comma in (float2)(a, b) would be an operator, but not in float2(a, b).
			if closing, ok := t.vectorLiteral(i); ok {
				out[i], out[closing] = " ", ""
			}
		case word == ")":
			depth--
		case (bare == "local" || bare == "constant") && (depth > 0 || t.declaresPointer(i)):
			out[i] = ""
		case qualifies:
			out[i] = spelling
		case word == "char" && !strings.HasSuffix(t.at(t.step(i, -1)), "signed"):
			out[i] = "signed_char" // which it is not on Arm
		case slices.Contains(reserved, word):
			out[i] = word + "_"
		case t.at(i-1) == "." && swizzle.MatchString(word):
			lanes := strings.NewReplacer("x", "0,", "y", "1,", "z", "2,", "w", "3,").Replace(word)
			out[i] = "pick(" + strings.TrimSuffix(lanes, ",") + ")"
		case strings.HasPrefix(word, `"clang loop unroll(disable)`):
			out[i] = `"unroll 1"`
		}
	}
	return prelude + "namespace opencl {\n#line 1\n" + strings.Join(out, "") + "\n}\n"
}

// tokens is source, cut up with nothing left out.
type tokens []string

func (t tokens) at(i int) string {
	if i < 0 || i >= len(t) {
		return ""
	}
	return t[i]
}

// step finds the next token in a direction that is not space.
func (t tokens) step(i, direction int) int {
	for i += direction; t.at(i) != "" && strings.Trim(t[i], " \t\r\n\\") == ""; {
		i += direction
	}
	return i
}

func isWord(text string) bool {
	return text != "" && (text[0] == '_' || 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z')
}

// vectorLiteral reports whether (name)(a, b ...) starts at i, and where its first
// parenthesis closes.
func (t tokens) vectorLiteral(i int) (closing int, ok bool) {
	closing = i + 2
	calls := isWord(t.at(i-1)) && t[i-1] != "return" ||
		slices.Contains([]string{"if", "while", "switch"}, t.at(t.step(i, -1)))
	if calls || !isWord(t.at(i+1)) || t.at(closing) != ")" || t.at(t.step(closing, 1)) != "(" {
		return 0, false
	}
	depth := 0
	for _, word := range t[t.step(closing, 1):] {
		switch word {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth == 0 || depth == 1 && word == "," {
			break
		}
	}
	return closing, depth == 1
}

// declaresPointer reports whether the qualifier at i is that of a pointer's target.
func (t tokens) declaresPointer(i int) bool {
	for isWord(t.at(i)) {
		i = t.step(i, 1)
	}
	return t.at(i) == "*"
}
