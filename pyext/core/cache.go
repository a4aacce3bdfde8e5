package main

import "ndbridge/internal/device"

func init() { offer(map[string]any{"limit_host_cache": device.LimitHostCache}) }
