package vec

// The layout of package lookahead's List: a cursor, then the spans' addresses, which end with a zero.
const (
	spansOffset = 8
	spanBytes   = 128
)

// LineBytes is the size of a cache line.
const LineBytes = 64

// Lookahead works through the list that the routine's argument "ahead" points to.
type Lookahead struct {
	f    *Func
	next Int
}

// OpenLookahead takes a register until Close.
func (f *Func) OpenLookahead() Lookahead {
	l := Lookahead{f, f.Int()}
	list := f.Arg("ahead")
	f.LoadInt(l.next, At(list, 0))
	f.AddInt(l.next, list)
	f.FreeInt(list)
	return l
}

// Step prefetches one span, if any is left. It needs a free register.
func (l Lookahead) Step() {
	f, span := l.f, l.f.Int()
	f.LoadInt(span, At(l.next, spansOffset))
	f.Unless(span, Equal, 0, func() {
		for offset := 0; offset < spanBytes; offset += LineBytes {
			f.PrefetchFar(At(span, offset))
		}
		f.AddConst(l.next, 8)
	})
	f.FreeInt(span)
}

// Close leaves the cursor for the next call.
func (l Lookahead) Close() {
	list := l.f.Arg("ahead")
	l.f.SubInt(l.next, list)
	l.f.StoreInt(At(list, 0), l.next)
	l.f.FreeInt(list, l.next)
}
