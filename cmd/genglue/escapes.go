package main

import (
	"errors"
	"maps"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The bits of a verdict on a parameter, which package goload reads.
const (
	escapesToResult = 1 << iota
	contentEscapes
	escapesToHeap
)

var diagnostic = regexp.MustCompile(`^(.+:\d+:\d+): (?:leaking param( content)?: (\S+)( to result .*)?|moved to heap: (\S+)|(\S+) does not escape)$`)

// compile returns what the compiler prints.
func (r request) compile(flags, paths []string) (string, error) {
	command := exec.Command("go", slices.Concat([]string{"list", "-export"}, r.Flags, flags, []string{"--"}, paths)...)
	var output strings.Builder
	command.Dir, command.Env, command.Stderr = r.Dir, r.Env, &output
	err := command.Run()
	return output.String(), err
}

// addEscapes asks the compiler which parameters a function may keep. Go caches the answer.
func (s *survey) addEscapes(r request) error {
	paths := slices.Sorted(maps.Keys(s.undecided))
	if len(paths) == 0 {
		return nil
	}
	flags := make([]string, len(paths))
	for i, path := range paths {
		flags[i] = "-gcflags=" + path + "=-m"
	}
	output, err := r.compile(flags, paths)
	if err != nil {
		return errors.New(output)
	}
	verdicts := readVerdicts(output)
	for path, notes := range s.undecided {
		for _, n := range notes {
			for _, p := range n.parameters {
				verdict, known := verdicts[parameter{path, p.place, p.name}]
				if !known { // as for a function in assembly
					verdict = escapesToHeap
				}
				n.Escapes = append(n.Escapes, verdict)
			}
		}
	}
	return nil
}

// parameter is declared at a place such as "tree.go:12:20".
type parameter struct{ pkg, place, name string }

func readVerdicts(output string) map[parameter]int {
	verdicts := map[parameter]int{}
	var pkg string
	for line := range strings.Lines(output) {
		line = strings.TrimSuffix(line, "\n")
		if heading, is := strings.CutPrefix(line, "# "); is {
			pkg = heading
		} else if found := diagnostic.FindStringSubmatch(line); found != nil {
			verdict := escapesToHeap
			switch {
			case found[6] != "":
				verdict = 0
			case found[2] != "":
				verdict = contentEscapes
			case found[4] != "":
				verdict = escapesToResult
			}
			verdicts[parameter{pkg, path.Base(found[1]), found[3] + found[5] + found[6]}] |= verdict
		}
	}
	return verdicts
}
