package main

import (
	"fmt"

	"ndbridge/internal/dtype"
)

// tileSet is an instruction set, with the tile of a matrix product whose sums
// fill its registers. Package vector's TileShape mirrors the tiles.
type tileSet struct {
	name, register string
	bytes          int // of a vector
	rows, vectors  int
}

var (
	avx2Tiles   = tileSet{"AVX2", "Y", 32, 6, 2}
	avx512Tiles = tileSet{"AVX512", "Z", 64, 8, 3}
)

// productFunctions returns the inner loops of matrix products.
func productFunctions() (all []function) {
	for _, t := range floats {
		for _, set := range []tileSet{avx2Tiles, avx512Tiles} {
			all = append(all, function{"tile" + title(t) + set.name, "(t *Tile)", 0, 8, set.assemble(t)})
		}
		all = append(all, function{"addRows" + title(t), "(t *Tile)", 0, 8, addRows(t)})
		for _, rows := range []int{1, 4} {
			name := fmt.Sprintf("dots%d%s", rows, title(t))
			all = append(all, function{name, "(sums, x, rows unsafe.Pointer, stride, n int)", 0, 40, dots(t, rows)})
		}
	}
	return all
}

// laneMasks is a vector of ones and then one of zeros, through which AVX2 slides
// a window to choose its first lanes.
var laneMasks = table{"laneMasks", []uint64{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), 0, 0, 0, 0}}

func rowPointer(i int) string { return fmt.Sprint("R", 8+i) }

// assemble writes the product of one tile. It branches to the smallest of a few
// shapes that covers the tile, in which spare rows repeat the last real one and
// a mask trims the last vector.
func (s tileSet) assemble(t dtype.DType) string {
	e, lanes := newEmitter(t, nil), s.bytes/t.Size()
	e.do("MOVQ t+0(FP), DI")
	e.do("MOVQ Tile_Columns(DI), CX")
	e.do("LEAQ -1(CX), DX")
	e.do("ANDQ $%d, DX", lanes-1)
	if s == avx512Tiles {
		e.do("MOVL $2, AX")
		e.do("SHLXL DX, AX, AX")
		e.do("DECL AX")
		e.do("KMOVW AX, K1")
	} else {
		e.do("NEGQ DX")
		e.do("LEAQ %s, AX", laneMasks.address(0))
		e.do("VMOVDQU %d(AX)(DX*%d), Y15", s.bytes-t.Size(), t.Size())
	}
	e.do("MOVQ Tile_Rows(DI), BX")
	e.do("MOVQ Tile_ARow(DI), DX")
	e.do("MOVQ Tile_A(DI), R8")
	for i := 1; i < s.rows; i++ {
		e.do("LEAQ (%s)(DX*1), %s", rowPointer(i-1), rowPointer(i))
		e.do("CMPQ BX, $%d", i)
		e.do("CMOVQLE %s, %s", rowPointer(i-1), rowPointer(i))
	}
	for _, rows := range []int{1, s.rows / 2, s.rows} {
		e.do("CMPQ BX, $%d", rows)
		e.do("JGT over%d", rows)
		for vectors := 1; vectors <= s.vectors; vectors++ {
			e.do("CMPQ CX, $%d", min(vectors*lanes, s.vectors*lanes-1))
			e.do("JGT over%dx%d", rows, vectors)
			s.multiply(e, rows, vectors, true)
			e.label(fmt.Sprintf("over%dx%d", rows, vectors))
		}
		s.multiply(e, rows, s.vectors, false)
		e.label(fmt.Sprint("over", rows))
	}
	e.label("done")
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}

// multiply writes one shape: each step of the depth loads a row of B, and adds
// its product with an element of A to each row of sums.
func (s tileSet) multiply(e *emitter, rows, vectors int, masked bool) {
	name := fmt.Sprintf("%dx%d%t", rows, vectors, masked)
	sum := func(i, j int) string { return fmt.Sprint(s.register, i*vectors+j) }
	ofB := func(j int) string { return fmt.Sprint(s.register, s.rows*s.vectors+j) }
	ofA := ofB(s.vectors)
	load := func(j int) {
		switch {
		case !masked || j < vectors-1:
			e.do("VMOVUP{f} %d(SI), %s", j*s.bytes, ofB(j))
		case s == avx512Tiles:
			e.do("VMOVUP{f}.Z %d(SI), K1, %s", j*s.bytes, ofB(j))
		default:
			e.do("VMASKMOVP{f} %d(SI), Y15, %s", j*s.bytes, ofB(j))
		}
	}
	store := func(i, j int) {
		switch {
		case !masked || j < vectors-1:
			e.do("VMOVUP{f} %s, %d(SI)", sum(i, j), j*s.bytes)
		case s == avx512Tiles:
			e.do("VMOVUP{f} %s, K1, %d(SI)", sum(i, j), j*s.bytes)
		default:
			e.do("VMASKMOVP{f} %s, Y15, %d(SI)", sum(i, j), j*s.bytes)
		}
	}
	whole := !masked && rows == s.rows
	if whole { // C arrives while the sums are computed
		e.do("MOVQ Tile_C(DI), SI")
		for range rows {
			for j := 0; j <= vectors*s.bytes; j += 64 {
				e.do("PREFETCHT1 %d(SI)", j)
			}
			e.do("ADDQ Tile_CRow(DI), SI")
		}
	}
	for i := range rows * vectors {
		e.do("VXORPS %s%d, %[1]s%[2]d, %[1]s%[2]d", s.register, i)
	}
	e.do("XORL AX, AX")
	e.do("MOVQ Tile_B(DI), SI")
	e.do("MOVQ Tile_Depth(DI), CX")
	e.do("MOVQ Tile_ADepth(DI), DX")
	e.do("MOVQ Tile_BDepth(DI), BX")
	e.do("PCALIGN $32")
	e.label("step" + name)
	for j := range vectors {
		load(j)
		if whole && j*s.bytes%64 == 0 {
			e.do("PREFETCHT0 %d(SI)(BX*8)", j*s.bytes)
		}
	}
	for i := range rows {
		e.do("VBROADCASTS{f} (%s)(AX*1), %s", rowPointer(i), ofA)
		for j := range vectors {
			e.do("VFMADD231P{f} %s, %s, %s", ofB(j), ofA, sum(i, j))
		}
	}
	e.do("ADDQ DX, AX")
	e.do("ADDQ BX, SI")
	e.do("DECQ CX")
	e.do("JNE step%s", name)

	e.do("MOVQ Tile_C(DI), SI")
	e.do("MOVQ Tile_Rows(DI), CX")
	for i := range rows {
		e.do("CMPB Tile_Add(DI), $0")
		e.do("JEQ store%s%d", name, i)
		for j := range vectors {
			load(j)
			add(e, ofB(j), sum(i, j))
		}
		e.label(fmt.Sprint("store", name, i))
		for j := range vectors {
			store(i, j)
		}
		e.do("ADDQ Tile_CRow(DI), SI")
		e.do("DECQ CX")
		e.do("JEQ done")
	}
}

