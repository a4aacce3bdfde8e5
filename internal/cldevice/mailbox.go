package cldevice

import (
	"ndbridge/internal/device"
	"ndbridge/opencl"
)

// Tunables.
var (
	// maxLetter is the largest transfer that goes through the mailbox.
	maxLetter = 256 << 10
)

const (
	inboxBytes  = 1 << 20
	outboxBytes = 3 << 20
	cacheLine   = 64
)

// mailbox is pinned memory for small transfers: an inbox, then an outbox. The
// driver never sees the caller's memory, so an upload need not wait for the
// device, and a download can be abandoned at Ctrl-C.
type mailbox struct {
	block device.Memory
	// used counts the bytes of the outbox that the device may yet read.
	used int
}

func (d *Device) openMailbox() (inbox, outbox []byte, err error) {
	if d.mailbox.block.Host == nil {
		if d.mailbox.block, err = d.allocStaging(inboxBytes + outboxBytes); err != nil {
			return nil, nil, err
		}
	}
	all := d.mailbox.block.HostBytes()
	return all[:inboxBytes], all[inboxBytes:], nil
}

// allocStaging waits for the queue first, because mapping does so too, deaf to
// Ctrl-C.
func (d *Device) allocStaging(bytes int) (device.Memory, error) {
	if err := d.Finish(); err != nil {
		return device.Memory{}, err
	}
	return d.Alloc(bytes, device.Mapped)
}

// post uploads a few bytes, and waits only if the outbox is full.
func (d *Device) post(dst device.Memory, at int, src []byte) error {
	_, outbox, err := d.openMailbox()
	if err == nil && d.mailbox.used+len(src) > len(outbox) {
		err = d.Finish()
	}
	if err != nil {
		return err
	}
	letter := outbox[d.mailbox.used:][:len(src)]
	copy(letter, src)
	if err := d.queue.StartWrite(buffer(dst), at, letter, nil); err != nil {
		return err
	}
	d.mailbox.used += (len(src) + cacheLine - 1) &^ (cacheLine - 1)
	return d.enqueued()
}

// collect downloads a few bytes.
func (d *Device) collect(dst []byte, src device.Memory, at int) error {
	inbox, _, err := d.openMailbox()
	if err != nil {
		return err
	}
	var done opencl.Event
	if err := d.queue.StartRead(inbox[:len(dst)], buffer(src), at, &done); err != nil {
		return err
	}
	d.backlog.commands++
	if err := d.finishAt(done); err != nil {
		return err
	}
	copy(dst, inbox)
	return nil
}
