package nvrtc

import (
	_ "embed" // for the templates
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"ndbridge/internal/backend"
	"ndbridge/internal/dtype"
	"ndbridge/internal/errs"
)

//go:embed signature.cuh
var signatureText string

// Kernel is a function in the user's own CUDA C++.
type Kernel struct {
	Code   []byte
	Symbol string
	Params []backend.Param
}

// The bits of a parameter's code in signature.cuh, above its place in elements.
const pointerBit, constBit = 1 << 5, 1 << 6

var elements = []backend.Param{
	{Spelling: "(another type)"},
	{Spelling: "bool", Type: dtype.Bool},
	{Spelling: "char", Type: dtype.Int8}, {Spelling: "unsigned char", Type: dtype.Uint8},
	{Spelling: "short", Type: dtype.Int16}, {Spelling: "unsigned short", Type: dtype.Uint16},
	{Spelling: "int", Type: dtype.Int32}, {Spelling: "unsigned", Type: dtype.Uint32},
	{Spelling: "long", Type: dtype.Int64}, {Spelling: "unsigned long", Type: dtype.Uint64},
	{Spelling: "half", Type: dtype.Float16},
	{Spelling: "float", Type: dtype.Float32}, {Spelling: "double", Type: dtype.Float64},
	{Spelling: "float2", Type: dtype.Float32, Lanes: 2}, {Spelling: "double2", Type: dtype.Float64, Lanes: 2},
	{Spelling: "float4", Type: dtype.Float32, Lanes: 4},
}

var (
	openCLKernel = regexp.MustCompile(`\b(__)?kernel\s+void\b`)
	// mangledInt is how a symbol spells a template's argument.
	mangledInt = regexp.MustCompile(`Li(\d+)E`)
)

// CompileKernel builds a __global__ function, whose name may be that of a
// template's instance. The compiler spells its parameters' types into a symbol.
func (c *Compiler) CompileKernel(source, name string) (*Kernel, error) {
	if strings.ContainsRune(source+name, 0) {
		return nil, errs.New(errs.ErrBuild, "a kernel's source and name may not hold a NUL character")
	}
	signature := "ndbridge::signature<decltype(ndbridge::codes(&" + name + "))>"
	code, symbols, err := c.compile(source+"\n\n"+signatureText, includeOptions(), name, signature)
	if err != nil && openCLKernel.MatchString(source) {
		err = fmt.Errorf("a cuda device takes CUDA C, with __global__ functions, and not OpenCL C: %w", err)
	}
	if err != nil {
		return nil, err
	}
	k := &Kernel{Code: code, Symbol: symbols[0]}
	for _, match := range mangledInt.FindAllStringSubmatch(symbols[1], -1) {
		bits, _ := strconv.Atoi(match[1])
		p := elements[bits%pointerBit]
		p.Lanes, p.Const = max(p.Lanes, 1), bits&constBit != 0
		if bits&pointerBit != 0 {
			p.Space, p.Spelling = backend.Global, p.Spelling+"*"
		}
		k.Params = append(k.Params, p)
	}
	return k, nil
}
