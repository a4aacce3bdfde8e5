package gpu

import (
	"cmp"
	"sync"
	"sync/atomic"

	"ndbridge/internal/backend"
	"ndbridge/internal/backend/gpu/codegen"
	"ndbridge/internal/host"
)

// batching holds launches back. Every other use of the queue, of the kernels or of the
// backlog sends them first, which is what lets any goroutine do so.
type batching struct {
	device *Device

	mu      sync.Mutex
	courier courier
	unfreed []backend.Memory // until the launches that wait have been sent
	// commands counts those that the backlog has yet to hear of.
	commands      atomic.Int64
	global, local [1]int
}

var (
	_ backend.Batcher = (*Device)(nil)
	_ codegen.Holder  = (*Device)(nil)
)

// Hold lets a small launch wait for others, and gives any other to the courier if that
// is at work. It counts the launch if it takes it.
func (d *Device) Hold(launch *codegen.Held) (taken bool, err error) {
	b, c := &d.batching, &d.batching.courier
	host.Lock(&b.mu)
	defer b.mu.Unlock()
	if !launch.Small && !c.wanted() {
		return false, nil
	}
	if err := cmp.Or(c.makeRoom(), b.report()); err != nil {
		return false, err
	}
	for !c.filling().Add(launch) {
		if c.wanted() {
			c.handOver()
		} else if err := b.send(); err != nil {
			return false, err
		}
	}
	if !launch.Small {
		c.handOver()
	}
	backend.KernelsLaunched.Add(1)
	return true, nil
}

// SendBatch enqueues the launches that wait.
func (d *Device) SendBatch() error {
	b := &d.batching
	host.Lock(&b.mu)
	defer b.mu.Unlock()
	return b.send()
}

// free releases a block, but keeps one for a launch that could not be sent. The others
// go even then, since a lack of memory may be what stops it.
func (b *batching) free(block backend.Memory) {
	host.Lock(&b.mu)
	defer b.mu.Unlock()
	if b.send() != nil && b.courier.uses(block.Handle) {
		b.unfreed = append(b.unfreed, block)
		return
	}
	b.device.driver.Free(block)
}

func (b *batching) send() error {
	err := b.courier.await(0)
	if last := b.courier.filling(); err == nil && !last.Empty() {
		err = last.Send()
	}
	if err == nil {
		for _, block := range b.unfreed {
			b.device.driver.Free(block)
		}
		b.unfreed = nil
	}
	return cmp.Or(err, b.report())
}

// report tells the backlog of the commands so far. That may wait for the device, which
// the courier must not do, since it would not hear Ctrl-C.
func (b *batching) report() (err error) {
	for ; b.commands.Load() > 0; b.commands.Add(-1) {
		b.device.backlog.kernels = true
		err = cmp.Or(err, b.device.afterEnqueue())
	}
	return err
}

func (b *batching) Load(source string) (codegen.Module, error) { return b.device.load(source) }

func (b *batching) Enqueue(e codegen.Entry, group, groups int, args [][]byte) error {
	b.global[0], b.local[0] = groups*group, group
	err := e.(entry).Entry.Enqueue(b.global[:], b.local[:], args...)
	if err == nil {
		b.commands.Add(1)
	}
	return err
}
