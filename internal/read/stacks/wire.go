package stacks

import (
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
	messages [fieldCount][][]byte // but for the samples
	numbers  [fieldCount]uint64
	blocks   []block
	samples  int
	entries  int
}

// A block is a run of whole fields, of which some are samples.
type block struct {
	fields      []byte
	firstSample int
}

const blockSize = 256 << 10

// split reads block by block, so that a file that is not a profile is refused
// at once and a large one is never copied to grow a buffer.
func split(in io.Reader, limit int64) (*rawProfile, error) {
	var raw rawProfile
	var rest []byte // the beginning of a field
	for needed := uint64(0); ; {
		if needed > uint64(limit) {
			return nil, errPastBytes(limit)
		}
		buffer := make([]byte, len(rest), blockSize+needed)
		copy(buffer, rest)
		buffer, readErr := fill(buffer, in)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return nil, readErr
		}
		var err error
		switch rest, needed, err = raw.addBlock(buffer); {
		case err != nil:
			return nil, err
		case readErr != nil && len(rest) > 0:
			return nil, io.ErrUnexpectedEOF
		case readErr != nil:
			return &raw, nil
		}
	}
}

// fill is like io.ReadFull, but tells the end of a file from that of a cut gzip stream.
func fill(buffer []byte, in io.Reader) ([]byte, error) {
	for len(buffer) < cap(buffer) {
		n, err := in.Read(buffer[len(buffer):cap(buffer)])
		if buffer = buffer[:len(buffer)+n]; err != nil {
			return buffer, err
		}
	}
	return buffer, nil
}

// addBlock takes the whole fields at the start of a buffer. It returns the
// rest, and the length of the field that begins there, if that is known.
func (raw *rawProfile) addBlock(buffer []byte) (rest []byte, needed uint64, err error) {
	firstSample := raw.samples
	for rest = buffer; len(rest) > 0 && err == nil; {
		tag, tagLen := binary.Uvarint(rest)
		value, valueLen := binary.Uvarint(rest[max(0, tagLen):])
		number, kind := protowire.DecodeTag(tag)
		if tagLen < 0 || valueLen < 0 || tagLen > 0 && !fits(number, kind) {
			return nil, 0, errMalformed("field %d has wire type %d", number, kind)
		}
		if tagLen == 0 || valueLen == 0 {
			break
		}
		end := tagLen + valueLen
		body := rest[tagLen:end]
		if kind == protowire.BytesType {
			if value > uint64(len(rest)-end) {
				needed = value
				break
			}
			body = rest[end : end+int(value)]
			end += len(body)
		}
		rest, err = rest[end:], raw.addField(number, kind, value, body)
	}
	if raw.samples > firstSample {
		raw.blocks = append(raw.blocks, block{buffer[:len(buffer)-len(rest)], firstSample})
	}
	return rest, needed, err
}

func (raw *rawProfile) addField(number protowire.Number, kind protowire.Type, value uint64, body []byte) error {
	switch raw.entries++; {
	case raw.entries > MaxEntries:
		return errPastCount(MaxEntries, "entries")
	case number == fieldSample:
		raw.samples++
	case number >= fieldCount: // from a later version of the format
	case kind == protowire.BytesType, number == fieldComment:
		raw.messages[number] = append(raw.messages[number], body)
	case number == fieldTime && raw.numbers[number] != 0:
		return errors.New("the file holds several profiles end to end: give each in a file of its own")
	default:
		raw.numbers[number] = value
	}
	return nil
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
	// Nearly every field is a short list, with a byte each for its tag and length.
	if len(message) >= 2 && message[0]&0x87 == byte(protowire.BytesType) && message[1] < 0x80 {
		if end := 2 + int(message[1]); end <= len(message) {
			return field{protowire.Number(message[0] >> 3), message[2:end], true}, message[end:], true
		}
	}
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
