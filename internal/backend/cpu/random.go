package cpu

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/split"
	"ndbridge/internal/backend/cpu/strided"
)

const randomWordTime split.Nanos = 2

// RandomWords has each core jump to its own part of the stream.
func (*Device) RandomWords(r backend.RandomWords) error {
	backend.KernelsLaunched.Add(1)
	out := strided.Elements[uint64](r.Out, r.Count)
	job := split.Job{Items: r.Count, Time: randomWordTime * split.Nanos(r.Count), Interruptible: true}
	return job.Run(func(_, from, to int) { r.Stream.Skip(from).Fill(out[from:to]) })
}
