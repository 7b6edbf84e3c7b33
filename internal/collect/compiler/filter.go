package compiler

import "bytes"

// A messageFilter collects the compiler's output without the bulk that nothing
// reads: inlinable bodies, removed checks, and the data and bytes of -S.
type messageFilter struct {
	kept    bytes.Buffer
	partial []byte
}

func (f *messageFilter) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		if f.partial = append(f.partial, line...); line[len(line)-1] == '\n' {
			if line := trim(bytes.TrimRight(f.partial, "\r\n")); len(line) > 0 {
				f.kept.Write(line)
				f.kept.WriteByte('\n')
			}
			f.partial = f.partial[:0]
		}
	}
	return len(data), nil
}

func trim(line []byte) []byte {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	switch {
	case bytes.HasPrefix(line, []byte("\t0x")), bytes.HasPrefix(line, []byte("\trel ")):
		if !has(")\t") {
			return nil
		}
	case has(": can inline "):
		line, _, _ = bytes.Cut(line, []byte(" as: "))
	case has(": removed nil check"), has(" size=") && !has(" STEXT ") && !has(": "):
		return nil
	}
	return line
}
