// Command _mapped_files is the Go side of bench/mapped_files.py. It holds 256 MiB
// of ones, does what each line of its input says, and answers with a line.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"

	"ndbridge/bridge"
)

const count = 64 << 20

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// total releases the array.
func total(a *bridge.Array) int {
	var scope bridge.Scope
	defer scope.Release()
	return int(must(bridge.Item[float32](scope.Own(a).Sum())))
}

func main() {
	kept, fresh := os.Args[1], os.Args[2]
	ones := bridge.CPU().Ones(bridge.Float32, count)
	check(bridge.Evaluate(ones)) // or there would be nothing to copy
	mapped := must(bridge.CreateMappedFile(kept, bridge.Float32, count))
	for commands := bufio.NewScanner(os.Stdin); commands.Scan(); {
		answer := 0
		switch commands.Text() {
		case "write kept":
			check(mapped.Assign(ones))
		case "write fresh":
			a := must(bridge.CreateMappedFile(fresh, bridge.Float32, count))
			check(a.Assign(ones))
			a.Release()
		case "save":
			check(bridge.SaveFile(fresh, ones))
		case "pipe":
			check(bridge.Save(os.Stdout, ones))
		case "sum kept":
			answer = total(mapped.Ravel())
		case "map":
			answer = total(must(bridge.MapFile(kept, bridge.MapReadOnly)))
		case "load":
			answer = total(must(bridge.LoadFile(fresh, bridge.CPU())))
		}
		fmt.Println(answer)
	}
}
