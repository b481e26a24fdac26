package attention

// keyCacheBytes is what the caches of all threads may take to hold whole heads.
const keyCacheBytes = 16 << 20

// keyCache gives a thread K and V as adjacent rows of f32. Rows that lie far
// apart would crowd into a few sets of the CPU's cache. It keeps consecutive blocks
// while there is room, so that all of a head's queries share one copy.
type keyCache struct {
	// keys and values have no room where the tensors can be read as they are.
	keys, values matrix
	capacity     int

	batch, kvHead int
	held          span
}

// newKeyCache makes room for the wanted number of keys if threads such caches are small, or else for one block.
func (t *tiling) newKeyCache(a *arena, wanted, threads int) keyCache {
	if t.readsInPlace {
		return keyCache{}
	}
	if 2*4*t.HeadDim*wanted > keyCacheBytes/threads {
		wanted = t.keys.size
	}
	return keyCache{keys: a.matrix(wanted, t.HeadDim), values: a.matrix(wanted, t.HeadDim), capacity: wanted}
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

func (c *keyCache) get(w *worker, d *forwardData, t queryTask, keys span) (k, v matrix) {
	if c.capacity == 0 {
		return d.k.rows(t.batch, t.kvHead, keys).inPlace(), d.v.rows(t.batch, t.kvHead, keys).inPlace()
	}
	continues := c.batch == t.batch && c.kvHead == t.kvHead &&
		c.held.start <= keys.start && keys.start <= c.held.end && keys.end <= c.held.start+c.capacity
	if !continues {
		c.batch, c.kvHead, c.held = t.batch, t.kvHead, span{keys.start, keys.start}
	}
	if fresh := c.missing(t, keys); fresh.len() > 0 {
		w.load(c.keys.from(c.held.len()), d.k.rows(t.batch, t.kvHead, fresh))
		w.load(c.values.from(c.held.len()), d.v.rows(t.batch, t.kvHead, fresh))
		c.held.end = fresh.end
	}
	return c.keys.from(keys.start - c.held.start), c.values.from(keys.start - c.held.start)
}

// expect looks ahead to those of keys that will have to be read from the tensors.
func (c *keyCache) expect(w *worker, d *forwardData, t queryTask, keys span) {
	if keys = c.missing(t, keys); keys.len() > 0 {
		w.ahead.add(d.k.rows(t.batch, t.kvHead, keys), w.dim)
		w.ahead.add(d.v.rows(t.batch, t.kvHead, keys), w.dim)
	}
}
