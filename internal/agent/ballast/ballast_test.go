package ballast

import "testing"

func TestBallastRestoresTheRoomBetweenCollections(t *testing.T) {
	for _, live := range []uint64{0, 300 << 10, 1 << 20} {
		b := Ballast{On: true}
		b.Trim(live, 100)
		// At GOGC=100 the room is as large as what is live, the ballast included.
		if room, alone := live+b.Held(), MinimumHeap-live; room+chunkSize < alone || room > alone+chunkSize {
			t.Errorf("with %d bytes live there is room for %d, and alone for %d", live, room, alone)
		}
	}
}

func TestBallastMakesWayForALargeHeap(t *testing.T) {
	b := Ballast{On: true}
	for _, live := range []uint64{0, 50 << 20} {
		for range 20 {
			b.Trim(live, 100)
		}
	}
	if b.Held() != profilerBuffer {
		t.Errorf("it still holds %d bytes", b.Held())
	}
}
