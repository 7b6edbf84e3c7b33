package effects

import (
	"slices"
	"strings"
)

// The optional methods that parts of the standard library look for.
const (
	formatters = "Format GoString Error String"
	unwrappers = "Is As Unwrap"
	streamers  = "WriteTo ReadFrom WriteString WriteByte WriteRune ReadByte ReadRune UnreadByte UnreadRune"
	marshalers = "MarshalJSON MarshalText AppendText IsZero MarshalXML MarshalXMLAttr MarshalBinary GobEncode Error"
	parsers    = "UnmarshalJSON UnmarshalText UnmarshalXML UnmarshalXMLAttr UnmarshalBinary GobDecode"
)

// neverPanics reports whether a standard function returns for any arguments.
// Package fmt recovers from a panic in a method that it calls.
func neverPanics(name string) bool {
	return slices.Contains(strings.Fields(`errors.New fmt.Errorf fmt.Sprint fmt.Sprintf fmt.Sprintln strconv.Itoa
		strconv.Quote strconv.FormatBool strings.Join strings.ToLower strings.ToUpper strings.TrimSpace
		encoding/hex.EncodeToString reflect.TypeOf (time.Duration).String log/slog.Any log/slog.Bool
		log/slog.Duration log/slog.Int log/slog.Int64 log/slog.String`), name)
}

