package gemm

import (
	"unsafe"

	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
)

const (
	// A packed panel of B, panelDepth rows of panelBytes, stays in the second cache.
	panelDepth, panelBytes = 256, 1920
	// stripRows of A are packed at a time, if its rows are not contiguous.
	stripRows = 48
	// B is read in place if it is this small, or if A has so few rows.
	cachedBytes, fewRows = 32 << 10, 8
	// A large B is then read streamDepth rows at a time, which the processor can
	// prefetch, and streamBytes of each.
	streamDepth, streamBytes = 16, 32 << 10
	// Rows this long are streamed through, when a vector multiplies them.
	longRowBytes = 512
	// Below this many multiplications, packing costs more than it saves.
	leastPacked = 1 << 10
)

// method is a way to compute a block.
type method uint8

const (
	elements method = iota // a plain sum for each, whatever the strides
	dots                   // a contiguous vector times B's contiguous columns
	rowSums                // a vector times B's long, contiguous rows
	inPlace                // tiles, from B's contiguous rows
	packed                 // tiles, from a copy of B
)

func (p *product[T, P]) choose() method {
	size := sizeOf[T]()
	isComplex, few := size != sizeOf[P](), p.m*p.n < leastPacked/p.k
	small := p.k*max(p.b.row, -p.b.row, p.n*size) <= cachedBytes && (p.a.column == size || p.m*p.k*size <= cachedBytes)
	switch {
	case p.m == 1 && p.a.column == size && p.b.row == size:
		return dots
	case p.m == 1 && p.b.column == size && p.n*size >= longRowBytes && vector.AddsRows[T]():
		return rowSums
	case p.b.column == size && p.n > 1 && (few || p.m == 1 || !isComplex && (small || p.m <= fewRows)):
		return inPlace
	case few || p.m == 1 && (p.n < fewRows || max(p.b.row, -p.b.row) < max(p.b.column, -p.b.column)):
		return elements
	}
	return packed
}

// compute needs a buffer of packingBytes, if the method packs.
func (p *product[T, P]) compute(b *block, buffer unsafe.Pointer) {
	switch p.method {
	case elements, dots:
		p.sumEach(b)
	case rowSums:
		p.addRows(b)
	case inPlace:
		depth := panelDepth
		if b.k*b.n*sizeOf[T]() > cachedBytes && b.n*sizeOf[T]() > panelBytes/4 {
			depth = streamDepth
		}
		_, columns := vector.TileShape[T]()
		for k := 0; k < b.k; k += depth {
			panel := block{b.a.from(0, 0, k), b.b.from(0, k, 0), b.c, b.m, b.n, min(depth, b.k-k), b.add || k > 0}
			tiles[T](&panel, columns*sizeOf[T]())
		}
	case packed:
		p.packAndMultiply(b, buffer)
	}
}

func (p *product[T, P]) addRows(b *block) {
	if !b.add {
		clear(strided.Slice[T](b.c.corner, b.n))
	}
	t, k := vector.Tile{C: b.c.corner, ADepth: b.a.column, BDepth: b.b.row, Columns: b.n}, 0
	for ; k+vector.SummedRows <= b.k; k += vector.SummedRows {
		t.A, t.B = b.a.from(0, 0, k).corner, b.b.from(0, k, 0).corner
		vector.AddRows[T](&t)
	}
	if _, columns := vector.TileShape[T](); k < b.k {
		tiles[T](&block{b.a.from(0, 0, k), b.b.from(0, k, 0), b.c, 1, b.n, b.k - k, true}, columns*sizeOf[T]())
	}
}

func (p *product[T, P]) sumEach(b *block) {
	// Summing a part of the depth at a time keeps the rounding error small.
	const depth = 1 << 13
	var sums [64]T
	for i := range b.m {
		row := strided.Slice[T](b.c.from(0, i, 0).corner, b.n)
		if !b.add {
			clear(row)
		}
		for j := 0; j < b.n; j += len(sums) {
			out := row[j:min(j+len(sums), b.n)]
			for k := 0; k < b.k; k += depth {
				x, y, terms := b.a.from(0, i, k), b.b.from(0, k, j), min(depth, b.k-k)
				if p.method == dots {
					vector.Dots(sums[:len(out)], x.corner, y.corner, y.column, terms)
				}
				for column := range out {
					if p.method == elements {
						sums[column] = vector.Dot[T](x.corner, y.from(0, 0, column).corner, x.column, y.row, terms)
					}
					out[column] += sums[column]
				}
			}
		}
	}
}

