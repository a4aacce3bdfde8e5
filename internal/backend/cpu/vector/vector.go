// Package vector holds the cpu device's hottest loops in vector instructions.
//
// They need an amd64 processor with AVX2, FMA and F16C, and use AVX-512 where that
// is present, with the same results. On any other, or with
// the purego build tag, Apply and Cast have no loops to offer and the reductions
// run in plain Go, with the same results.
//
// An element's result depends on its operands alone, never on its position or
// on how many are computed with it. Exact operations give the bits that package
// loops gives, NaN payloads aside; the others are within 3 ULP of the truth, and
// erfc within 6.
package vector

//go:generate go run ndbridge/cmd/genvector

import (
	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/dtype"
	"ndbridge/internal/op"
)

// The tables stay empty unless the processor can run the assembly.
var (
	operations [op.Count][dtype.Count]loops.Loop
	casts      [dtype.Count][dtype.Count]loops.Loop
)

// Apply returns the loop for an operation computed in type t, or nil.
func Apply(o op.Op, t dtype.DType) loops.Loop { return operations[o][t] }

// Cast returns the loop that converts between two types, or nil.
func Cast(from, to dtype.DType) loops.Loop { return casts[from][to] }
