// Package asan stands in for the standard library's internal one.
package asan

const Enabled = false
