package attention

// keyCacheBytes is what the caches of all threads may take to hold whole heads.
const keyCacheBytes = 16 << 20

// keyCache gives a thread K and V as adjacent rows of f32. Rows that lie far
// apart would crowd into a few sets of the CPU's cache. It keeps consecutive blocks
// while there is room, so that all of a head's queries share one copy.
type keyCache struct {
	worker *worker
	tiling *tiling
	data   *forwardData
	// keys and values have no room where the tensors can be read as they are.
	keys, values matrix
	capacity     int

	batch, kvHead int
	held          span
}

// newKeyCache makes room for the wanted number of keys if that many threads can afford it, or else for one block.
func newKeyCache(a *arena, w *worker, t *tiling, data *forwardData, wanted, threads int) keyCache {
	c := keyCache{worker: w, tiling: t, data: data}
	if t.readsInPlace {
		return c
	}
	if c.capacity = wanted; 2*4*w.dim*wanted > keyCacheBytes/threads {
		c.capacity = t.keys.size
	}
	c.keys, c.values = a.matrix(c.capacity, w.dim), a.matrix(c.capacity, w.dim)
	return c
}

// forget must start each run, which may rely on nothing from the one before.
func (c *keyCache) forget() { c.held = span{} }

// missing is the end of keys that the cache does not hold. Its length may be negative.
func (c *keyCache) missing(t queryTask, keys span) span {
	if c.batch == t.batch && c.kvHead == t.kvHead && c.held.start <= keys.start {
		keys.start = max(keys.start, c.held.end)
	}
	return keys
}

func (c *keyCache) get(t queryTask, keys span) (k, v matrix) {
	if c.capacity == 0 {
		return c.data.k.rows(t.batch, t.kvHead, keys).inPlace(), c.data.v.rows(t.batch, t.kvHead, keys).inPlace()
	}
	continues := c.batch == t.batch && c.kvHead == t.kvHead &&
		c.held.start <= keys.start && keys.start <= c.held.end && keys.end <= c.held.start+c.capacity
	if !continues {
		c.batch, c.kvHead, c.held = t.batch, t.kvHead, span{keys.start, keys.start}
	}
	if fresh := c.missing(t, keys); fresh.len() > 0 {
		c.worker.load(c.keys.from(c.held.len()), c.data.k.rows(t.batch, t.kvHead, fresh))
		c.worker.load(c.values.from(c.held.len()), c.data.v.rows(t.batch, t.kvHead, fresh))
		c.held.end = fresh.end
	}
	return c.keys.from(keys.start - c.held.start), c.values.from(keys.start - c.held.start)
}

// expect looks ahead to those of keys that will have to be read from the tensors.
func (c *keyCache) expect(t queryTask, keys span) {
	if keys = c.missing(t, keys); keys.len() > 0 {
		c.worker.expect(c.data.k.rows(t.batch, t.kvHead, keys))
		c.worker.expect(c.data.v.rows(t.batch, t.kvHead, keys))
	}
}

// lookPast sets the lookahead for work on one of the key blocks that t will see. It
// reports true for exactly one of them, where the caller should add what follows the last.
// On a causal diagonal that is not the last itself, which is too little work to hide the wait.
func (c *keyCache) lookPast(t queryTask, block int, all span) (handOver bool) {
	keys, handOverAt := c.tiling.keys, all.end-1
	if c.tiling.Causal {
		handOverAt = max(all.start, min(handOverAt, keys.holding(c.tiling.Past()+t.queries.start)))
	}
	if block > handOverAt {
		return false
	}
	through := block + 1
	if block == handOverAt {
		through = all.end - 1
	}
	c.worker.ahead.Reset()
	c.expect(t, c.tiling.seenBy(span{keys.at(block).end, keys.at(through).end}, t.queries))
	return block == handOverAt
}
