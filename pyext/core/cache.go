package main

import "ndbridge/internal/device"

func init() { register(map[string]any{"limit_host_cache": device.LimitHostCache}) }