// dots writes the dot products of x with some rows, over n bytes of whole vectors.
func dots(t dtype.DType, rows int) string {
	e, chains := newEmitter(t, nil), accumulators/rows
	e.do("MOVQ sums+0(FP), DI")
	e.do("MOVQ x+8(FP), SI")
	e.do("MOVQ rows+16(FP), R8")
	e.do("MOVQ stride+24(FP), DX")
	e.do("MOVQ n+32(FP), CX")
	for i := 1; i < rows; i++ {
		e.do("LEAQ (%s)(DX*1), %s", rowPointer(i-1), rowPointer(i))
	}
	for i := range accumulators {
		e.do("VXORPS Y%d, Y%[1]d, Y%[1]d", i)
	}
	e.do("XORL AX, AX")
	for _, width := range []int{chains, 1} {
		e.label(fmt.Sprint("by", width))
		e.do("LEAQ %d(AX), BX", width*vectorBytes)
		e.do("CMPQ BX, CX")
		e.do("JGT after%d", width)
		for j := range width {
			e.do("VMOVUPS %d(SI)(AX*1), Y8", j*vectorBytes)
			for i := range rows {
				e.do("VFMADD231P{f} %d(%s)(AX*1), Y8, Y%d", j*vectorBytes, rowPointer(i), i*chains+j)
			}
		}
		e.do("MOVQ BX, AX")
		e.do("JMP by%d", width)
		e.label(fmt.Sprint("after", width))
	}
	for i := range rows {
		first := i * chains
		for half := chains / 2; half > 0; half /= 2 {
			for j := first; j < first+half; j++ {
				add(e, fmt.Sprint("Y", j+half), fmt.Sprint("Y", j))
			}
		}
		total := fmt.Sprint("X", first)
		e.do("VEXTRACTF128 $1, Y%d, X8", first)
		add(e, "X8", total)
		for bytes := 8; bytes >= t.Size(); bytes /= 2 {
			e.do("VPSRLDQ $%d, %s, X8", bytes, total)
			add(e, "X8", total)
		}
		e.do("VMOVS{f} %s, %d(DI)", total, i*t.Size())
	}
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}

// summedRows is mirrored by package vector's SummedRows.
const summedRows = 8

// addRows writes a tile of one row, summedRows terms and any number of columns, which
// it adds to C. It streams through B, where a tile that fits the registers would jump.
func addRows(t dtype.DType) string {
	e := newEmitter(t, nil)
	e.do("MOVQ t+0(FP), DI")
	e.do("MOVQ Tile_A(DI), SI")
	e.do("MOVQ Tile_B(DI), DX")
	for i := range summedRows {
		e.do("VBROADCASTS{f} (SI), Y%d", 8+i)
		e.do("MOVQ DX, %s", rowPointer(i))
		e.do("ADDQ Tile_ADepth(DI), SI")
		e.do("ADDQ Tile_BDepth(DI), DX")
	}
	e.do("MOVQ Tile_Columns(DI), CX")
	e.do("MOVQ Tile_C(DI), DI")
	e.do("XORL AX, AX")
	for _, by := range []struct {
		form, register string
		count, lanes   int
	}{{"P", "Y", 2, vectorBytes / t.Size()}, {"S", "X", 1, 1}} {
		e.label("by" + by.form)
		e.do("LEAQ %d(AX), BX", by.count*by.lanes)
		e.do("CMPQ BX, CX")
		e.do("JGT after%s", by.form)
		for j := range by.count {
			at := func(pointer string) string { return fmt.Sprintf("%d(%s)(AX*%d)", j*vectorBytes, pointer, t.Size()) }
			e.do("VMUL%s{f} %s, %s8, %[3]s0", by.form, at(rowPointer(0)), by.register)
			for i := 1; i < summedRows; i++ {
				e.do("VFMADD231%s{f} %s, %s%d, %[3]s0", by.form, at(rowPointer(i)), by.register, 8+i)
			}
			e.do("VADD%s{f} %s, %s0, %[3]s0", by.form, at("DI"), by.register)
			e.do("VMOV%s{f} %s0, %s", map[string]string{"P": "UP", "S": "S"}[by.form], by.register, at("DI"))
		}
		e.do("MOVQ BX, AX")
		e.do("JMP by%s", by.form)
		e.label("after" + by.form)
	}
	e.do("VZEROUPPER")
	e.do("RET")
	return e.text()
}
