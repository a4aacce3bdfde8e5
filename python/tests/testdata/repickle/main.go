// Command repickle answers each pickle on its input with ndbridge's and NumPy's.
package main

import (
	"bufio"
	"errors"
	"io"
	"log"
	"os"

	"ndbridge/bridge"
)

func main() {
	for input := bufio.NewReader(os.Stdin); ; {
		a, err := bridge.LoadPickle(input, bridge.CPU())
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil {
			err = errors.Join(bridge.SavePickle(os.Stdout, a), bridge.SaveNumPyPickle(os.Stdout, a))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
