package faults

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkFullDisk puts the project, the store and the temporary files on one
// small disk, and leaves each job twice the room until it succeeds.
func BenchmarkFullDisk(b *testing.B) {
	whet := build(b)
	for _, job := range jobs() {
		b.Run(job.name, func(b *testing.B) {
			disk := b.TempDir()
			if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=256m"); err != nil {
				b.Skip("only root can mount a disk to fill: ", err)
			}
			b.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
			t := newTrial(b, whet, disk)
			failures := 0
			for room := int64(0); ; room = max(4<<10, 2*room) {
				t.fill(disk, room)
				out, err := t.command(job.command).CombinedOutput()
				t.must(os.Remove(disk + "/filler"))
				t.inspect(fmt.Sprintf("with %d bytes free", room), string(out))
				if err == nil {
					break
				}
				if failures++; !strings.Contains(string(out), syscall.ENOSPC.Error()) && !strings.Contains(string(out), "disk is full") {
					b.Errorf("with %d bytes free, whet did not name the cause:\n%s", room, out)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(failures), "failures")
		})
	}
}

func (t *trial) fill(disk string, room int64) {
	var space syscall.Statfs_t
	t.must(syscall.Statfs(disk, &space))
	if room > int64(space.Bavail)*space.Bsize {
		t.Fatal("the job fails even with the whole disk")
	}
	t.must(os.WriteFile(disk+"/filler", make([]byte, int64(space.Bavail)*space.Bsize-room), 0o666))
}
