package cpu

import (
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
	"ndbridge/internal/dtype"
)

const (
	butterflyTime split.Nanos = 2  // for one element, in one of log2(length) stages
	planBytes     int         = 64 // that gonum and a line's copy take, for each element
)

// FFT gives each line to gonum, which works in complex128.
func (d *Device) FFT(r backend.FFT) error {
	backend.KernelsLaunched.Add(1)
	lines := r.Outer * r.Inner
	time := butterflyTime * split.Nanos(lines*r.Length*bits.Len(uint(r.Length)))
	job := split.Job{Items: lines, Time: time, Interruptible: true}
	// Go's own heap cannot report a lack of memory, so ours is asked first.
	room, err := d.Alloc(job.Width()*r.Length*planBytes, backend.Plain)
	if err != nil {
		return err
	}
	d.Free(room)
	switch r.Type {
	case dtype.Complex64:
		return transformLines[complex64](r, job)
	case dtype.Complex128:
		return transformLines[complex128](r, job)
	}
	return unsupported("transform", r.Type)
}

func transformLines[T complex64 | complex128](r backend.FFT, job split.Job) error {
	size := job.Items * r.Length
	in, out := strided.Elements[T](r.In, size), strided.Elements[T](r.Out, size)
	plans, lines := make([]*fourier.CmplxFFT, job.Width()), make([][]complex128, job.Width())
	return job.Run(func(worker, from, to int) {
		if plans[worker] == nil {
			plans[worker], lines[worker] = fourier.NewCmplxFFT(r.Length), make([]complex128, r.Length)
		}
		line, transform := lines[worker], plans[worker].Coefficients
		if r.Inverse {
			transform = plans[worker].Sequence
		}
		for number := from; number < to; number++ {
			first := number/r.Inner*r.Length*r.Inner + number%r.Inner
			for i := range line {
				line[i] = complex128(in[first+i*r.Inner])
			}
			for i, z := range transform(line, line) {
				out[first+i*r.Inner] = T(complex(real(z)*r.Scale, imag(z)*r.Scale))
			}
		}
	})
}
