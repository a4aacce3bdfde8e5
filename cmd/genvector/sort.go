package main

import (
	"fmt"
	"math/bits"

	"ndbridge/internal/dtype"
)

// The steps of a quicksort of unsigned keys, in AVX-512.
const (
	// A sorting network holds its keys in at most this many registers.
	networkVectors = 16
	// A partition reads this many vectors at a time from one end.
	blockVectors = 4
	xorOfThree   = "$0x96" // as VPTERNLOG spells it
)

func sortFunctions() (all []function, tables []table) {
	for _, t := range []dtype.DType{dtype.Uint32, dtype.Uint64} {
		shuffles := shuffleTable(t)
		tables = append(tables, shuffles)
		all = append(all,
			function{"sortFew" + title(t), "(keys unsafe.Pointer, n int)", 0, 16, sortFew(t, shuffles)},
			function{
				"partition" + title(t), "(keys unsafe.Pointer, n int, pivot uint64) (less int)",
				3 * blockVectors * wideBytes, 32, partition(t, shuffles),
			},
			function{"recode" + title(t), "(dst, src unsafe.Pointer, n int, r *Recoding) (special bool)", 0, 33, recode(t)})
	}
	return all, append(tables, splitTable())
}

// shuffleTable has a vector for each m, that takes lane i from lane i^m. Two
// follow that interleave the low, and the high, halves of two registers.
func shuffleTable(t dtype.DType) table {
	lanes := wideBytes / t.Size()
	shuffles := table{"shuffles" + title(t), make([]uint64, (lanes+2)*wideBytes/8)}
	for i := range (lanes + 2) * lanes {
		m, lane := i/lanes, i%lanes
		from := lane ^ m
		if m >= lanes {
			from = (m-lanes)*lanes/2 + lane/2 + lane%2*lanes
		}
		shuffles.words[i*t.Size()/8] |= uint64(from) << (i * t.Size() % 8 * 8)
	}
	return shuffles
}

// splitTable has, for each mask of eight lanes, a byte for each lane: first those
// that the mask names, and then the others.
func splitTable() table {
	splits := table{"splits", make([]uint64, 256)}
	for mask := range splits.words {
		low, high := 0, bits.OnesCount(uint(mask))
		for lane := range 8 {
			place := &high
			if mask>>lane&1 == 1 {
				place = &low
			}
			splits.words[mask] |= uint64(lane) << (8 * *place)
			*place++
		}
	}
	return splits
}

// firstLanes sets a mask to as many lanes as a register counts, from 0 to 255.
func firstLanes(e *emitter, count, mask string) {
	e.do("MOVL $-1, AX")
	e.do("BZHIL %s, AX, AX", count)
	e.do("KMOVW AX, %s", mask)
}

func moveMasked(t dtype.DType) string { return fmt.Sprint("VMOVDQU", 8*t.Size()) }

// sortFew sorts keys in the fewest registers that hold them, padded with the greatest.
func sortFew(t dtype.DType, shuffles table) string {
	e, lanes := newEmitter(t, nil), wideBytes/t.Size()
	e.do("MOVQ keys+0(FP), SI")
	e.do("MOVQ n+8(FP), CX")
	e.do("XORL BX, BX")
	for vectors := 1; vectors <= networkVectors; vectors *= 2 {
		e.do("CMPQ CX, $%d", vectors*lanes)
		e.do("JGT over%d", vectors)
		net := newNetwork(e, shuffles, vectors)
		maskFor := func(i int) {
			e.do("MOVQ CX, DX")
			e.do("SUBQ $%d, DX", i*lanes)
			e.do("CMOVQLT BX, DX")
			firstLanes(e, "DX", "K1")
		}
		for i, register := range net.held {
			if i < vectors/2 {
				e.do("VMOVDQU64 %d(SI), %s", i*wideBytes, register)
				continue
			}
			maskFor(i)
			e.do("VPTERNLOGD $0xff, %s, %[1]s, %[1]s", register)
			e.do("%s %d(SI), K1, %s", moveMasked(t), i*wideBytes, register)
		}
		net.sort()
		for i, register := range net.held {
			if i < vectors/2 {
				e.do("VMOVDQU64 %s, %d(SI)", register, i*wideBytes)
				continue
			}
			maskFor(i)
			e.do("%s %s, K1, %d(SI)", moveMasked(t), register, i*wideBytes)
		}
		e.do("JMP done")
		e.label(fmt.Sprint("over", vectors))
	}
	e.label("done")
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}

// network writes a bitonic sort. Its wires are numbered down the registers first,
// so that most comparisons need no shuffle.
type network struct {
	*emitter
	shuffles table
	held     []string // the registers that hold the keys
	spare    string
}

func newNetwork(e *emitter, shuffles table, vectors int) *network {
	net := &network{emitter: e, shuffles: shuffles, spare: fmt.Sprint("Z", vectors)}
	for i := range vectors {
		net.held = append(net.held, fmt.Sprint("Z", i))
	}
	return net
}

