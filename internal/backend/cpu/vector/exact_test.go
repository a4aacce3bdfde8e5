package vector

import (
	"bytes"
	"testing"

	"ndbridge/internal/dtype"
)

func TestExactLoopsMatchTheirTwins(t *testing.T) {
	const n = 10007
	for _, s := range subjects(t) {
		if s.approximate {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			operands := s.draw(n)
			ours, twins := s.compute(s.loop, n, operands), s.compute(s.twin, n, operands)
			part := dtype.Part(s.result)
			for i := range len(ours) / part.Size() {
				got, want := element(ours, part, i), element(twins, part, i)
				if got == want || isNaN(got, part) && isNaN(want, part) {
					continue
				}
				for k, operand := range operands {
					size := s.operands[k].Size()
					t.Logf("operand %d has the bytes %x", k, operand[i*part.Size()/s.result.Size()*size:][:size])
				}
				t.Fatalf("got %#x, want %#x", got, want)
			}
		})
	}
}

func TestBothWidthsGiveTheSameBits(t *testing.T) {
	if width != 64 {
		t.Skip("no AVX-512")
	}
	defer func() { width = 64 }()
	const n = 4099
	for _, s := range subjects(t) {
		operands := s.draw(n)
		width = 64
		wide := s.compute(s.loop, n, operands)
		if width = 32; !bytes.Equal(wide, s.compute(s.loop, n, operands)) {
			t.Errorf("%s differs", s.name)
		}
	}
}
