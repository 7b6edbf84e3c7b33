package heapwalk

import "context"

// A queue of tasks can grow to millions, so it is kept in chunks that are never copied.
type queue struct {
	head, tail, spare *chunk
}

type chunk struct {
	tasks        [4096]task
	taken, added int
	next         *chunk
}

func (q *queue) push(t task) {
	if q.tail == nil || q.tail.added == len(q.tail.tasks) {
		c := q.spare
		if c == nil {
			c = new(chunk)
		}
		q.spare, c.taken, c.added, c.next = c.next, 0, 0, nil
		if q.tail == nil {
			q.head = c
		} else {
			q.tail.next = c
		}
		q.tail = c
	}
	q.tail.tasks[q.tail.added] = t
	q.tail.added++
}

// pop returns the oldest task. Soon after ctx ends, there are none.
func (q *queue) pop(ctx context.Context) (task, bool) {
	if c := q.head; c != nil && c.taken == len(c.tasks) && c.next != nil && ctx.Err() == nil {
		q.head, c.next, q.spare = c.next, q.spare, c
	}
	c := q.head
	if c == nil || c.taken == c.added {
		return task{}, false
	}
	c.taken++
	return c.tasks[c.taken-1], true
}
