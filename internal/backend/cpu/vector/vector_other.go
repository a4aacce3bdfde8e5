//go:build !amd64 || purego

package vector

import "unsafe"

// With no vectors, width is zero and nothing calls these. They are functions,
// because an argument to a variable would escape to the heap.

const noVectors = "vector: no vector instructions"

func copyEvery2nd32(_, _ unsafe.Pointer, _ int)                           { panic(noVectors) }
func copyEvery2nd64(_, _ unsafe.Pointer, _ int)                           { panic(noVectors) }
func copyReversed32(_, _ unsafe.Pointer, _ int)                           { panic(noVectors) }
func copyReversed64(_, _ unsafe.Pointer, _ int)                           { panic(noVectors) }
func runChain(*Chain)                                                     { panic(noVectors) }
func packTruthsAVX2(*uint64, *byte, int) int                              { panic(noVectors) }
func addFloatRows(*Tile, int)                                             { panic(noVectors) }
func multiplyFloats(*Tile, int)                                           { panic(noVectors) }
func dotFloats(_ unsafe.Pointer, _ int, _, _ unsafe.Pointer, _, _, _ int) { panic(noVectors) }
func sortFewUint32(unsafe.Pointer, int)                                   { panic(noVectors) }
func sortFewUint64(unsafe.Pointer, int)                                   { panic(noVectors) }
func partitionUint32(unsafe.Pointer, int, uint64) int                     { panic(noVectors) }
func partitionUint64(unsafe.Pointer, int, uint64) int                     { panic(noVectors) }
func recodeUint32(_, _ unsafe.Pointer, _ int, _ *Recoding) bool           { panic(noVectors) }
func recodeUint64(_, _ unsafe.Pointer, _ int, _ *Recoding) bool           { panic(noVectors) }
