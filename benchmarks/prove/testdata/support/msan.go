// Package msan stands in for the standard library's internal one.
package msan

const Enabled = false