// standardLibrary is the one table of the standard library, by import paths.
// The first row that matches a name describes it, and a package's last row is
// its default. A package that is not here, such as os/exec, may do anything.
//
// The effects of the functions and interface values that a caller passes in are
// not listed, since they are found where those values are made. Reading the
// system's tables of time zones and media types is not counted as an effect.
func standardLibrary() map[string][]row {
	var (
		reads    = usage{}                                // it only reads its arguments
		views    = usage{Shares: allParams}               // and its result may refer to them
		updates  = usage{param(0), allParams, allParams}  // it may store the others in the first
		anything = usage{allParams, allParams, allParams} // it may change and keep them all
	)
	// fills describes a function that copies plain data into some arguments.
	fills := func(positions ...int) (u usage) {
		for _, i := range positions {
			u.Writes |= param(i)
		}
		u.Shares = u.Writes
		return u
	}
	return map[string][]row{
		"cmp math math/bits math/cmplx unicode path html structs go/version": {{names: "*", uses: reads}},

		"unicode/utf8 unicode/utf16 strconv": {
			{names: "Append* EncodeRune", uses: fills(0)},
			{names: "*", uses: reads},
		},
		"strings bytes": {
			{names: "*.Len *.Cap *.Size *.String *.Available Replacer.Replace", uses: reads},
			{names: "*.WriteTo *.ReadFrom Replacer.WriteString", uses: fills(0, 1), calls: streamers},
			{names: "*.Read *.ReadAt", uses: fills(0, 1)},
			{names: "Buffer.Bytes Buffer.AvailableBuffer", uses: views},
			{names: "Reader.Reset", uses: updates},
			{names: "*.*", uses: fills(0)},
			{names: "Clone Co* Equal* Has* Index* LastIndex* Join NewReplacer", uses: reads},
			{names: "*", uses: views},
		},
		"slices maps": {
			{names: "Sort SortFunc SortStableFunc Reverse Compact* Delete*", uses: fills(0)},
			{names: "Insert Replace AppendSeq Copy", uses: updates},
			{names: "BinarySearch* Compare* Contains* Equal* Index* IsSorted*", uses: reads},
			{names: "*", uses: views},
		},
		"sort": {
			{names: "Search* Find *Sorted *.Len *.Less *.Search", uses: reads},
			{names: "Reverse", uses: views},
			{names: "*", uses: fills(0)},
		},
		"errors": {
			{names: "As", uses: anything, calls: unwrappers},
			{names: "New", uses: reads},
			{names: "*", uses: views, calls: unwrappers + " Error"},
		},
		"fmt": {
			{names: "Print*", does: Prints, uses: reads, calls: formatters},
			{names: "Fprint* Append*", uses: fills(0), calls: formatters},
			{names: "Sprint* Errorf FormatString", uses: reads, calls: formatters},
			{names: "Scan*", does: System | Blocks, uses: anything, calls: "Scan"},
			{names: "*", uses: anything, calls: "Scan ReadRune UnreadRune"},
		},
		"regexp": {
			{names: "Regexp.Longest Regexp.UnmarshalText Regexp.Expand* Regexp.AppendText *Reader*", uses: anything},
			{names: "Regexp.Match* Regexp.*Index Regexp.*String* Match* *Compile* QuoteMeta", uses: reads},
			{names: "*", uses: views},
		},
		"io": {
			{names: "Pipe*", does: Blocks | Syncs, uses: anything},
			{names: "ReadFull ReadAtLeast", uses: fills(0, 1)},
			{names: "Copy CopyN CopyBuffer", uses: fills(0, 1, 2), calls: streamers},
			{names: "ReadAll WriteString", uses: fills(0), calls: "WriteString"},
			{names: "*", uses: anything, calls: streamers},
		},
		"bufio": {
			{names: "New*", uses: views, calls: streamers},
			{names: "Writer.Write*", uses: fills(0)},
			{names: "*", uses: anything, calls: streamers},
		},
		"io/ioutil": {
			{names: "ReadAll NopCloser Discard", uses: anything, calls: streamers},
			{names: "*", does: System, uses: anything},
		},
		"io/fs testing/fstest": {
			{names: "FileMode.* FileInfo.* PathError.* ValidPath", uses: reads},
			{names: "*", uses: anything, calls: "ReadDir ReadFile ReadLink Stat Lstat Glob Sub"},
		},

		"encoding/hex": {
			{names: "Encode Decode Append*", uses: fills(0)},
			{names: "EncodeToString DecodeString *Len Dump", uses: reads},
			{names: "*", uses: anything},
		},
		"encoding/base32 encoding/base64": {
			{names: "Encoding.Encode Encoding.Decode Encoding.Append*", uses: fills(1)},
			{names: "Encoding.*", uses: reads},
			{names: "*", uses: anything},
		},
		"encoding/binary": {
			{names: "*Endian.Put* *Endian.Append*", uses: fills(1)},
			{names: "*Endian.* Size Uvarint Varint", uses: reads},
			{names: "Put* Append* Write Encode", uses: fills(0)},
			{names: "*", uses: anything},
		},
		"encoding/json encoding/xml encoding/gob": {
			{names: "Marshal MarshalIndent Valid", uses: reads, calls: marshalers},
			{names: "Encoder.* Compact Indent HTMLEscape", uses: fills(0), calls: marshalers},
			{names: "Unmarshal", uses: fills(1), calls: parsers},
			{names: "NewEncoder NewDecoder", uses: views, calls: streamers},
			{names: "*", uses: anything, calls: parsers},
		},
		"crypto/md5 crypto/sha1 crypto/sha256 crypto/sha512 crypto/sha3 hash/adler32 hash/crc32 hash/crc64": {
			{names: "Sum* Checksum* Update", uses: reads},
			{names: "*", uses: anything},
		},
		"math/big": {
			{names: "*.Cmp* *.Sign *.String *.Text *.Int64 *.Uint64 *.Is* *.Bit *.BitLen *.Bytes *.Float64 *.Marshal* New*", uses: reads},
			{names: "*.Add *.Sub *.Mul *.Quo *.Div *.Mod *.Rem *.Exp *.Neg *.Abs *.Lsh *.Rsh *.Set *.SetInt* *.SetUint64 *.SetString *.SetBytes", uses: fills(0)},
			{names: "*", uses: anything},
		},
		// These only compute, on the values, readers and writers that they are given.
		`archive/tar compress/bzip2 compress/flate compress/gzip compress/lzw compress/zlib container/heap
		container/list container/ring crypto crypto/aes crypto/cipher crypto/des crypto/dsa crypto/ecdh crypto/ecdsa
		crypto/ed25519 crypto/elliptic crypto/hkdf crypto/hmac crypto/mlkem crypto/pbkdf2 crypto/rc4 crypto/rsa
		crypto/subtle crypto/x509/pkix database/sql/driver embed encoding encoding/ascii85 encoding/asn1 encoding/csv
		encoding/pem go/constant go/doc go/doc/comment go/format go/printer go/scanner go/token go/types
		go/build/constraint hash hash/fnv hash/maphash image image/color image/color/palette image/draw image/gif
		image/jpeg image/png index/suffixarray iter mime mime/quotedprintable net/mail regexp/syntax testing/iotest
		text/tabwriter text/template/parse time/tzdata unique weak`: {
			{names: "*", uses: anything, calls: streamers + " Value"},
		},
		"archive/zip": {
			{names: "OpenReader ReadCloser.*", does: System, uses: anything},
			{names: "*", uses: anything, calls: streamers},
		},
		"mime/multipart": {
			{names: "Reader.ReadForm Form.* FileHeader.*", does: System, uses: anything},
			{names: "*", uses: anything, calls: streamers},
		},
		"crypto/x509": {
			{names: "SystemCertPool Certificate.Verify", does: System, uses: anything},
			{names: "*", uses: anything},
		},
		"go/ast text/scanner": {
			{names: "Print Scanner.Scan Scanner.Next Scanner.Peek", does: Prints, uses: anything},
			{names: "*", uses: anything},
		},
		"go/parser": {
			{names: "ParseExpr", uses: reads},
			{names: "*", does: System, uses: anything}, // given no source, they open the file
		},
		"text/template html/template": {
			{names: "*ParseFiles *ParseGlob", does: System, uses: anything},
			{names: "*.Execute*", uses: anything, calls: anyMethod},
			{names: "*", uses: anything, calls: formatters},
		},
		"reflect": {
			{names: "Value.Method Value.MethodByName Value.Methods", uses: views, calls: anyMethod},
			{names: "Value.Call*", uses: anything, calls: anyMethod},
			{names: "Value.Send Value.Recv Value.Try* Value.Close Value.Seq* Select", does: Blocks | Syncs, uses: anything},
			{names: "Value.Set* Value.Clear Value.Grow MapIter.* Append* Copy Swapper", uses: updates},
			{names: "DeepEqual TypeOf TypeFor", uses: reads},
			{names: "*", uses: views},
		},

		"time": {
			{names: "Sleep", does: Blocks, uses: reads},
			{names: "AfterFunc", does: Spawns, uses: views},
			{names: "After Tick NewTimer NewTicker Timer.* Ticker.*", does: Ambient | Syncs, uses: updates},
			{names: "Now Since Until", does: Ambient, uses: reads},
			{names: "Time.Unmarshal* Time.GobDecode", uses: fills(0)},
			{names: "Time.Append*", uses: fills(1)},
			{names: "*", uses: reads},
		},
		"math/rand math/rand/v2 crypto/rand": {
			{names: "New* *.*", uses: anything},
			{names: "*", does: Ambient, uses: anything},
		},
		"context": {
			{names: "AfterFunc", does: Spawns, uses: views},
			{names: "Background TODO WithValue WithoutCancel", uses: views},
			{names: "*", does: Syncs, uses: views},
		},
		"sync": {
			{names: "WaitGroup.Go", does: Spawns | Syncs, uses: updates},
			{names: "*.Lock *.RLock *.Wait Once*", does: Blocks | Syncs, uses: updates},
			{names: "Map.Load Map.Range", does: Syncs, uses: views},
			{names: "*", does: Syncs, uses: updates},
		},
		"sync/atomic": {
			{names: "Load* *.Load", does: Syncs, uses: views},
			{names: "*", does: Syncs, uses: updates},
		},
		"runtime runtime/metrics": {
			{names: "Goexit", does: Panics, uses: reads},
			{names: "SetFinalizer AddCleanup", does: Spawns, uses: anything},
			{names: "Breakpoint", does: System, uses: reads},
			{names: "KeepAlive", uses: reads},
			{names: "*", does: Ambient, uses: anything},
		},
		"runtime/debug": {
			{names: "PrintStack", does: Prints, uses: reads},
			{names: "SetCrashOutput WriteHeapDump", does: System, uses: anything},
			{names: "*", does: Ambient, uses: anything},
		},
		"runtime/pprof runtime/trace": {
			{names: "Do Label* WithLabels ForLabels SetGoroutineLabels IsEnabled Log* *Region* NewTask Task.End", does: Ambient, uses: anything},
			{names: "*", does: System, uses: anything},
		},
		"expvar": {{names: "*", does: Ambient | Syncs, uses: anything, calls: marshalers}},
		"testing": {
			{names: "Testing Short Verbose", does: Ambient, uses: reads},
			{names: "*", does: Unknown, uses: anything},
		},

		"log": {
			{names: "Fatal* Logger.Fatal*", does: Prints | Exits, uses: reads, calls: formatters},
			{names: "Panic* Logger.Panic*", does: Prints | Panics, uses: reads, calls: formatters},
			{names: "Print* Logger.Print*", does: Prints, uses: reads, calls: formatters},
			{names: "*", does: Prints, uses: anything},
		},
		"log/slog": {{names: "*", does: Prints, uses: views, calls: formatters + " LogValue " + marshalers}},
		"flag": {
			{names: "Arg Args NArg NFlag Parsed", does: Ambient, uses: reads},
			{names: "Parse FlagSet.Parse", does: Prints | Exits | Ambient, uses: anything},
			{names: "*", does: Prints | Ambient, uses: anything},
		},
		"os": {
			{names: "Exit", does: Exits, uses: reads},
			{names: "Stdout Stderr", does: Prints},
			{names: "File.Read File.ReadAt", does: FileIO, uses: fills(0, 1)},
			{names: "File.Write File.WriteString File.Seek File.Stat File.Close", does: FileIO, uses: fills(0)},
			{names: "File.Name Is* *Error.* NewSyscallError Expand SameFile Interrupt Kill", uses: views},
			{names: "*env LookupEnv ExpandEnv Environ Getpid Getppid Get*id Getpagesize Getwd Hostname TempDir User*Dir", does: Ambient, uses: reads},
			{names: "*", does: System, uses: anything},
		},
		"syscall": {
			{names: "Exit", does: Exits, uses: reads},
			{names: "Errno.* Signal.* WaitStatus.* Timespec.* Timeval.*", uses: reads},
			{names: "*", does: System, uses: anything},
		},
		"path/filepath": {
			{names: "Abs", does: Ambient, uses: reads},
			{names: "Base Clean Dir Ext FromSlash HasPrefix IsAbs IsLocal Join Localize Match Rel Split* ToSlash VolumeName", uses: reads},
			{names: "*", does: System, uses: anything},
		},

		"net": {
			{names: "IP.UnmarshalText IP.AppendText Buffers.*", uses: anything},
			{names: "IP.* IPMask.* IPNet.* HardwareAddr.* Flags.* *Addr.* *Error.* *AddrFromAddrPort", uses: views},
			{names: "Parse* IPv4 IPv4Mask CIDRMask JoinHostPort SplitHostPort", uses: reads},
			{names: "Pipe", does: Blocks | Syncs, uses: reads},
			{names: "*", does: System | Blocks, uses: anything},
		},
		"net/url net/netip": {
			{names: "*.Unmarshal* *.Append* Values.Add Values.Set Values.Del", uses: anything},
			{names: "*", uses: views},
		},
		"net/textproto": {
			{names: "Dial", does: System | Blocks, uses: anything},
			{names: "MIMEHeader.Get MIMEHeader.Values Canonical* Trim*", uses: views},
			{names: "*", uses: anything},
		},
		"net/http": {
			{names: "Header.Get Header.Values Header.Clone Request.Context Request.Cookie* Request.UserAgent Request.Referer Request.PathValue", uses: views},
			{names: "CanonicalHeaderKey DetectContentType Parse* StatusText Cookie.* ConnState.* *Error.*", uses: views},
			// A large upload is kept in a temporary file.
			{names: "Request.ParseMultipartForm Request.FormFile Request.FormValue Request.PostFormValue", does: System, uses: anything},
			{names: `Header.* Request.* Response.* NewRequest* ReadRequest ReadResponse Error NotFound* Redirect* SetCookie
				HandlerFunc.* NewServeMux ServeMux.* StripPrefix MaxBytes* noBody.* *ContextKey ServeContent`, uses: anything, calls: streamers + " Close"},
			{names: "*Serve ServeTLS *ServeTLS Server.* TimeoutHandler", does: System | Blocks | Spawns, uses: anything},
			{names: "*", does: System | Blocks, uses: anything},
		},
		"net/http/httptest": {
			{names: "NewRecorder ResponseRecorder.* NewRequest*", uses: anything, calls: streamers + " Close"},
			{names: "*", does: System | Blocks | Spawns, uses: anything},
		},
		"net/http/httputil": {
			{names: "DumpRequest DumpResponse NewChunked*", uses: anything, calls: streamers + " Close"},
			{names: "*", does: System | Blocks, uses: anything},
		},
		"database/sql": {
			{names: "Null* Named IsolationLevel.*", uses: anything, calls: "Scan Value"},
			{names: "*", does: System | Blocks, uses: anything},
		},
	}
}
