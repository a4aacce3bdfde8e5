package gpu

import "ndbridge/internal/backend"

const (
	// maxSmall is the largest transfer that goes through the bounce buffer.
	maxSmall    = 512 << 10
	bounceBytes = 4 * maxSmall
	cacheLine   = 64
)

// bounceBuffer is pinned memory for small transfers: room for one download, then
// for uploads. The driver never sees the caller's memory, so an upload need not
// wait for the device, and a download can be abandoned at Ctrl-C.
type bounceBuffer struct {
	block backend.Memory
	// used counts the bytes of uploads that the device may yet read.
	used int
}

// uploadSmall waits only if the bounce buffer is full.
func (d *Device) uploadSmall(t Transfer) error {
	uploads := d.bounce.block.HostBytes()[maxSmall:]
	if d.bounce.used+len(t.Host) > len(uploads) {
		if err := d.Finish(); err != nil {
			return err
		}
	}
	staging := uploads[d.bounce.used:][:len(t.Host)]
	copy(staging, t.Host)
	if _, err := d.driver.Start(t.withHost(staging), false); err != nil {
		return err
	}
	d.bounce.used += (len(staging) + cacheLine - 1) &^ (cacheLine - 1)
	return d.afterEnqueue()
}

func (d *Device) downloadSmall(t Transfer) error {
	staging := d.bounce.block.HostBytes()[:len(t.Host)]
	done, err := d.driver.Start(t.withHost(staging), true)
	if err != nil {
		return err
	}
	d.backlog.commands++
	if err := d.await(done); err != nil {
		return err
	}
	d.becameIdle()
	copy(t.Host, staging)
	return nil
}