// tiles computes a panel, in which the columns of one tile of B lie gap bytes
// from those of the next.
func tiles[T vector.Number](p *block, gap int) {
	rows, columns := vector.TileShape[T]()
	t := vector.Tile{ARow: p.a.row, ADepth: p.a.column, BDepth: p.b.row, CRow: p.c.row, Depth: p.k, Add: p.add}
	for i := 0; i < p.m; i += rows {
		t.A, t.Rows = p.a.from(0, i, 0).corner, min(rows, p.m-i)
		for j, at := 0, 0; j < p.n; j, at = j+columns, at+gap {
			t.B, t.C, t.Columns = unsafe.Add(p.b.corner, at), p.c.from(0, i, j).corner, min(columns, p.n-j)
			vector.MultiplyTile[T](&t)
		}
	}
}

// packingBytes is room for a strip of A and then a panel of B, in whole cache lines.
func (p *product[T, P]) packingBytes(columns int) int {
	_, tileColumns := vector.TileShape[P]()
	parts := sizeOf[T]() / sizeOf[P]()
	return min(panelDepth, p.k*parts) * (stripRows + split.Count(columns*parts, tileColumns)*tileColumns) * sizeOf[P]()
}

// packAndMultiply computes in the type of the parts. A complex A and C are real
// matrices of twice the width, once each row of B is followed by i times itself.
func (p *product[T, P]) packAndMultiply(b *block, buffer unsafe.Pointer) {
	size, part := sizeOf[T](), sizeOf[P]()
	parts := size / part
	_, tileColumns := vector.TileShape[P]()
	line, most := tileColumns*part, min(panelDepth/parts, p.k)
	panel := matrix{corner: unsafe.Add(buffer, most*stripRows*size), row: line}
	for k := 0; k < b.k; k += most {
		depth := min(most, b.k-k)
		gap := depth * parts * line
		pack(size, panel.corner, b.b.from(0, k, 0), depth, b.n, tileColumns/parts, parts*line, gap)
		if parts == 2 {
			turnLines(strided.Slice[P](panel.corner, split.Count(b.n*parts, tileColumns)*gap/part), tileColumns)
		}
		for i := 0; i < b.m; i += stripRows {
			a, c, rows := b.a.from(0, i, k), b.c.from(0, i, 0), min(stripRows, b.m-i)
			switch {
			case a.column == size:
				a.column = part
			case parts == 1:
				pack(size, buffer, a.transposed(), depth, rows, stripRows, stripRows*size, 0)
				a = matrix{corner: buffer, row: size, column: stripRows * size}
			default:
				pack(size, buffer, a, rows, depth, depth, depth*size, 0)
				a = matrix{corner: buffer, row: depth * size, column: part}
			}
			c.column = part
			tiles[P](&block{a, panel, c, rows, b.n * parts, depth * parts, b.add || k > 0}, gap)
		}
	}
}

// pack copies a matrix as groups of width columns. In a group, rows are contiguous
// and lie stride bytes apart; groups lie gap bytes apart.
func pack(size int, dst unsafe.Pointer, m matrix, rows, columns, width, stride, gap int) {
	// A few rows at a time keep the reads of a wide matrix within a few pages.
	step := rows
	if m.column == size && columns > width {
		step = streamDepth
	}
	for i := 0; i < rows; i += step {
		for j := 0; j < columns; j += width {
			strided.Copy(size, unsafe.Add(dst, j/width*gap+i*stride), m.from(0, i, j).corner, []strided.Axis{
				{N: min(step, rows-i), Dst: stride / size, Src: m.row / size},
				{N: min(width, columns-j), Dst: 1, Src: m.column / size},
			})
		}
	}
}

// turnLines fills every second line with i times the complex numbers before it.
func turnLines[P vector.Number](panel []P, width int) {
	for ; len(panel) > 0; panel = panel[2*width:] {
		line, turned := panel[:width], panel[width:2*width]
		for j := 1; j < width; j += 2 {
			turned[j-1], turned[j] = -line[j], line[j-1]
		}
	}
}
