package op_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strings"
	"testing"
	"unsafe"

	"ndbridge/internal/backend/cpu/loops"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
	"ndbridge/internal/op"
)

// job is one operation or cast with its operands: first the examples, and then
// random ones, for which the plain Go loop gives the result to expect.
type job struct {
	instr    kernel.Instr
	types    []dtype.DType // of the operands
	loop     loops.Loop
	bound    float64
	operands [3][]dtype.Bits
	want     []dtype.Bits
	examples int
}

func (j *job) fill(cases []string, r *rand.Rand) {
	draws := 500
	if stress {
		draws = 20000
	}
	var results []dtype.Bits
	for _, c := range cases {
		fields := strings.Fields(c)
		for i, t := range j.types {
			j.operands[i] = append(j.operands[i], parse(t, fields[i]))
		}
		results = append(results, parse(j.instr.Type, fields[len(j.types)+1]))
	}
	for i, t := range j.types {
		for range draws {
			j.operands[i] = append(j.operands[i], draw(t, r))
		}
	}
	j.want = j.byPlainLoop()
	j.examples = copy(j.want, results)
}

func (j *job) byPlainLoop() []dtype.Bits {
	var in [3]unsafe.Pointer
	for i, t := range j.types {
		in[i] = unsafe.Pointer(&pack(t, j.operands[i])[0])
	}
	n := len(j.operands[0])
	out := make([]byte, n*j.instr.Type.Size())
	j.loop(n, unsafe.Pointer(&out[0]), in[0], in[1], in[2])
	return unpack(j.instr.Type, out)
}

// check reports the first few wrong results.
func (j *job) check(t *testing.T, results []dtype.Bits) {
	t.Helper()
	wrong := 0
	for i, got := range results {
		if j.accepts(i, got) {
			continue
		}
		name := "cast to " + j.instr.Type.String()
		if j.instr.Code == kernel.Apply {
			name = j.instr.Op.String()
		}
		for k, typ := range j.types {
			name += fmt.Sprintf(" %s(%v)", typ, j.operands[k][i].Value(typ))
		}
		t.Errorf("%s = %v, want %v", name, got.Value(j.instr.Type), j.want[i].Value(j.instr.Type))
		if wrong++; wrong == 3 {
			return
		}
	}
}

func (j *job) accepts(i int, result dtype.Bits) bool {
	t := j.instr.Type
	if result == j.want[i] || !t.Is(dtype.Inexact) {
		return result == j.want[i]
	}
	got, want := number(t, result), number(t, j.want[i])
	if j.bound == 0 {
		return agree(real(got), real(want), 0) && agree(imag(got), imag(want), 0)
	}
	f := formats[dtype.Part(t)]
	size, conditioning := j.errorScale(i, cmplx.Abs(want))
	// What is expected has an error too: that of rounding, or of the plain loop.
	ulps := j.bound + 0.5
	if i >= j.examples {
		ulps = j.bound + min(j.bound, 6)
	}
	unit := max(math.Ldexp(1, math.Ilogb(min(size, f.greatest))+1-f.digits), f.least)
	tolerance := ulps * conditioning * unit
	if i >= j.examples && j.overflows(i, size+tolerance > f.greatest, conditioning) {
		return true
	}
	if t == dtype.Float32 && j.types[0] == t && cmplx.IsInf(want) && !cmplx.IsInf(got) {
		// The bound is on the distance from the true result, which rounding to
		// infinity has lost.
		return math.Abs(real(got)-j.inFloat64(i)) <= j.bound*unit
	}
	if cmplx.IsInf(want) || cmplx.IsNaN(want) {
		// Beside a NaN, the standard leaves most signs open.
		if math.IsNaN(real(want)) || math.IsNaN(imag(want)) {
			got, want = unsigned(got), unsigned(want)
		}
		near := func(x, y float64) bool { return agree(x, y, math.Ldexp(ulps*math.Abs(y), 1-f.digits)) }
		return near(real(got), real(want)) && near(imag(got), imag(want))
	}
	// A part that underflows may come out as either zero.
	signs := i >= j.examples && t.Is(dtype.Complex) ||
		agree(real(got), real(want), tolerance) && agree(imag(got), imag(want), tolerance)
	return signs && cmplx.Abs(got-want) <= tolerance
}

func (j *job) inFloat64(i int) (result float64) {
	var in [3]float64
	for k, t := range j.types {
		in[k] = real(number(t, j.operands[k][i]))
	}
	loops.Apply(j.instr.Op, dtype.Float64)(1,
		unsafe.Pointer(&result), unsafe.Pointer(&in[0]), unsafe.Pointer(&in[1]), unsafe.Pointer(&in[2]))
	return result
}

// errorScale returns the magnitude whose last place is the bound's unit, and the
// factor on the bound, as op.Bound.Of says.
func (j *job) errorScale(i int, result float64) (size, conditioning float64) {
	t := j.types[0]
	switch {
	case j.instr.Op == op.LogAddExp:
		return max(result, math.Abs(max(real(number(t, j.operands[0][i])), real(number(t, j.operands[1][i]))))), 1
	case j.instr.Op == op.Gammaln:
		return max(result, 1), 1
	case j.instr.Op == op.Pow && t.Is(dtype.Complex):
		if a, b := number(t, j.operands[0][i]), number(t, j.operands[1][i]); a != 0 {
			return result, 1 + cmplx.Abs(b) + cmplx.Abs(b*cmplx.Log(a))
		}
	}
	return result, 1
}

// overflows reports whether no bound speaks for a complex result: its modulus is
// out of range although its operands are finite, or it has no right digits.
func (j *job) overflows(i int, outOfRange bool, conditioning float64) bool {
	finite := j.types[0].Is(dtype.Complex)
	for k, t := range j.types {
		z := number(t, j.operands[k][i])
		finite = finite && !cmplx.IsInf(z) && !cmplx.IsNaN(z)
	}
	return finite && outOfRange || math.IsNaN(conditioning) || conditioning > 1e4
}

// agree compares within a tolerance, but zeros by sign and the non-finite exactly.
func agree(got, want, tolerance float64) bool {
	switch {
	case math.IsNaN(want):
		return math.IsNaN(got)
	case got == want:
		return math.Signbit(got) == math.Signbit(want)
	}
	return !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance
}

func unsigned(z complex128) complex128 { return complex(math.Abs(real(z)), math.Abs(imag(z))) }

func pack(t dtype.DType, values []dtype.Bits) []byte {
	bytes := make([]byte, 0, len(values)*t.Size())
	for i := range values {
		bytes = append(bytes, values[i].Bytes(t)...)
	}
	return bytes
}

func unpack(t dtype.DType, bytes []byte) []dtype.Bits {
	values := make([]dtype.Bits, len(bytes)/t.Size())
	for i := range values {
		copy(values[i].Bytes(t), bytes[i*t.Size():])
	}
	return values
}