func (n *network) sort() {
	for run := 2; run <= len(n.held)*wideBytes/n.t.Size(); run *= 2 {
		n.stage(run - 1)
		for distance := run / 4; distance > 0; distance /= 2 {
			n.stage(distance)
		}
	}
	n.transpose()
}

// stage orders each wire i with wire i^flip. The greater of two keys is their
// exclusive or with the lesser, which another port computes.
func (n *network) stage(flip int) {
	across, down := flip/len(n.held), flip%len(n.held)
	if across > 0 {
		upper, top := 0, 1<<(bits.Len(uint(across))-1)
		for lane := range wideBytes / n.t.Size() {
			upper |= lane & top / top << lane
		}
		n.do("MOVL $%#x, AX", upper)
		n.do("KMOVW AX, K2")
		n.do("VMOVDQU64 %s, Z31", n.shuffles.address(across*wideBytes))
	}
	for i, a := range n.held {
		if i^down < i {
			continue
		}
		b, result := n.held[i^down], n.spare
		if across == 0 {
			n.do("VPMINU{i} %s, %s, %s", a, b, result)
			n.do("VPTERNLOGD %s, %s, %s, %s", xorOfThree, a, result, b)
		} else {
			n.do("VPERM{i} %s, Z31, Z30", b)
			n.do("VPMINU{i} %s, Z30, %s", a, result)
			n.do("VPTERNLOG{i} %s, %s, Z30, K2, %s", xorOfThree, a, result)
			if down > 0 {
				n.do("VPTERNLOGD %s, %s, %s, Z30", xorOfThree, a, result)
				n.do("VPERM{i} Z30, Z31, %s", b)
			}
		}
		n.held[i], n.spare = result, a
	}
}

// transpose puts the wires in the order of memory, by perfect shuffles.
func (n *network) transpose() {
	half, lanes := len(n.held)/2, wideBytes/n.t.Size()
	if half > 0 {
		n.do("VMOVDQU64 %s, Z30", n.shuffles.address(lanes*wideBytes))
		n.do("VMOVDQU64 %s, Z31", n.shuffles.address((lanes+1)*wideBytes))
	}
	for range bits.Len(uint(half)) {
		var shuffled []string
		for i, a := range n.held[:half] {
			b := n.held[half+i]
			n.do("VMOVDQA64 %s, %s", a, n.spare)
			n.do("VPERMT2{i} %s, Z30, %s", b, n.spare)
			n.do("VPERMT2{i} %s, Z31, %s", b, a)
			shuffled, n.spare = append(shuffled, n.spare, a), b
		}
		n.held = shuffled
	}
}

