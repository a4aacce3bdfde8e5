package main

import (
	"fmt"
	"strings"
)

// function is assembly that Go calls by name. It keeps no pointer that it is given.
type function struct {
	name, signature  string
	frame, arguments int // bytes
	text             string
}

// table is read-only data.
type table struct {
	name  string
	words []uint64
}

func (t table) address(offset int) string { return fmt.Sprintf("%s<>+%d(SB)", t.name, offset) }

const includes = "#include \"go_asm.h\"\n#include \"textflag.h\"\n\n"

// declare returns the function's assembly.
func (f function) declare(declarations *strings.Builder) []byte {
	fmt.Fprintf(declarations, "\n//go:noescape\nfunc %s%s\n", f.name, f.signature)
	return fmt.Appendf(nil, "TEXT ·%s(SB), 0, $%d-%d\n%s\n", f.name, f.frame, f.arguments, f.text)
}

// assemblyFile returns a file of functions and their tables, and declares the functions.
func assemblyFile(declarations *strings.Builder, functions []function, tables ...table) []byte {
	text := []byte(header + includes)
	for _, f := range functions {
		text = append(text, f.declare(declarations)...)
	}
	for _, t := range tables {
		for i, word := range t.words {
			text = fmt.Appendf(text, "DATA %s/8, $0x%016x\n", t.address(8*i), word)
		}
		text = fmt.Appendf(text, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", t.name, 8*len(t.words))
	}
	return text
}
