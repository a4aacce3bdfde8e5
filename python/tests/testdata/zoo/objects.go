// Package zoo has one of each kind of thing that nd.go.load binds.
package zoo

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"ndbridge/bridge"
)

// Point is a place in the plane.
type Point struct {
	// X runs to the right.
	X float64
	Y float64 // Y runs up.
}

// Plus adds two points.
func (p Point) Plus(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }
func (p Point) Area() float64      { return 0 }

type Shape interface{ Area() float64 }

type Box struct {
	Point
	Size Point
	Next *Box
}

func (b *Box) Area() float64  { return b.Size.X * b.Size.Y }
func (b *Box) Self() *Box     { return b }
func Grow(b *Box, by float64) { b.Size.X += by }
func GrowCopy(b Box) Box {
	b.Size.X++
	return b
}

type secret struct{ side float64 }

func (s *secret) Area() float64 { return s.side * s.side }

var theSecret = &secret{3}

func Secret() Shape { return theSecret }
func Largest(shapes ...Shape) (largest Shape) {
	for _, s := range shapes {
		if largest == nil || s.Area() > largest.Area() {
			largest = s
		}
	}
	return largest
}

// Tally is not safe for concurrent use.
type Tally struct {
	counts map[int]int
	hook   func(int)
}

func NewTally() *Tally { return &Tally{counts: map[int]int{}} }
func (t *Tally) Add(n int) {
	for i := range n {
		t.counts[i]++
	}
}
func (t *Tally) Count(key int) int        { return t.counts[key] }
func (t *Tally) Len() int                 { return len(t.counts) }
func (t *Tally) String() string           { return "tally of " + strconv.Itoa(len(t.counts)) }
func (t *Tally) All() iter.Seq2[int, int] { return maps.All(t.counts) }
func (t *Tally) Clone() *Tally            { return &Tally{counts: maps.Clone(t.counts)} }
func (t *Tally) Close() error             { clear(t.counts); return nil }
func (t *Tally) Call(f func())            { f() }
func (t *Tally) SetHook(f func(int))      { t.hook = f }
func (t *Tally) Fire()                    { Parallel(1, t.hook) }
func (t *Tally) Fan(n int, f func(int))   { Parallel(n, f) }

// Gate is made for concurrent use.
type Gate struct {
	mu     sync.Mutex
	opened chan struct{}
}

func NewGate() *Gate  { return &Gate{opened: make(chan struct{})} }
func (g *Gate) Wait() { <-g.opened }
func (g *Gate) Open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	close(g.opened)
}

// Server has the shape of net/http's.
type Server struct {
	Handlers map[string]func()
	Options  *Tally
	mu       sync.Mutex
	opened   chan struct{}
}

func NewServer() *Server { return &Server{opened: make(chan struct{})} }
func (s *Server) Wait()  { <-s.opened }
func (s *Server) Open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.opened)
}

// Store keeps what it is given.
type Store struct {
	data  []float64
	rows  [][]float64
	array *bridge.Array
}

func NewStore(data []float64) *Store            { return &Store{data: data} }
func (s *Store) Keep(data []float64)            { s.data = data }
func (s *Store) KeepRows(rows [][]float64)      { s.rows = rows }
func (s *Store) KeepArray(x *bridge.Array)      { s.array = x }
func (s *Store) Data() ([]float64, [][]float64) { return s.data, s.rows }
func (s *Store) Array() *bridge.Array           { return s.array }
func (s *Store) Address(x []float64) uintptr    { return uintptr(unsafe.Pointer(&x[0])) }
func (s *Store) Shift(dst, src []float64) {
	s.data = dst
	for i := range dst {
		dst[i] = src[i] + 1
	}
}

var living atomic.Int64

type Counted struct{ Name string }

func NewCounted() *Counted {
	c := new(Counted)
	living.Add(1)
	runtime.AddCleanup(c, func(int) { living.Add(-1) }, 0)
	return c
}

func Living() int64 {
	runtime.GC()
	return living.Load()
}

type Binary struct{ n byte }

func NewBinary(n byte) *Binary                   { return &Binary{n} }
func (b *Binary) N() byte                        { return b.n }
func (b *Binary) MarshalBinary() ([]byte, error) { return []byte{b.n}, nil }
func (b *Binary) UnmarshalBinary(data []byte) error {
	if len(data) != 1 {
		return errors.New("not one byte")
	}
	b.n = data[0]
	return nil
}

// Labelled would lose its label to the methods that it embeds.
type Labelled struct {
	Binary
	Label string
}

type Names []string

func (n Names) Sort()         { slices.Sort(n) }
func (n *Names) Add(s string) { *n = append(*n, s) }

type Scores map[string]int

func (s Scores) Total() (total int) {
	for _, n := range s {
		total += n
	}
	return total
}

func NewScores() Scores { return Scores{"a": 1, "b": 2} }

type Celsius float64

func (c Celsius) Kelvin() float64 { return float64(c) + 273 }
func (c Celsius) String() string  { return fmt.Sprintf("%g C", float64(c)) }
func (c *Celsius) Warm()          { *c++ }
func Boiling() Celsius            { return 100 }

// Share gives another object over the same map.
func Share(t *Tally) *Tally { return &Tally{counts: t.counts} }

// Hider's method hides the field that it embeds.
type Hider struct{ Point }

func (Hider) X() string { return "method" }

// Key is a value that does not show its fields.
type Key struct{ id int }

func NewKey(id int) Key { return Key{id} }
func (k Key) ID() int   { return k.id }
