// Package race stands in for the standard library's internal one.
package race

const Enabled = false
