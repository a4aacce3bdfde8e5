package main

import "ndbridge/internal/backend"

func init() { register(map[string]any{"limit_host_cache": backend.LimitHostCache}) }