// partition moves the keys below the pivot to the front, in place. It sets some
// keys aside, and always reads from the end that has less room, so both ends
// can take whole vectors. It reads a block ahead, to hide the wait for that choice.
//
// R8 and R9 bound the keys not yet read, and R10 and R11 the places not yet written.
func partition(t dtype.DType, shuffles table) string {
	const block = blockVectors * wideBytes
	e, size := newEmitter(t, nil), t.Size()
	lanes := wideBytes / size
	each := func(format string, first int) {
		for i := range blockVectors {
			e.do(format, i*wideBytes, first+i)
		}
	}
	e.do("MOVQ keys+0(FP), R10")
	e.do("MOVQ n+8(FP), CX")
	e.do("MOVQ pivot+16(FP), AX")
	e.do("VPBROADCAST{i} AX, Z31")
	e.do("VMOVDQU64 %s, Z30", shuffles.address((lanes-1)*wideBytes))
	e.do("LEAQ %s, R12", splitTable().address(0))
	e.do("LEAQ (R10)(CX*%d), R11", size)
	e.do("ANDQ $%d, CX", block/size-1)
	e.do("ADDQ $%d, CX", block/size) // how many are set aside at the far end
	e.do("IMUL3Q $-%d, CX, R9", size)
	e.do("ADDQ R11, R9")
	e.do("LEAQ %d(R10), R8", block)
	e.do("LEAQ %d(SP), SI", block)
	for i := range 2 * blockVectors {
		e.do("VMOVDQU64 %d(R11), Z0", i*wideBytes-2*block)
		e.do("VMOVDQU64 Z0, %d(SI)", i*wideBytes)
	}
	each("VMOVDQU64 %d(R10), Z%d", 0)

	e.label("block")
	e.do("LEAQ (R8)(R9*1), AX")
	e.do("LEAQ (R10)(R11*1), BX")
	e.do("LEAQ %d(R8), DX", block)
	e.do("LEAQ -%d(R9), DI", block)
	e.do("MOVQ R8, SI")
	e.do("CMPQ AX, BX")
	e.do("CMOVQCS DX, R8")
	e.do("CMOVQCC DI, R9")
	e.do("CMOVQCC DI, SI")
	each("VMOVDQU64 %d(SI), Z%d", blockVectors)
	for i := range blockVectors {
		e.do("PREFETCHT0 %d(R8)", 4*block+i*wideBytes)
		e.do("PREFETCHT0 %d(R9)", -5*block+i*wideBytes)
		e.do("VPCMPU{i} $1, Z31, Z%d, K1", i)
		e.do("KMOVW K1, AX")
		high := "Z8"
		if lanes == 8 {
			e.do("VPMOVZXBQ (R12)(AX*8), Z8")
			e.do("VPERMQ Z%d, Z8, Z8", i)
		} else {
			high = "Z9"
			e.do("KNOTW K1, K2")
			e.do("VPCOMPRESSD.Z Z%d, K1, Z8", i)
			e.do("VPCOMPRESSD.Z Z%d, K2, Z9", i)
			e.do("VPERMD Z9, Z30, Z9")
		}
		e.do("POPCNTL AX, AX")
		e.do("VMOVDQU64 Z8, (R10)")
		e.do("VMOVDQU64 %s, -%d(R11)", high, wideBytes)
		e.do("LEAQ (R10)(AX*%d), R10", size)
		e.do("LEAQ -%d(R11)(AX*%d), R11", wideBytes, size)
		e.do("VMOVDQA64 Z%d, Z%d", blockVectors+i, i)
	}
	e.do("CMPQ R8, R9")
	e.do("JNE block")

	// The last block joins those set aside, and they are stored exactly.
	e.do("ADDQ $%d, CX", block/size)
	e.do("IMUL3Q $-%d, CX, SI", size)
	e.do("LEAQ %d(SP)(SI*1), SI", 3*block)
	each("VMOVDQU64 Z%[2]d, %[1]d(SI)", 0)
	e.label("rest")
	firstLanes(e, "CX", "K3")
	e.do("%s.Z (SI), K3, Z0", moveMasked(t))
	for _, high := range []bool{false, true} {
		e.do("VPCMPU{i} $%d, Z31, Z0, K3, K1", map[bool]int{false: 1, true: 5}[high])
		e.do("VPCOMPRESS{i}.Z Z0, K1, Z8")
		e.do("KMOVW K1, BX")
		e.do("POPCNTL BX, BX")
		firstLanes(e, "BX", "K2")
		if high {
			e.do("NEGQ BX")
			e.do("LEAQ (R11)(BX*%d), R11", size)
			e.do("%s Z8, K2, (R11)", moveMasked(t))
		} else {
			e.do("%s Z8, K2, (R10)", moveMasked(t))
			e.do("LEAQ (R10)(BX*%d), R10", size)
		}
	}
	e.do("ADDQ $%d, SI", wideBytes)
	e.do("SUBQ $%d, CX", lanes)
	e.do("JGT rest")
	e.do("SUBQ keys+0(FP), R10")
	e.do("SHRQ $%d, R10", bits.TrailingZeros(uint(size)))
	e.do("MOVQ R10, less+24(FP)")
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}

// recode applies a vector.Recoding, and notes what would be a NaN or -0 as a float.
func recode(t dtype.DType) string {
	const nanOrNegativeZero = "$0x85"
	e, lanes := newEmitter(t, nil), wideBytes/t.Size()
	e.do("MOVQ dst+0(FP), DI")
	e.do("MOVQ src+8(FP), SI")
	e.do("MOVQ n+16(FP), CX")
	e.do("MOVQ r+24(FP), BX")
	for i, field := range []string{"Before", "Negatives", "After"} {
		e.do("VPBROADCAST{i} Recoding_%s(BX), Z%d", field, 4+i)
	}
	e.do("KXORW K2, K2, K2")
	convert := func() {
		e.do("VFPCLASSP{f}Z %s, Z0, K3", nanOrNegativeZero)
		e.do("KORW K3, K2, K2")
		e.do("VPXORQ Z4, Z0, Z0")
		e.do("VPSRA{i} $%d, Z0, Z1", 8*t.Size()-1)
		e.do("VPANDQ Z5, Z1, Z1")
		e.do("VPTERNLOGD %s, Z6, Z1, Z0", xorOfThree)
	}
	e.label("vector") // with no mask, which would keep some processors from prefetching
	e.do("CMPQ CX, $%d", lanes)
	e.do("JLT rest")
	e.do("VMOVUPS (SI), Z0")
	convert()
	e.do("VMOVUPS Z0, (DI)")
	e.do("ADDQ $%d, SI", wideBytes)
	e.do("ADDQ $%d, DI", wideBytes)
	e.do("SUBQ $%d, CX", lanes)
	e.do("JNE vector")
	e.do("JMP done")
	e.label("rest")
	firstLanes(e, "CX", "K1")
	e.do("%s.Z (SI), K1, Z0", moveMasked(t))
	convert()
	e.do("%s Z0, K1, (DI)", moveMasked(t))
	e.label("done")
	e.do("KORTESTW K2, K2")
	e.do("SETNE special+32(FP)")
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}
