package npy_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"

	"ndbridge/npy"
)

func ExampleReadHeader() {
	file, err := os.Open("testdata/versions.npy")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()

	header, err := npy.ReadHeader(file)
	if err != nil {
		log.Fatal(err)
	}
	// The buffer grows with what is really there, not with what the header claims.
	var data bytes.Buffer
	if _, err := io.CopyN(&data, file, int64(header.DataBytes())); err != nil {
		log.Fatal(err)
	}
	header.ToNative(data.Bytes())
	fmt.Printf("%v %v %d\n", header.DType, header.Shape, data.Bytes())
	// Output: int16 [2 3] [0 0 1 0 2 0 3 0 4 0 5 0]
}

// This compresses one array of an archive into a new one.
func Example_archive() {
	stored, err := os.ReadFile("testdata/stored.npz")
	if err != nil {
		log.Fatal(err)
	}
	archive, err := npy.OpenArchive(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		log.Fatal(err)
	}
	src, size, err := archive.Open("matrix")
	if err != nil {
		log.Fatal(err)
	}

	var compressed bytes.Buffer
	writer := npy.NewArchiveWriter(&compressed, true)
	dst, err := writer.Create("copy")
	if err != nil {
		log.Fatal(err)
	}
	copied, err := io.Copy(dst, src)
	if err != nil {
		log.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("copied", copied, "of", size, "bytes")
	// Output: copied 140 of 140 bytes
}
