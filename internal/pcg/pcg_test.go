package pcg

import (
	"slices"
	"testing"
)

// The words are those of numpy.random.PCG64(seed).random_raw(2).
func TestSeedsGiveNumPysWords(t *testing.T) {
	for seed, want := range map[uint64][2]uint64{
		0:                    {0xa30febcfd9c2825f, 0x4510bdf882d9d721},
		42:                   {0xc621fbcd16d92688, 0x705a5661a791ffc1},
		1099511627783:        {0xd46e9e2034de21aa, 0x415badc99c087675},
		18446744073709551615: {0xae163a7a8c47568f, 0xd86659f5f3382359},
	} {
		var got [2]uint64
		if Seeded(seed).Fill(got[:]); got != want {
			t.Errorf("seed %d gives %x, want %x", seed, got, want)
		}
	}
}

func TestSkipLandsWhereStepsDo(t *testing.T) {
	stream, all := Seeded(1), make([]uint64, 1000)
	stream.Fill(all)
	for skipped := range all {
		rest := make([]uint64, len(all)-skipped)
		if stream.Skip(skipped).Fill(rest); !slices.Equal(rest, all[skipped:]) {
			t.Fatalf("the words differ after skipping %d", skipped)
		}
	}
}
