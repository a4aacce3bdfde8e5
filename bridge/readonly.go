package bridge

// ReadOnly is a slice that a function promises not to write. Called from Python
// through nd.go.load, such a function is lent read-only memory with no copy, and
// also takes whatever NumPy can safely cast to T. Nothing checks the promise:
// breaking it changes the caller's data, or crashes on a read-only mapping.
type ReadOnly[T Element] []T
