// Package algorithms runs the work that a kernel program cannot express (such as
// scans, sorts, scatters, products and factorizations) on a GPU's driver.
//
// Each algorithm has plain kernels, whose work-items never meet, and which run
// on any device. Where it pays there are also tiled ones, in the *_tiles.cl
// files, whose groups share local memory. They serve the GPUs that have room.
// If a driver refuses to build or launch a tuned kernel, the plain ones run.
package algorithms

import (
	_ "embed" // for the kernels
	"fmt"
	"maps"
	"slices"
	"strings"

	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/dtype"
)

// What the tiled kernels need of a device.
const (
	groupSize  = 256
	localBytes = 32 << 10
)

//go:embed common.cl
var commonSource string

// Algorithms holds one device's kernels, each built when first needed. Like a
// backend, it takes one call at a time.
type Algorithms struct {
	target   codegen.Target
	limits   codegen.Limits
	programs map[variant]*program
}

// New returns the algorithms of a device. It builds nothing yet.
func New(target codegen.Target) *Algorithms {
	return &Algorithms{target: target, limits: target.Limits(), programs: map[variant]*program{}}
}

// variant names one specialisation of an algorithm.
type variant struct {
	algorithm string
	element   dtype.DType
}

// source is the text of a variant.
type source struct {
	defines map[string]any
	// tiled is tuned for a GPU, and vectorized for a CPU.
	plain, tiled, vectorized string
	tiledKernels             []string
	// native, if any, has the tiled kernels in one vendor's instructions, and is tried first.
	native string
}

// program is a built variant.
type program struct {
	module  codegen.Module
	entries map[string]codegen.Entry
	tuned   bool // whether the tuned kernels can run
}

func (a *Algorithms) program(v variant, write func() source) (*program, error) {
	if p := a.programs[v]; p != nil {
		return p, nil
	}
	src := write()
	tuned, tiledKernels := src.vectorized, []string(nil)
	if a.limits.GPU {
		tuned = ""
		if a.hasRoomForTiles() {
			tuned, tiledKernels = src.tiled, src.tiledKernels
		}
	}
	var p *program
	var err error
	if tuned != "" && src.native != "" {
		p, err = a.build(src.text(v.element), src.native, tiledKernels)
	}
	if codegen.NeedsPlainer(err) || err == nil && (p == nil || !p.tuned) {
		p, err = a.build(src.text(v.element), tuned, tiledKernels)
	}
	if tuned != "" && codegen.NeedsPlainer(err) {
		p, err = a.build(src.text(v.element), "", nil)
	}
	if err == nil {
		a.programs[v] = p
	}
	return p, err
}

func (a *Algorithms) hasRoomForTiles() bool {
	return a.limits.GPU && a.limits.MaxGroup >= groupSize && a.limits.LocalBytes >= localBytes
}

func (a *Algorithms) build(plain, tuned string, tiledKernels []string) (*program, error) {
	module, err := a.target.Load(plain + tuned)
	if err != nil {
		return nil, err
	}
	p := &program{module: module, entries: map[string]codegen.Entry{}, tuned: tuned != ""}
	for _, name := range tiledKernels {
		entry, err := p.entry(name)
		if err != nil {
			return nil, err
		}
		p.tuned = p.tuned && entry.MaxGroup() >= groupSize
	}
	return p, nil
}

func (s source) text(element dtype.DType) string {
	var text strings.Builder
	fmt.Fprintf(&text, "#define GROUP %d\n#define SIZE %d\n", groupSize, element.Size())
	// In a fixed order, since the text is the key of the disk cache.
	for _, name := range slices.Sorted(maps.Keys(s.defines)) {
		value := s.defines[name]
		if on, ok := value.(bool); ok {
			value = flag(on)
		}
		fmt.Fprintf(&text, "#define %s %v\n", name, value)
	}
	text.WriteString(commonSource + s.plain)
	return text.String()
}

func (p *program) entry(name string) (codegen.Entry, error) {
	if entry := p.entries[name]; entry != nil {
		return entry, nil
	}
	entry, err := p.module.Entry(name)
	if err == nil {
		p.entries[name] = entry
	}
	return entry, err
}

// saturation is about how many work-items keep the whole device busy.
func (a *Algorithms) saturation() int {
	if a.limits.GPU {
		return max(a.limits.ComputeUnits, 1) * 8 * groupSize
	}
	return max(a.limits.ComputeUnits, 1) * 4
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }

// flag is a truth value as C has it.
func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}
