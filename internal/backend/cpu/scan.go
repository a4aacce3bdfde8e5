package cpu

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/backend/cpu/vector"
	"ndbridge/internal/dtype"
	"ndbridge/internal/kernel"
)

const (
	scanTime split.Nanos = 1 // for one element
	// One task scans at most this many columns, and this many elements before
	// Ctrl-C is heard.
	scanColumns  = 1024
	scanElements = 1 << 22
)

// Scan computes running totals. It adds in NumPy's order, one element after
// another, so only separate rows and columns go to separate cores.
func (*Device) Scan(s backend.Scan) error {
	backend.KernelsLaunched.Add(1)
	switch s.Type {
	case dtype.Int64, dtype.Uint64:
		return scan[uint64](s)
	case dtype.Float32:
		return scan[float32](s)
	case dtype.Float64:
		return scan[float64](s)
	case dtype.Complex64:
		return scan[complex64](s)
	case dtype.Complex128:
		return scan[complex128](s)
	}
	return unsupported("scan", s.Type)
}

func scan[T vector.Number](s backend.Scan) error {
	plane := s.Length * s.Inner
	out, in := strided.Elements[T](s.Out, s.Outer*plane), strided.Elements[T](s.In, s.Outer*plane)
	strips, band := split.Count(s.Inner, scanColumns), scanElements/min(s.Inner, scanColumns)
	for first := 0; first < s.Length; first += band {
		rows := min(band, s.Length-first)
		job := split.Job{Items: s.Outer * strips, Time: scanTime * split.Nanos(s.Outer*rows*s.Inner), Interruptible: true}
		err := job.Run(func(_, from, to int) {
			for task := from; task < to; task++ {
				column := task % strips * scanColumns
				start, width := task/strips*plane+column, min(scanColumns, s.Inner-column)
				if first == 0 {
					copy(out[start:], in[start:start+width])
				}
				// Each band goes on from a row that is already done.
				begin, end := start+max(first-1, 0)*s.Inner, start+(first+rows-1)*s.Inner+width
				if s.Inner == 1 {
					scanRow(out[begin:end], in[begin:end], s.Reduction)
				} else {
					scanStrip(out[begin:end], in[begin:end], width, s.Inner, s.Reduction)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// scanRow continues the total in out[0].
func scanRow[T vector.Number](out, in []T, reduction kernel.Reduction) {
	total := out[0]
	out, in = out[1:len(in)], in[1:]
	if reduction == kernel.Sum {
		for i, x := range in {
			total += x
			out[i] = total
		}
		return
	}
	for i, x := range in {
		total *= x
		out[i] = total
	}
}

// scanStrip continues the totals in the first row of out.
func scanStrip[T vector.Number](out, in []T, width, stride int, reduction kernel.Reduction) {
	for at := stride; at < len(in); at += stride {
		totals, previous, row := out[at:][:width], out[at-stride:][:width], in[at:][:width]
		if reduction == kernel.Sum {
			for i, x := range row {
				totals[i] = previous[i] + x
			}
			continue
		}
		for i, x := range row {
			totals[i] = previous[i] * x
		}
	}
}
