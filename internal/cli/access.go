package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whet/whet/internal/endpoint"
)

// accessFlags reads the headers and TLS options for reaching a server. They are
// checked after parsing, since the flag package's errors quote a flag's value.
type accessFlags struct {
	headers []string
	basic   string
	tls     endpoint.TLSFiles
}

func (f *accessFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send the `header` \"Name: value\"; may be repeated")
	flags.StringVarP(&f.basic, "auth", "a", "", "basic authentication, as `user:password`")
	flags.StringVar(&f.tls.CA, "cacert", "", "trust the certificate authorities in this PEM `file`")
	flags.StringVar(&f.tls.Cert, "cert", "", "present the client certificate in this PEM `file`")
	flags.StringVar(&f.tls.Key, "key", "", "the client certificate's key, in this PEM `file`")
	flags.BoolVarP(&f.tls.Insecure, "insecure", "k", false, "do not verify the server's certificate")
}

func (f *accessFlags) access() (access endpoint.Access, err error) {
	if access.Header, err = parseHeaders("-H", f.headers); err != nil {
		return access, err
	}
	if f.basic != "" {
		if !strings.Contains(f.basic, ":") {
			return access, errors.New("-a takes user:password")
		}
		access.Header.Set("Authorization", endpoint.Basic(f.basic))
	}
	access.TLS, err = f.tls.Config()
	return access, err
}

// parseHeaders keeps the last value of a repeated name, as hey does.
func parseHeaders(flag string, texts []string) (http.Header, error) {
	header := http.Header{}
	for _, text := range texts {
		name, value, err := endpoint.ParseHeader(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		header.Set(name, value)
	}
	return header, nil
}
