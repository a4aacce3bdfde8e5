package gpu

import "ndbridge/internal/backend"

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
func (d *Device) post(t Transfer) error {
	outbox := d.mailbox.block.HostBytes()[maxLetter:]
	if d.mailbox.used+len(t.Host) > len(outbox) {
		if err := d.Finish(); err != nil {
			return err
		}
	}
	letter := outbox[d.mailbox.used:][:len(t.Host)]
	copy(letter, t.Host)
	if _, err := d.driver.Start(t.withHost(letter), false); err != nil {
		return err
	}
	d.mailbox.used += (len(letter) + cacheLine - 1) &^ (cacheLine - 1)
	return d.accepted()
}

// collect downloads a few bytes.
func (d *Device) collect(t Transfer) error {
	letter := d.mailbox.block.HostBytes()[:len(t.Host)]
	done, err := d.driver.Start(t.withHost(letter), true)
	if err != nil {
		return err
	}
	d.backlog.commands++
	if err := d.await(done); err != nil {
		return err
	}
	d.becameIdle()
	copy(t.Host, letter)
	return nil
}
