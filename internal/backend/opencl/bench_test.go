package opencl_test

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/opencl"
	"ndbridge/internal/backend/opencl/cltest"
)

func measure(b *testing.B, name string, bytes int, work func() error) {
	b.Run(name, func(b *testing.B) {
		must(b, work())
		b.SetBytes(int64(bytes))
		b.ReportAllocs()
		for b.Loop() {
			if err := work(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// The pinned rows are the limit of the bus.
func BenchmarkTransfer(b *testing.B) {
	cltest.Each(b, func(b *testing.B, d *opencl.Device) {
		for _, size := range []int{32, 64 << 10, 4 << 20, 256 << 20} {
			b.Run(fmt.Sprint(size), func(b *testing.B) { benchmarkTransfers(b, d, size) })
		}
	})
}

func benchmarkTransfers(b *testing.B, d *opencl.Device, size int) {
	m, other := alloc(b, d, size, backend.Plain), alloc(b, d, size, backend.Plain)
	pageable, pinned := noise(size), alloc(b, d, size, backend.Mapped).HostBytes()
	measure(b, "upload", size, func() error { return errors.Join(d.Upload(m, 0, pageable), d.Finish()) })
	measure(b, "upload pinned", size, func() error { return errors.Join(d.Upload(m, 0, pinned), d.Finish()) })
	measure(b, "download", size, func() error { return d.Download(pageable, m, 0) })
	measure(b, "download pinned", size, func() error { return d.Download(pinned, m, 0) })
	measure(b, "mmap, download, munmap", size, func() error {
		fresh, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
		if err != nil {
			return err
		}
		return errors.Join(d.Download(fresh, m, 0), syscall.Munmap(fresh))
	})
	measure(b, "copy", size, func() error { return errors.Join(d.Copy(other, 0, m, 0, size), d.Finish()) })
	measure(b, "host copy", size, func() error { copy(pinned, pageable); return nil })
}

func BenchmarkLatency(b *testing.B) {
	cltest.Each(b, func(b *testing.B, d *opencl.Device) {
		m, entry := alloc(b, d, 32, backend.Plain), incrementer(b, d)
		data, args := make([]byte, m.Bytes), [][]byte{handle(m)}
		measure(b, "idle finish", 0, d.Finish)
		measure(b, "launch", 0, func() error { return entry.Enqueue(one, one, args...) })
		measure(b, "launch, download", 0, func() error {
			return errors.Join(entry.Enqueue(one, one, args...), d.Download(data, m, 0))
		})
		measure(b, "upload, download", 0, func() error { return errors.Join(d.Upload(m, 0, data), d.Download(data, m, 0)) })
	})
}
