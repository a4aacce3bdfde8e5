package vector

import (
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
