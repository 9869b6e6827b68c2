package pool

import (
	"container/list"
	"sync"
	"time"
)

// Lot is where idle sessions park a process. From Park until Reclaim returns,
// what the ticket stands for belongs to the lot, which may evict it.
type Lot struct {
	mu     sync.Mutex
	parked list.List // of *Ticket, oldest first
}

// Ticket stands for one parked process.
type Ticket struct {
	lot     *Lot
	element *list.Element // nil once the lot has chosen to evict it
	since   time.Time
	evict   func()
	evicted chan struct{}
}

// Park adds a process, with the function that gives it up.
func (l *Lot) Park(evict func()) *Ticket {
	t := &Ticket{lot: l, since: time.Now(), evict: evict, evicted: make(chan struct{})}
	l.mu.Lock()
	defer l.mu.Unlock()
	t.element = l.parked.PushBack(t)
	return t
}

// Reclaim takes a process back, or waits until its eviction is over, and
// reports whether it was still parked. Call it once; a nil ticket will do.
func (t *Ticket) Reclaim() (parked bool) {
	if t == nil {
		return false
	}
	t.lot.mu.Lock()
	parked = t.element != nil
	if parked {
		t.lot.parked.Remove(t.element)
	}
	t.lot.mu.Unlock()
	if !parked {
		<-t.evicted
	}
	return parked
}

// Len returns how many processes are parked.
func (l *Lot) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.parked.Len()
}

// EvictOldest evicts the process that has been parked longest, if that is at least age.
func (l *Lot) EvictOldest(age time.Duration) (evicted bool) {
	l.mu.Lock()
	oldest := l.parked.Front()
	if oldest == nil || time.Since(oldest.Value.(*Ticket).since) < age {
		l.mu.Unlock()
		return false
	}
	t := l.parked.Remove(oldest).(*Ticket)
	t.element = nil
	l.mu.Unlock()
	defer close(t.evicted)
	t.evict()
	return true
}
