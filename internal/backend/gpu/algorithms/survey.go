package algorithms

import (
	"iter"
	"slices"

	"ndbridge/internal/backend/gpu/codegen"
)

// A work-item of a survey loads surveyRun values before it looks at them.
const surveyRun = 8

// survey has groups share some elements, waits, and yields the bytes that each has
// found. The kernel takes the place for those, and then the given arguments.
func (j *job) survey(kernel string, count, bytes int, args func(groups int) []any) iter.Seq[[]byte] {
	groups := max(min(ceilDiv(count, surveyRun*groupSize), j.saturation()/groupSize), ceilDiv(count, maxScanSpan*groupSize))
	results, found := j.scratch(groups*bytes), make([]byte, groups*bytes)
	j.itemSteps = max(lightSteps, 2*count/(groups*groupSize)*codegen.MemorySteps)
	j.groups(kernel, groups, append([]any{results}, args(groups)...)...)
	if j.itemSteps = lightSteps; j.err == nil {
		j.err = j.target.Download(found, results.Memory, 0)
	}
	return slices.Chunk(found, bytes)
}
