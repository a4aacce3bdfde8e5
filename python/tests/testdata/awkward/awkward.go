// Package awkward has names and comments that Python could mistake: """ \N{x} é.
// Requires-Dist: nothing
//
// # mypy: ignore-errors
package awkward

import "fmt"

func init() { fmt.Println("awkward is starting") }

// Quoted ends with a quote, after a backslash: ”'; raise SystemExit \"
func Quoted(lambda, from, class, str, int, self, _t float64, _, _ bool) float64 { return lambda }

// Größe is measured in µm, and has four quotes: """"
func Größe(µ, λ float64) float64 { return µ * λ }

// None, True and Ｗide cannot be written in Python.
func None() {}
func Ｗide() {}

const (
	True = "\"\"\"\x00\n"
	Text = "\"\"\"\x00\n\\"
)

type (
	Any       struct{ None, Exception int }
	Exception struct {
		Any  Any
		Next *Exception
	}
	BaseException = Any
	Vector        = []float64
	Tree          []Tree
	Graph         map[string]Graph
	Step          func(rest ...int) Step
	Flag          bool
	Feed          chan Any
	Pair          [2]string
	Label         string
	Mode          uint8
)

func (e *Exception) Exception(Any Any) *Exception { return e }
func (f Flag) Not() Flag                          { return !f }
func (p Pair) First() Label                       { return Label(p[0]) }
func (l Label) Len() int                          { return len(l) }
func (m Mode) Next() Mode                         { return m + 1 }

const (
	Off Mode = iota
	False
	Next
)

func Nest(t Tree, g Graph, s Step, f Feed) (Tree, Graph, Step, Feed) { return t, g, s, f }
