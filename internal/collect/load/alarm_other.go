//go:build !linux

package load

import (
	"context"
	"time"
)

type alarm struct{ ctx context.Context }

func newAlarm(ctx context.Context) *alarm { return &alarm{ctx} }

func (a *alarm) sleep(d time.Duration) { sleep(a.ctx, d) }
func (a *alarm) close()                {}
