package goload

import "reflect"

// isSynchronized reports whether a type looks made for concurrent use. Its methods
// may then wait for each other, as a queue's do, and a monitor would deadlock them.
func isSynchronized(of reflect.Type) bool { return isSynchronizedWithin(of, mostWrappers) }

// mostWrappers bounds a chain of structs with one field each, which may be a ring.
const mostWrappers = 8

func isSynchronizedWithin(of reflect.Type, wrappers int) bool {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if of.Kind() == reflect.Chan || isPrimitive(of) {
		return true
	}
	if of.Kind() != reflect.Struct || of == reflect.TypeFor[cursor]() { // which takes its object's turn
		return false
	}
	var locks, signals, waits, exposesMap, exposesData bool
	for field := range of.Fields() {
		t := field.Type
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch idOf(t) {
		case "sync.Mutex", "sync.RWMutex", "sync.Cond", "internal/poll.FD":
			locks = true
		case "sync.Once", "sync.Pool":
		default:
			signals = signals || t.Kind() == reflect.Chan || isPrimitive(t)
			locks = locks || of.NumField() == 1 && wrappers > 0 && isSynchronizedWithin(t, wrappers-1)
		}
		// Python reads a field without the type's own lock.
		if field.IsExported() && holdsMap(field.Type, map[reflect.Type]bool{}) {
			exposesMap, exposesData = true, exposesData || !isSetting(field.Type)
		}
		waits = waits || t.Kind() == reflect.Chan || idOf(t) == "sync.WaitGroup"
	}
	return locks && (!exposesMap || waits && !exposesData) || signals && !holdsMap(of, map[reflect.Type]bool{})
}

// isSetting recognizes the fields of such as http.Server, whose Close must get past
// its Serve: a table of functions, or a pointer to options.
func isSetting(of reflect.Type) bool {
	return of.Kind() == reflect.Pointer || of.Kind() == reflect.Map && of.Elem().Kind() == reflect.Func
}

func isPrimitive(of reflect.Type) bool {
	return of.PkgPath() == "sync" || of.PkgPath() == "sync/atomic"
}

func holdsMap(of reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[of] || isPrimitive(of) {
		return false
	}
	seen[of] = true
	switch of.Kind() {
	case reflect.Map:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return holdsMap(of.Elem(), seen)
	case reflect.Struct:
		for field := range of.Fields() {
			if holdsMap(field.Type, seen) {
				return true
			}
		}
	}
	return false
}
