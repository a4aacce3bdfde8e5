package codegen

import (
	"cmp"
	_ "embed" // for the kernel's text
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ndbridge/internal/backend/gpu/clmath"
)

const (
	// Compile times bound a bundle.
	maxMembers, maxBundleInstrs = 32, 600
	// maxBundles is how many a variant stays in.
	maxBundles = 8
	// Demand is judged each time that bundles could have saved windowLaunches. One is
	// compiled once it could have saved memberLaunches for each of its members.
	windowLaunches, memberLaunches = 512, 256
)

// bundle is a kernel that can run any sequence of launches of its members.
type bundle struct {
	members []*variant
	entry   Entry // nil if the driver has refused it
}

// covers counts the launches that it can run, from the first on.
func (b *bundle) covers(held []Held) (count int) {
	for b.entry != nil && count < len(held) && held[count].Small && slices.Contains(b.members, held[count].variant) {
		count++
	}
	return count
}

// demand finds the variants that a loop keeps launching together.
type demand struct {
	missed int
	// Each map gives, for the variants of a window, how many windows in a row had them.
	current, previous map[*variant]int
}

// note counts the launches that a batch could have saved, and returns the members
// of a bundle once that is worth compiling.
func (d *demand) note(held []Held, missed int) []*variant {
	if missed <= 0 {
		return nil
	}
	if d.current == nil {
		d.current = map[*variant]int{}
	}
	for i := range held {
		d.current[held[i].variant] = d.previous[held[i].variant] + 1
	}
	if d.missed += missed; d.missed < windowLaunches {
		return nil
	}
	d.missed, d.previous, d.current = 0, d.current, nil
	members, windows := steadiest(d.previous)
	// A bundle of those that have several already is less likely to help.
	fewest := maxBundles
	for _, v := range members {
		fewest = min(fewest, len(v.bundles))
	}
	if len(members) == 0 || windows*windowLaunches < len(members)*memberLaunches<<fewest {
		return nil
	}
	d.previous = nil
	return members
}

// steadiest picks the variants of two windows or more that fit in a bundle, in an
// order that is the same in every process, for the sake of the kernel cache.
func steadiest(windowsOf map[*variant]int) (members []*variant, windows int) {
	var candidates []*variant
	for v, n := range windowsOf {
		if n > 1 {
			candidates, windows = append(candidates, v), max(windows, n)
		}
	}
	byKey := func(a, b *variant) int {
		return cmp.Or(cmp.Compare(a.form, b.form), slices.Compare(a.of.program.AppendKey(nil), b.of.program.AppendKey(nil)))
	}
	slices.SortFunc(candidates, func(a, b *variant) int {
		return cmp.Or(cmp.Compare(len(a.bundles), len(b.bundles)), byKey(a, b))
	})
	instrs := 0
	for _, v := range candidates {
		if instrs += len(v.of.program.Instrs); len(members) < maxMembers && instrs <= maxBundleInstrs &&
			v.group == candidates[0].group && (v.group == 1) == v.of.serial() {
			members = append(members, v)
		}
	}
	slices.SortFunc(members, byKey)
	return members, windows
}

//go:embed cl/batch.cl
var batchText string

var (
	// ownNames are the types and functions that a variant's source defines.
	ownNames  = strings.Fields("Result ResultPack Value Total Params Divisor Axis Axes evaluate identity combine term beats run")
	macroName = regexp.MustCompile(`(?m)^#define (\w+)`)
)

// bundleSource writes each member's own source, with its names kept apart, and
// then the kernel that calls them.
func bundleSource(members []*variant, tapeWords int) string {
	var math clmath.Library
	var text, cases, params, table strings.Builder
	group, sharedBytes := members[0].group, 0
	fmt.Fprintf(&text, "#define BATCH_GROUP %d\n#define ON_TAPE(Type) %s Type *\n", group, [...]string{"private", "local"}[flag(group > 1)])
	for n, v := range members {
		var own strings.Builder
		for _, name := range ownNames {
			fmt.Fprintf(&own, "#define %s %[1]s_%d\n", name, n)
		}
		own.WriteString(v.of.body(v, &math))
		text.WriteString(own.String())
		for _, macro := range macroName.FindAllStringSubmatch(own.String(), -1) {
			fmt.Fprintf(&text, "#undef %s\n", macro[1])
		}
		cases.WriteString(memberCase(n, v))
		if v.form == reducing {
			sharedBytes = max(sharedBytes, group*v.of.totalSize())
		}
	}
	for i := range tableSize {
		fmt.Fprintf(&params, " global uchar *buffer%d,", i)
		fmt.Fprintf(&table, " buffer%d,", i)
	}
	fmt.Fprintf(&text, "#define TAPE_WORDS %d\n#define TABLE_SIZE %d\n#define SHARED_PAIRS %d\n",
		tapeWords, tableSize, max(ceilDiv(sharedBytes, 2*wordBytes), 1))
	fmt.Fprintf(&text, "#define TABLE_PARAMS%s\n#define TABLE%s\n#define MEMBERS%s\n", &params, &table, &cases)
	return math.Source() + "\n" + text.String() + hintsText + batchText
}

// memberCase calls a member for each of a record's groups.
func memberCase(n int, v *variant) string {
	var buffers []string
	for _, in := range v.of.buffered {
		buffers = append(buffers, clmath.Type(in.Type))
	}
	buffers = append(buffers, fmt.Sprint("Result_", n))
	after := ""
	if v.form == reducing {
		total := fmt.Sprint("Total_", n)
		buffers, after = append(buffers, total, total), "SYNCHRONIZE; " // the next group reuses the local memory
	}
	var args strings.Builder
	for i, name := range buffers {
		fmt.Fprintf(&args, "(global %s *)BUFFER(%d), ", name, i)
	}
	return fmt.Sprintf(" \\\n  case %d: EACH_GROUP { run_%[1]d(%s(ON_TAPE(const Params_%[1]d))(record + %[3]d), group, shared); %s} break;",
		n, &args, 1+ceilDiv(len(buffers), wordBytes), after)
}
