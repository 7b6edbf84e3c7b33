package stacks

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of the Profile message in pprof's profile.proto.
const (
	fieldSampleType = 1 + iota
	fieldSample
	fieldMapping
	fieldLocation
	fieldFunction
	fieldString
	fieldDropFrames
	fieldKeepFrames
	fieldTime
	fieldDuration
	fieldPeriodType
	fieldPeriod
	fieldComment
	fieldDefaultType
	fieldDocURL
	fieldCount
)

func errMalformed(format string, args ...any) error {
	return fmt.Errorf("the profile is damaged: "+format, args...)
}

// fits reports whether a field of the Profile message may have this wire type.
func fits(number protowire.Number, kind protowire.Type) bool {
	switch {
	case number < fieldSampleType:
		return false
	case number <= fieldString, number == fieldPeriodType:
		return kind == protowire.BytesType
	case number == fieldComment, number >= fieldCount:
		return kind == protowire.BytesType || kind == protowire.VarintType
	}
	return kind == protowire.VarintType
}

// looksLikeProto reports whether head may begin a Profile message, which has
// no magic number. Text can pass for a few fields, but every real message soon
// has a tag that is a backspace or another control character.
func looksLikeProto(head []byte) bool {
	const fieldsToCheck = 4
	rest := head
	for i := 0; i < fieldsToCheck && len(rest) > 0; i++ {
		number, kind, n := protowire.ConsumeTag(rest)
		if n < 0 || !fits(number, kind) || i == 0 && number >= fieldCount {
			return false
		}
		size := protowire.ConsumeFieldValue(number, kind, rest[n:])
		if size < 0 {
			break
		}
		rest = rest[n+size:]
	}
	for _, b := range head {
		if b < '\t' {
			return true
		}
	}
	return false
}

// A rawProfile is a Profile message split into its fields. They refer to each
// other and may come in any order, so none can be decoded until all are read.
type rawProfile struct {
	messages [fieldCount][][]byte
	numbers  [fieldCount]uint64
}

// split reads field by field, so that a file that is not a profile is refused
// at its first wrong byte and a large one is never copied to grow a buffer.
func split(in *bufio.Reader, limit int64) (*rawProfile, error) {
	var raw rawProfile
	var store slab[byte]
	for fields := 0; ; fields++ {
		tag, err := binary.ReadUvarint(in)
		if errors.Is(err, io.EOF) {
			return &raw, nil
		} else if err != nil {
			return nil, err
		}
		number, kind := protowire.DecodeTag(tag)
		if !fits(number, kind) {
			return nil, errMalformed("field %d has wire type %d", number, kind)
		}
		if fields == MaxEntries {
			return nil, errPastCount(MaxEntries, "entries")
		}
		value, err := binary.ReadUvarint(in)
		if err != nil {
			return nil, noEOF(err)
		}
		var body []byte
		if kind == protowire.BytesType {
			if value > uint64(limit) {
				return nil, errPastBytes(limit)
			}
			body = store.take(int(value))
			if _, err := io.ReadFull(in, body); err != nil {
				return nil, noEOF(err)
			}
		}
		switch {
		case number >= fieldCount: // from a later version of the format
		case kind == protowire.BytesType:
			raw.messages[number] = append(raw.messages[number], body)
		case number == fieldComment:
			raw.messages[number] = append(raw.messages[number], protowire.AppendVarint(nil, value))
		case number == fieldTime && raw.numbers[number] != 0:
			return nil, errors.New("the file holds several profiles end to end: give each in a file of its own")
		default:
			raw.numbers[number] = value
		}
	}
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// A field is one field of a nested message.
type field struct {
	number protowire.Number
	bytes  []byte // the content; for a lone integer, its encoding, as if packed
	nested bool
}

// nextField splits the first field off a message. It reports false if the
// message is damaged.
func nextField(message []byte) (f field, rest []byte, ok bool) {
	number, kind, n := protowire.ConsumeTag(message)
	if n < 0 {
		return f, nil, false
	}
	message = message[n:]
	f = field{number: number, nested: kind == protowire.BytesType}
	if f.nested {
		f.bytes, n = protowire.ConsumeBytes(message)
	} else if n = protowire.ConsumeFieldValue(number, kind, message); n >= 0 {
		f.bytes = message[:n]
	}
	if n < 0 {
		return f, nil, false
	}
	return f, message[n:], true
}
