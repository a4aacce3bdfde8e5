package opencl

import (
	"ndbridge/internal/backend"
	cl "ndbridge/opencl"
)

const (
	// maxLetter is the largest transfer that goes through the mailbox.
	maxLetter    = 512 << 10
	mailboxBytes = 4 * maxLetter
	cacheLine    = 64
)

// mailbox is pinned memory for small transfers: an inbox, then an outbox. The
// driver never sees the caller's memory, so an upload need not wait for the
// device, and a download can be abandoned at Ctrl-C.
type mailbox struct {
	block backend.Memory
	// used counts the bytes of the outbox that the device may yet read.
	used int
}

// post uploads a few bytes, and waits only if the outbox is full.
func (d *Device) post(t transfer) error {
	outbox := d.mailbox.block.HostBytes()[maxLetter:]
	if d.mailbox.used+len(t.host) > len(outbox) {
		if err := d.Finish(); err != nil {
			return err
		}
	}
	letter := outbox[d.mailbox.used:][:len(t.host)]
	copy(letter, t.host)
	if err := d.queue.StartWrite(buffer(t.block), t.at, letter, nil); err != nil {
		return err
	}
	d.mailbox.used += (len(letter) + cacheLine - 1) &^ (cacheLine - 1)
	return d.accepted()
}

// collect downloads a few bytes.
func (d *Device) collect(t transfer) error {
	letter := d.mailbox.block.HostBytes()[:len(t.host)]
	var done cl.Event
	if err := d.queue.StartRead(letter, buffer(t.block), t.at, &done); err != nil {
		return err
	}
	d.backlog.commands++
	if err := d.await(done); err != nil {
		return err
	}
	d.becameIdle()
	copy(t.host, letter)
	return nil
}
