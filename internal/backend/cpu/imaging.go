package cpu

import (
	"ndbridge/internal/backend"
	"ndbridge/internal/backend/cpu/imaging"
)

// Stencil filters by neighbourhoods.
func (*Device) Stencil(r backend.Stencil) error {
	backend.KernelsLaunched.Add(1)
	return imaging.Stencil(r)
}

// Resample interpolates.
func (*Device) Resample(r backend.Resample) error {
	backend.KernelsLaunched.Add(1)
	return imaging.Resample(r)
}

// Label finds connected components.
func (*Device) Label(r backend.Label) error {
	backend.KernelsLaunched.Add(1)
	return imaging.Label(r)
}
