package order

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
)

// longestCounted is as much as one core may count without hearing Ctrl-C.
const longestCounted = 1 << 26

// suitsCounting reports whether a row of values is long beside the range of their type.
func suitsCounting(request backend.Sort) bool {
	size := request.Type.Size()
	return !request.Positions && size <= 2 && request.Length >= 1<<(8*size)/2 && request.Length <= longestCounted
}

// countRows sorts narrow integers by counting each, and writing it out that often.
func countRows[K uint8 | uint16](request backend.Sort) error {
	n, code := request.Length, newCodec[K](request.Type, request.Descending)
	in, out := strided.Elements[K](request.In, request.Rows*n), strided.Elements[K](request.Out, request.Rows*n)
	job := split.Job{Items: request.Rows, Time: 2 * passTime * split.Nanos(len(in)), Interruptible: true}
	return job.Run(func(_, from, to int) {
		counts := make([]uint32, 1<<keyBits[K]())
		for i := from; i < to; i++ {
			row := out[i*n:][:n]
			code.encode(row, in[i*n:][:n])
			for _, key := range row {
				counts[key]++
			}
			for key, count := range counts {
				element := [1]K{K(key)}
				code.decode(element[:], element[:])
				for j := range row[:count] {
					row[j] = element[0]
				}
				row, counts[key] = row[count:], 0
			}
		}
	})
}
