package pcg

// Seeded returns the stream of numpy.random.PCG64(seed). The constants are those
// of NumPy's SeedSequence, which spreads a seed's bits over the whole state.
func Seeded(seed uint64) Stream {
	pool := [4]uint32{uint32(seed), uint32(seed >> 32)}
	absorb := hasher(0x43b0d7e5, 0x931e8875)
	for i := range pool {
		pool[i] = absorb(pool[i])
	}
	for from := range pool {
		for to := range pool {
			if from != to {
				mixed := 0xca01f9dd*pool[to] - 0x4973f715*absorb(pool[from])
				pool[to] = mixed ^ mixed>>16
			}
		}
	}
	var words [4]uint64
	squeeze := hasher(0x8b51f9dd, 0x58f38ded)
	for half := range 2 * len(words) {
		words[half/2] |= uint64(squeeze(pool[half%len(pool)])) << (32 * (half % 2))
	}
	increment := Uint128{words[2]<<1 | words[3]>>63, words[3]<<1 | 1}
	return Stream{increment.plus(Uint128{words[0], words[1]}), increment}.Skip(1)
}

// hasher returns a hash whose key changes with each call.
func hasher(key, factor uint32) func(uint32) uint32 {
	return func(value uint32) uint32 {
		value ^= key
		key *= factor
		value *= key
		return value ^ value>>16
	}
}
